"""What the shipped weights and the default embedder do together."""

import math
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pytest

from stillroom.model.view import View
from stillroom.recall.corpus import Corpus
from stillroom.remember.episodes import split_passages
from tests.support.ranking import chat, embedded, fact_from, items_of, kept, ranked, shown, written
from tests.support.vectors import START

PEANUTS, PILOT, BEAGLE = (
    "I'm allergic to peanuts.",
    "I work as a harbour pilot in Bergen.",
    "My dog Biscuit is a beagle.",
)
REACT, POSTGRES = "I prefer React for dashboards.", "We decided to use Postgres for the billing service."
FEW = [written(text) for text in (PEANUTS, PILOT, BEAGLE)]
MORE = [*FEW, written(REACT), written(POSTGRES)]


@pytest.mark.parametrize(
    ("query", "answer"),
    [("What foods should I avoid?", PEANUTS), ("What is my job?", PILOT), ("What is my pet called?", BEAGLE)],
)
def test_a_paraphrase_finds_its_memory_and_no_other(query, answer):
    assert kept(ranked(FEW, query)) == [answer]


@pytest.mark.parametrize("memories", [FEW[:1], MORE])
@pytest.mark.parametrize("query", ["What is the capital of Mongolia?", "Explain how a transistor works"])
def test_nothing_is_relevant_to_an_unrelated_query(memories, query):
    ranking = ranked(memories, query)
    assert ranking.hits and not kept(ranking)


def test_one_common_word_does_not_outweigh_meaning():
    assert shown(ranked(MORE, "Which frontend framework should I use?"))[0] == REACT


def test_a_document_takes_one_place_with_its_best_passage():
    text = (
        "Sweep the yard and oil the gate hinges every week. " * 40 + "\n\nThe boiler is relit with the red valve. " * 8
    )
    parts = [
        written(passage, id=f"{at:032d}", parent_id="manual", passage=at)
        for at, passage in enumerate(split_passages(text))
    ]
    ranking = ranked([*MORE, *parts], "How do I relight the boiler?")
    assert len(parts) > 2 and "red valve" in shown(ranking)[0]
    assert [hit.item.record.parent_id for hit in ranking.hits].count("manual") == 1


def test_a_fact_and_its_episode_take_one_place():
    episodes = chat("I fire stoneware on Sundays.", PILOT)
    found = shown(ranked([*episodes, fact_from(episodes[0], "Fires stoneware on Sundays.")], "stoneware"))
    assert len(found) == 2 and "stoneware" in found[0] and found[1] == PILOT


def test_repeats_take_one_place_but_another_number_or_name_is_no_repeat():
    texts = ["Invoice 4417 is paid.", "Invoice 4418 is paid.", "Ines has the key.", "Inga has the key."]
    found = shown(ranked(chat(*texts, "Oh, invoice 4417 is paid!", texts[2]), "invoice 4418"))
    assert len(found) == 4 and found[0] == texts[1] and set(texts[1:]) <= set(found)


def moves(*sayings):
    """Each saying a month after the last, whose episode it outdates. Only the last one's fact is current."""
    episodes = [chat(text, day=30 * month)[0] for month, text in enumerate(sayings)]
    for old, new in pairwise(episodes):
        old.outdated_at = new.valid_from
    return episodes


@pytest.mark.parametrize("between", [[], ["Now renting a loft in Tanner Street."]])
def test_the_current_fact_beats_an_outdated_episode_that_has_the_querys_words(between):
    episodes = moves("My pottery studio is on Alder Quay.", *between, "Relocated to Flint Row.")
    memories = [*episodes, fact_from(episodes[-1], "Relocated to Flint Row."), *FEW]
    found = kept(ranked(memories, "Where is my pottery studio?"))
    assert found[0] == "Relocated to Flint Row." and episodes[0].text in found
    then = ranked(memories, "Where is my pottery studio?", View.recall(as_of=START + timedelta(10)))
    assert shown(then)[0] == episodes[0].text and "outdated" not in then.explain(then.hits[0])


def test_a_fact_that_still_holds_is_not_dragged_down_by_its_outdated_episode():
    old, new = moves("I live in Whitby and I keep bees.", "I moved to York.")
    memories = [old, new, fact_from(old, "Keeps bees."), fact_from(new, "Moved to York."), *FEW]
    assert shown(ranked(memories, "How should I keep my bees in Whitby?"))[0] == "Keeps bees."


FRIENDS = [
    *chat(("Samira", "Which team did you sign with?"), ("Jon", "The Harbour Wolves!"), ("Samira", "Rain again here.")),
    *chat(("Samira", "I baked a plum cake for the fair."), ("Jon", "The bus was late again."), day=40),
    *chat(("Jon", "I baked a rye loaf for the fair."), ("Samira", "My laptop died on me."), day=100),
]


def test_an_answer_is_found_by_the_question_before_it():
    assert kept(ranked(FRIENDS, "Which team did Jon sign with?"))[0] == "The Harbour Wolves!"


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("What did Jon bake?", "rye"),
        ("What did Samira bake?", "plum"),
        ("What did Sam bake?", "plum"),
        ("What was baked in February 2026?", "plum"),
        ("What was baked in April?", "rye"),
    ],
)
def test_a_named_speaker_or_period_decides_between_like_turns(query, word):
    assert word in shown(ranked(FRIENDS, query))[0]


def test_the_user_comes_first_unless_the_query_asks_what_the_assistant_said():
    turns = chat("I store my rye starter in the fridge.", ("assistant", "Store a rye starter in a loosely shut jar."))
    assert "fridge" in shown(ranked(turns, "Where to store the rye starter?"))[0]
    assert "jar" in shown(ranked(turns, "What did you say about storing a rye starter in a jar?"))[0]


def test_a_query_that_is_itself_stored_does_not_crowd_out_its_answer():
    query = "What is my pet called?"
    alone, echoed = ranked(FEW, query), ranked([*FEW, *chat(query)], query)
    assert kept(echoed) == [query, BEAGLE]
    assert echoed.explain(echoed.hits[1])["meaning"] > 0.6 * alone.explain(alone.hits[0])["meaning"]


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("陶艺", "我每周六去陶艺教室"),
        ("Tomate", "Ich züchte Tomaten auf dem Balkon"),
        ("шахматах", "По средам я играю в шахматы"),
        ("登山", "毎年夏に登山をします"),
        ("กาแฟ", "ฉันดื่มกาแฟทุกเช้า"),
    ],
)
def test_words_are_matched_in_any_script(query, answer):
    others = ["我的猫今年三岁了", "Mein Fahrrad ist rot", "Моя сестра живёт в Казани", "納豆は苦手です", "แมวของฉันสีดำ"]
    assert kept(ranked([*FEW, *chat(*others, answer)], query))[0] == answer


@pytest.mark.parametrize("query_has_vector", [True, False])
def test_words_alone_rank_when_there_are_no_vectors(query_has_vector):
    def blank(_):
        return np.zeros(384, np.float32)

    corpus = Corpus(items_of(MORE, blank if query_has_vector else embedded))
    assert kept(ranked(corpus, "billing database", embed=embedded if query_has_vector else blank)) == [POSTGRES]


def test_an_embedder_that_finds_all_texts_alike_does_not_make_all_relevant():
    def narrow(text):
        return np.append(embedded(text) * 0.6, 0.8).astype(np.float32)

    memories = [*MORE, *FRIENDS, *(written(f"Shelf {number} holds jam jars.") for number in range(120))]
    found = kept(ranked(memories, "What breed is my dog?", embed=narrow))
    assert found[0] == BEAGLE and len(found) <= 2


def test_contributions_add_up_to_the_score_and_usefulness_is_one():
    ranking = ranked(MORE, "dashboards", usefulness={MORE[3].id: 1.0})
    for hit in ranking.hits:
        assert 1 / (1 + math.exp(-sum(ranking.explain(hit).values()))) == pytest.approx(hit.score, abs=1e-3)
    assert [("usefulness" in ranking.explain(hit)) for hit in ranking.hits] == [True, False, False, False, False]
