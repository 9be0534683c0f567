import pytest

from stillroom.model.claims import Claim, Window
from stillroom.providers.chat.redact import redacted
from stillroom.remember.episodes import episodes_of
from stillroom.remember.quality import refusal
from stillroom.remember.unspoken import unspoken_spans
from stillroom_extraction.summaries import ExtractiveSummariser
from tests.support.fact_cases import turns_of

HIDDEN = "I think the client is bankrupt and lives in Graz."
SAID = "I would take the fixed rate for ten years."
REASONING = [
    "<think>{hidden}</think>{said}",
    "<think>\n{hidden}\n</think>\n\n{said}",
    "<Thinking> {hidden} </Thinking> {said}",
    "{hidden}</think>{said}",
    "{hidden}\n</think>\n\n{said}",
    "{said}\n<think>{hidden}",
    "{said}<reasoning>Hm. {hidden}",
    "<think>Is it `</think>`? ```py\n{hidden}</think>{said}\n<thought>{hidden}</thought>\n```\n```",
    "[THINK]{hidden}[/THINK]{said}",
    "◁think▷{hidden}◁/think▷{said}",
    "<|channel|>analysis<|message|>{hidden}<|end|><|start|>assistant<|channel|>final<|message|>{said}",
    '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> {hidden}\n</details>\n{said}',
]
WRAPPERS = [
    "<system-reminder>{hidden}</system-reminder>{said}",
    "{said} <system-reminder>{hidden}</system-reminder>",
    "{said}\n\n<environment_details>\n# Open tabs\n{hidden}\n</environment_details>",
    "{said}\n<environment_details>\n{hidden}",
    '<ide_selection file="a.py">{hidden}</ide_selection>\n{said}\n<user_info>{hidden}</user_info>',
    "<environment_context>\n  <cwd>{hidden}</cwd>\n</environment_context>\n{said}",
]
CASES = [("assistant", shape) for shape in REASONING] + [("user", shape) for shape in WRAPPERS]


def turn(role, text):
    [said] = turns_of([text])
    return type(said).model_validate(said.model_dump() | {"role": role})


def verdict(quote, said):
    slot = {"subject": "user", "predicate": "said", "value": "it"}
    claim = Claim(message_id=said.id, quote=quote, text=quote, type="profile", importance=0.5, **slot)
    return refusal(claim, said, Window([said], frozenset({said.id})))


@pytest.mark.parametrize(("role", "shape"), CASES)
async def test_reasoning_and_wrappers_enter_no_memory_and_the_rest_does(role, shape):
    said = turn(role, shape.format(hidden=HIDDEN, said=SAID))
    assert [episode.text for episode in episodes_of(said, [])] == [SAID]
    assert (verdict(HIDDEN, said), verdict(SAID, said)) == ("echo", None)
    for text in (redacted(said.text, role), await ExtractiveSummariser().summarise("", [said])):
        assert SAID in text
        assert "bankrupt" not in text


@pytest.mark.parametrize("role", ["user", "assistant"])
@pytest.mark.parametrize(
    "text",
    [
        "My model keeps printing <think> at the start. I run it on a Jetson.",
        "<think> tags clutter my logs, and I have a demo on Friday.",
        "I am a nurse. How do I strip </think> from a reply?",
        "Everything between <think> and </think> should go. I use Go.",
        "It wraps things in <think>...</think>, which breaks my parser.",
        "It prints <think>let me work this one out</think> before each answer.",
        "Why does `<system-reminder>` come before `</system-reminder>`?",
        'I grep for "<environment_details>" in our logs.',
        "We use <system-reminder></system-reminder> pairs at work.",
        "Our template:\n```xml\n<think>\nplan here\n</think>\n```\nWe ship it in May.",
        "<details><summary>My kit</summary>I own a lathe.</details>",
    ],
)
def test_talk_about_a_tag_loses_nothing(text, role):
    assert unspoken_spans(text, role) == []


def test_a_mention_does_not_pair_with_a_real_wrapper_after_it():
    real = "<system-reminder>Be brief.</system-reminder>"
    text = f"What is <system-reminder> for? I teach chemistry.\n{real}"
    assert [text[start:end] for start, end in unspoken_spans(text)] == [real]


@pytest.mark.parametrize(
    "told", ["The NAS login is admin / Hq7vn2Lx", "我的邮箱密码是Hq7vn2Lx", "What is your password?"]
)
async def test_a_secret_that_the_next_turn_repeats_or_gives_enters_no_memory(told):
    before, said = turn("user", told), turn("assistant", f"Right, typing Hq7vn2Lx into the form now. {SAID}")
    assert [episode.text for episode in episodes_of(said, [], told)] == [SAID]
    assert "Hq7vn2Lx" not in await ExtractiveSummariser().summarise("", [before, said]) + redacted(
        said.text, "assistant", told
    )


def test_a_user_who_pastes_the_end_of_a_thought_keeps_their_own_words():
    assert unspoken_spans("I run Qwen at home. I get this.\n</think>\nHello", "user") == []
