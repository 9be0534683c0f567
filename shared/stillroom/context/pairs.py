"""What the linker is told of a statement and the few earlier ones that it may revise."""

from typing import NamedTuple

import numpy as np

from stillroom.heads.labels import FACT_PLACES, FACT_TYPES, PLACE, TOPIC_PLACES
from stillroom.heads.model import Heads, pair_features
from stillroom.heads.network import Matrix
from stillroom.heads.words import Vocabulary
from stillroom.recall.corpus import Corpus, Link, Mask, Trait
from stillroom.recall.postings import Rows
from stillroom.recall.terms import Mark
from stillroom.recall.words import RESERVED

_LABELS = [PLACE[name] for name in (*FACT_TYPES, "task", "idle", "constraint", "vital", "change", "done")]


class Pairs(NamedTuple):
    """Each array is later statements by their candidates."""

    later: Rows
    """One column."""
    earlier: Rows
    real: Mask
    """False where a statement has too few earlier ones to fill its places."""
    cosines: Matrix


class Described(NamedTuple):
    inputs: Matrix
    """With the inputs as a third axis."""
    covered: Matrix
    """How much of what the earlier statement names the later one names too, from 0 to 1."""


def described(corpus: Corpus, pairs: Pairs, heads: Heads) -> Described:
    """Candidates compete: what a statement revises is as a rule closer to it than the rest of the history is."""
    later, earlier, real, cosines = pairs
    old, new = corpus.labels[earlier], corpus.labels[later]
    alike = pair_features(old, new, cosines)
    logits = heads.pairs.logits(alike.reshape(-1, alike.shape[-1])).reshape(cosines.shape)
    rows, places = np.unique(np.hstack([later, earlier]), return_inverse=True)
    shared, of_old, of_new = _shared_words(corpus, rows, places, heads.vocabulary)
    matters = heads.matters_of(corpus.vectors[rows])
    same_matter = np.vecdot(matters[places[:, :1]], matters[places[:, 1:]])
    covered, words = shared / (of_old + 0.5), np.log1p(shared)
    rivalled = np.stack([cosines, same_matter, logits, words, covered, alike[..., 1]], axis=-1)
    best = rivalled.max(axis=1, keepdims=True, where=real[..., None], initial=-20)
    sessions, facts, marks = corpus.links[Link.SESSION], corpus.traits[Trait.FACT], corpus.marks[: Mark.ASSISTANT].T
    columns = (
        logits,
        same_matter,
        words,
        covered,
        shared / (of_new + 0.5),
        (cosines * real).mean(axis=1, keepdims=True),
        old[..., FACT_PLACES].sum(axis=-1),
        sessions[earlier] == sessions[later],
        facts[earlier],
        facts[later],
        np.log1p(of_old),
        np.log1p(of_new),
    )
    blocks = (
        np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32),
        alike,
        rivalled - best,
        old[..., _LABELS],
        new[..., _LABELS].repeat(earlier.shape[1], axis=1),
        marks[earlier],
        marks[later].repeat(earlier.shape[1], axis=1),
        old[..., TOPIC_PLACES] * new[..., TOPIC_PLACES],
    )
    return Described(np.concatenate(blocks, axis=-1, dtype=np.float32), covered)


def _shared_words(corpus: Corpus, rows: Rows, places: Rows, vocabulary: Vocabulary) -> tuple[Matrix, Matrix, Matrix]:
    """The summed rarity of the words in both statements, in the earlier one, and in the later one.

    `places` are in `rows`: a later statement's in the first column, and its candidates' in the others.
    """
    new, old = places[:, :1], places[:, 1:]
    terms = [corpus.rows[row].terms for row in rows.tolist()]
    joined = np.concatenate(terms)
    # The distinct words of all rows in one sorted array, each with its row's place above its 32 bits.
    keys = np.sort((np.arange(len(rows)).repeat(list(map(len, terms))) << 32 | joined)[joined >= RESERVED])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    rarity, starts = vocabulary.rarity(keys.astype(np.uint32)), keys.searchsorted(np.arange(len(rows) + 1) << 32)
    whole, sizes = np.bincount(keys >> 32, rarity, len(rows)).astype(np.float32), np.diff(starts)[old.ravel()]
    pair = np.arange(old.size).repeat(sizes)
    at = np.arange(len(pair)) + (starts[old.ravel()] - sizes.cumsum() + sizes)[pair]
    wanted = keys[at] + ((new - old).ravel() << 32)[pair]
    in_both = keys.take(keys.searchsorted(wanted), mode="clip") == wanted
    shared = np.bincount(pair, rarity[at] * in_both, old.size).astype(np.float32)
    return shared.reshape(old.shape), whole[old], whole[new]
