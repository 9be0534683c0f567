"""Which rows hold which terms: an inverted index that is quick both to build and to add to."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]

_SHIFT = np.uint64(32)
_MOST_RECENT = 4096


class Postings:
    """Sorted (term, row) pairs, one for each time a term occurs. New pairs stay apart until there are many."""

    def __init__(self) -> None:
        self._settled = self._recent = np.zeros(0, np.uint64)

    def add(self, terms: NDArray[np.uint32], rows: Rows) -> None:
        recent = np.concatenate([self._recent, terms.astype(np.uint64) << _SHIFT | rows.astype(np.uint64)])
        if len(recent) > _MOST_RECENT:
            self._settled, recent = np.sort(np.concatenate([self._settled, recent])), recent[:0].copy()
        recent.sort()
        self._recent = recent

    def find(self, terms: Sequence[int]) -> tuple[Rows, Rows, Rows]:
        """For each row that holds a term: the term's place in `terms`, the row, and how often it holds it."""
        bounds = np.array([edge for term in terms for edge in (term << 32, term << 32 | 0xFFFFFFFF)], np.uint64)
        settled, recent = self._settled.searchsorted(bounds).tolist(), self._recent.searchsorted(bounds).tolist()
        runs, sizes = [self._recent[:0]], []
        for at in range(0, len(bounds), 2):
            runs += self._settled[settled[at] : settled[at + 1]], self._recent[recent[at] : recent[at + 1]]
            sizes.append(len(runs[-1]) + len(runs[-2]))
        pairs = np.concatenate(runs)
        edges = np.ones(len(pairs) + 1, bool)
        np.not_equal(pairs[1:], pairs[:-1], out=edges[1:-1])
        starts = edges.nonzero()[0]
        firsts = starts[:-1]
        places = np.arange(len(terms)).repeat(sizes)
        return places[firsts], pairs[firsts].astype(np.uint32).astype(np.intp), starts[1:] - firsts

    @property
    def nbytes(self) -> int:
        return self._settled.nbytes + self._recent.nbytes
