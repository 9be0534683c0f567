"""The ids that the proxy gives to turns, and the replies that it puts together."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillroom.model.fields import MAX_MESSAGE_BYTES, now
from stillroom_gateway.proxy.dialects.chat import ChatCompletions
from stillroom_gateway.proxy.history import aligned, chained, session_of, turns_in

CHAT = ChatCompletions()


def turns(*texts):
    """The user and the assistant take turns."""
    return turns_in(
        [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)], CHAT.messages, now()
    )


def stored(history):
    return [(turn.role, key) for turn, key in zip(history, chained(history), strict=True)]


@given(st.lists(st.sampled_from(["yes", "no"]), min_size=2, max_size=12), st.data())
def test_a_resent_turn_keeps_its_id_and_a_repeated_one_gets_another(texts, data):
    ids, earlier = chained(turns(*texts)), data.draw(st.integers(1, len(texts)))
    assert chained(turns(*texts[:earlier])) == ids[:earlier]
    assert len(set(ids)) == len(ids)


@pytest.mark.parametrize(
    "resent", [" It is  green.\n", "<think>Hm.</think>It is green.", [{"type": "text", "text": "It is green."}]]
)
def test_a_reply_that_the_application_reshaped_is_the_same_turn(resent):
    assert chained(turns("Colour?", resent)) == chained(turns("Colour?", "It is green."))


def test_the_session_comes_from_the_user_and_their_first_words_alone():
    dressed = [{"role": "system", "content": "It is noon."}, {"role": "assistant", "content": "Hello!"}]
    assert session_of(
        "ana", turns_in([*dressed, {"role": "user", "content": "Hi"}], CHAT.messages, now())
    ) == session_of("ana", turns("Hi", "Hello", "Bye"))
    assert len({session_of(user, turns(text)) for user in ("ana", "bea") for text in ("Hi", "Ho")}) == 4


def test_a_trimmed_history_is_placed_where_most_of_it_matches():
    whole = turns("Start", "One?", "yes", "Two?", "yes", "Three?", "no")
    assert chained(whole[2:], aligned(whole[2:], stored(whole[:-1]))) == chained(whole)[2:]


def test_a_turn_over_the_message_limit_keeps_its_text():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * MAX_MESSAGE_BYTES}}
    with_image, long = (turn.message("m") for turn in turns([{"type": "text", "text": "My cat."}, image], "é" * 2**20))
    assert (with_image.content, with_image.metadata) == ("My cat.", {"abridged": True})
    assert long.content == "é" * (MAX_MESSAGE_BYTES // 2)


_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["user", "assistant", "tool", "text", "", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["type", "text", "id", "function", "role"]), inner, max_size=3)
    ),
    max_leaves=6,
)
_FIELDS = dict.fromkeys(["content", "name", "tool_calls", "tool_call_id", "metadata", "id", "other"], _JSON)


@given(st.fixed_dictionaries({"role": st.sampled_from(["user", "assistant", "tool", "function"])}, optional=_FIELDS))
def test_any_shape_of_message_can_be_recorded(raw):
    for turn in turns_in([raw], CHAT.messages, now()):
        assert turn.message(message_id := chained([turn])[0]).id == message_id


def events(*deltas, end=b"data: [DONE]\r\n\r\n"):
    chunks = ({"choices": [{"index": index, "delta": delta}]} for index, delta in deltas)
    return b"".join(f"data:{json.dumps(chunk, ensure_ascii=False)}\r\n\r\n".encode() for chunk in chunks) + end


@given(st.integers(1, 40))
def test_a_streamed_reply_is_the_first_choice_however_the_bytes_are_cut(size):
    calls = [{"index": 0, "id": name, "function": {"name": name, "arguments": "{"}} for name in "ab"]
    rest = {"tool_calls": [{"index": 0, "function": {"arguments": "}"}}]}
    texts = [(0, {"content": "陶"}), (1, {"content": "other"}), (0, {"content": "艺"})]
    data = b": comment\n\n" + events(*texts, *((0, d) for call in calls for d in ({"tool_calls": [call]}, rest)))
    reply = CHAT.stream()
    for start in range(0, len(data), size):
        reply.feed(data[start : start + size])
    whole = [{"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}} for name in "ab"]
    assert CHAT.reply(reply.answer()) == [{"role": "assistant", "content": "陶艺", "tool_calls": whole}]


@pytest.mark.parametrize("end", [b"", b'data: {"error": {"message": "x"}}\n\ndata: [DONE]\n\n', b"data: [1]\n\n"])
def test_a_reply_that_is_unfinished_or_misshapen_is_not_recorded(end):
    reply = CHAT.stream()
    reply.feed(events((0, {"content": "Half"}), end=end))
    assert reply.broken or reply.answer() is None
