"""A corpus ranks the same however it came to be, and a part of it much like the whole."""

import random

import pytest

from stillroom.context.request import wants_memories
from stillroom.model.view import View
from stillroom.recall import pool
from stillroom.recall.corpus import Corpus
from stillroom.recall.gate import warm_is_enough
from stillroom.recall.planner import plan
from stillroom.recall.query import parse_query
from stillroom.recall.stats import Stats
from tests.support.ranking import TODAY, chat, fact_from, items_of, ranked, shown, written
from tests.support.vectors import texts, vector_of

WORDS = ["kiln", "glaze", "clay", "wheel", "canoe", "paddle", "river", "tide", "oboe", "reed", "choir", "fig", "seed"]


def history(days=30):
    chance, records = random.Random(1), []
    for day in range(days):
        turns = chat(*(" ".join(chance.sample(WORDS, 4)) + f" d{day}n{n}" for n in range(6)), day=day)
        records += [*turns, fact_from(turns[0], f"fact {turns[0].text}")]
    return items_of(records, vector_of)


def ask(corpus, text, **more):
    return ranked(corpus, text, embed=vector_of, **more)


def scored(corpus, text, **more):
    return [(hit.item.record.id, round(hit.score, 5), hit.relevant) for hit in ask(corpus, text, **more).hits]


@pytest.mark.parametrize("seed", range(3))
def test_deltas_in_any_order_rank_like_a_fresh_build(seed):
    chance, items = random.Random(seed), history()
    corpus, held = Corpus([]), {}
    for _ in range(80):
        added, removed = chance.sample(items, 6), chance.sample(sorted(held), min(2, len(held)))
        corpus.apply(added, removed)
        held = {key: item for key, item in held.items() if key not in removed} | {i.record.id: i for i in added}
        query = " ".join(chance.sample(WORDS, 2))
        assert scored(corpus, query) == scored(Corpus(held.values()), query)


def test_a_hidden_memory_is_not_shown_and_lifts_no_neighbour():
    turns = chat("Where is the spare key?", "Under the blue pot.", "The tide is out.")
    turns[0].visibility, turns[0].agent_id = "private", "diary"
    own, others = ask(turns, "spare key", view=View.recall(agent_id="diary")), ask(turns, "spare key")
    assert turns[0].text in shown(own) and turns[0].text not in shown(others)
    assert all("nearby_words" in own.explain(hit) for hit in own.hits)
    assert not any("nearby_words" in others.explain(hit) for hit in others.hits)


@pytest.mark.parametrize("query", ["", "?!", "the of and", "kiln " * 100_000, " ".join(f"d{n}n1" for n in range(40))])
def test_odd_queries_rank(query):
    assert len(ask(Corpus(history()), query).hits) == 10


def test_an_empty_corpus_or_view_gives_no_hits():
    assert not ask(Corpus([]), "kiln").hits
    assert not ask(Corpus(history(1)), "kiln", view=View.recall(types=("goal",))).hits


def test_a_part_with_the_statistics_of_the_whole_scores_its_best_hit_alike():
    items = history()
    stats = Stats.unpack(Stats.of(items).pack())
    nearest = sorted(items, key=lambda item: -item.vector @ vector_of("d3n2 kiln"))[:10]
    whole, part = ask(Corpus(items), "d3n2 kiln"), ask(Corpus(items[14:35] + nearest, stats), "d3n2 kiln")
    assert part.hits[0].item.record is whole.hits[0].item.record
    assert part.explain(part.hits[0]) | {"recency": 0} == whole.explain(whole.hits[0]) | {"recency": 0}


def test_seeds_are_the_best_turns_each_once():
    items = [*history(), *items_of([written("d3n0 by hand")], vector_of)]
    stats = Stats.of(items)
    seeds = pool.seeds(items, parse_query("d3n0", stats, TODAY), vector_of("d3n0"), stats)
    assert "d3n0" in seeds[0].record.text
    assert len({seed.record.messages[0] for seed in seeds}) == len(seeds) == pool.SEEDS


def test_a_plan_keeps_standing_facts_the_newest_and_what_the_intents_match_with_its_neighbours():
    items = [*items_of([written("Is vegan.", type="profile")], vector_of), *history()]
    chosen = " ".join(texts(warm := plan(items, 40, ["d2n3"], None)))
    assert len({item.record.id for item in warm}) == 40
    assert all(word in chosen for word in ("vegan", "d29n5", "d2n2", "d2n3", "d2n4"))
    assert "d2n3" not in " ".join(texts(plan(items, 40, [], None)))
    assert texts(plan(items[::-1], 40, ["d2n3"], None)) == texts(warm)
    assert plan(items, len(items), [], None) == items


def test_a_partial_set_answers_only_when_it_holds_a_strong_match_and_most_rivals():
    items = [*items_of([written("spare key")], vector_of), *history()]
    items += items_of([written("kiln glaze")], vector_of)
    warm = Corpus([items[0], *items[-20:]], Stats.of(items))
    verdicts = {query: warm_is_enough(ask(warm, query)) for query in ("spare key", "kiln glaze", "d2n3")}
    assert [enough for enough, _ in verdicts.values()] == [True, False, False]
    assert "holds only" in verdicts["kiln glaze"][1] and "weak" in verdicts["d2n3"][1]


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        *((text, False) for text in ("", "Thanks so much!", "谢谢", "heyy", "mornin! hows it going", "thankss")),
        *((text, True) for text in ("ok, and my flight?", "Who am I?", "kiss")),
    ],
)
def test_small_talk_needs_no_memory(text, needed):
    assert wants_memories(text, []) is needed
