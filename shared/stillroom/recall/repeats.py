"""Keeps words that were said a hundred times from taking every place among a read's candidates."""

from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from stillroom.model.memories import MemoryRecord
from stillroom.recall.postings import Rows

MOST_REPEATS = 5
"""Only one is shown in the end. A few are ranked, since their dates and neighbours differ."""


def wording_of(record: MemoryRecord) -> int:
    """The same for one person's exact repeats. Outdated ones are apart from those that hold, and so is each fact."""
    episode = f"{record.user_id}\0{record.subject}\0{record.outdated_at is None}\0{record.text}"
    said = episode if record.kind == "episode" else record.id
    return int.from_bytes(blake2b(said.encode(errors="replace"), digest_size=6).digest())


def first_few(wordings: Rows) -> NDArray[np.bool_]:
    """True for the first MOST_REPEATS of each wording."""
    order, kept = wordings.argsort(kind="stable"), np.ones(len(wordings), bool)
    together = wordings[order]
    kept[order[MOST_REPEATS:]] = together[MOST_REPEATS:] != together[:-MOST_REPEATS]
    return kept


def crowding(records: Iterable[MemoryRecord]) -> set[int]:
    """The wordings that take more places than they need."""
    return {wording for wording, count in Counter(map(wording_of, records)).items() if count > MOST_REPEATS}
