import pytest

from stillroom.remember.episodes import PASSAGE_CHARACTERS, episodes_of, split_passages
from tests.support.fact_cases import turns_of
from tests.support.ranking import message


@pytest.mark.parametrize(
    "text",
    ["One sentence of it. " * 400, "A paragraph.\n\n" * 300, "陶艺教室很有意思。" * 500, "x" * 5001, "word " * 201],
    ids=["sentences", "paragraphs", "unspaced", "unbroken", "just over"],
)
def test_passages_are_bounded_verbatim_and_lose_nothing(text):
    passages = split_passages(text)
    assert len(passages) > 1
    assert all(200 < len(passage) <= PASSAGE_CHARACTERS and passage in text for passage in passages)
    assert "".join("".join(passages).split()) == "".join(text.split())


def test_passages_end_where_sentences_do():
    assert all(passage.endswith("kiln.") for passage in split_passages("First, we load the kiln. " * 200))


@pytest.mark.parametrize(
    "said",
    [
        message("ok ta"),
        message("You're welcome! Let me know if you need anything else.", role="assistant"),
        message("You are a potter.", role="system"),
        message("Kiln at 900 degrees.", role="tool"),
        message("I fire stoneware.", remember=False),
    ],
)
def test_filler_prompts_tool_output_and_the_unremembered_give_no_episode(said):
    assert episodes_of(said, []) == []


def test_an_episode_leaves_out_the_sentence_that_holds_a_secret():
    said = message("I fire stoneware. My password is hunter2-Xq9!z. The kiln is gas.")
    assert [episode.text for episode in episodes_of(said, [])] == ["I fire stoneware.", "The kiln is gas."]


def test_each_passage_has_its_own_id_and_the_same_on_every_delivery():
    first, again = (episodes_of(message("We load the kiln. " * 200), ["b", "a", "z"]) for _ in range(2))
    assert first == again and len({episode.id for episode in first}) == len(first) > 1
    assert [episode.passage for episode in first] == list(range(len(first))) and first[0].follows == ["b", "a"]


def test_a_secret_takes_only_its_own_clause_out_of_an_episode():
    [turn] = turns_of(["cant connect with postgres://app:Wm4rk9Zp-1@db/shop, we go through a pooler in session mode"])
    assert [episode.text for episode in episodes_of(turn, [])] == ["we go through a pooler in session mode"]


def test_a_pinned_version_is_no_pin():
    [turn] = turns_of(["had to pin numpy to 1.26.4 on the old workers"])
    assert [episode.text for episode in episodes_of(turn, [])] == [turn.text]
