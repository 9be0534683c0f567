"""Which statement may revise which."""

import random

import numpy as np
import pytest

from stillroom.context.revisions import Statements
from stillroom.model.view import View
from stillroom.recall.corpus import Corpus
from tests.support.contexts import items_after, models

LIFE = [
    ["u: I play oboe in a wind quintet", "u: I'm badly allergic to wasp stings", "u: our shop opens at 7"],
    ["u: saving up for a canoe, 200 so far", "u: my flat is on the fifth floor, no lift", "u: I take statins daily"],
    ["u: the canoe fund is at 450 now", "u: switched from Android to an iPhone", "u: my aunt has given up smoking"],
    ["u: the quintet split up, so no more rehearsals", "u: we've changed the shop's opening time to 9"],
]


def links_in(corpus):
    statements = Statements(corpus, View(), np.zeros(len(corpus.rows), bool), models())
    rows, texts = statements.mask.nonzero()[0].tolist(), [item.record.sources[0].quote for item in corpus.rows]
    laters = zip(rows, statements.later_words(rows), strict=True)
    return {(texts[row], texts[later.row]) for row, revisions in laters for later in revisions}


def test_changes_are_linked_and_unrelated_ones_leave_vital_facts_alone():
    links = links_in(Corpus(items_after(*LIFE)))
    for old, new in (("200", "450"), ("oboe", "split up"), ("opens at 7", "to 9")):
        assert any(old in earlier and new in later for earlier, later in links), old
    assert not [link for link in links if "wasp" in link[0] or "statins" in link[0]]


@pytest.mark.parametrize("seed", range(3))
def test_links_that_are_kept_current_equal_those_worked_out_afresh(seed):
    chance, items = random.Random(seed), items_after(*LIFE)
    chance.shuffle(items)
    corpus = Corpus(items[:1])
    for item in items[1:]:
        corpus.apply([item], [chance.choice(corpus.items).record.id] if chance.random() < 0.2 else [])
        assert links_in(corpus) == links_in(Corpus(corpus.items))
    assert links_in(corpus)
