"""A fact keeps the id that it was first stored under, although a late or erased message may change how it begins."""

from collections.abc import Sequence

from stillroom.model.memories import MemoryRecord
from stillroom.remember.fold import fact_id


def with_kept_ids(
    folded: Sequence[MemoryRecord], stored: Sequence[MemoryRecord]
) -> tuple[list[MemoryRecord], dict[str, str]]:
    """The folded facts under their stored ids. Where two became one, also the id that each lost one now leads to."""
    holder = {assertion: fact.id for fact in folded for assertion in fact.assertions}
    # Where one became two, the id stays with the assertion that it was made from.
    origin = {fact_id(assertion): fact for assertion, fact in holder.items()}
    kept: dict[str, str] = {}
    merged = {}
    for old in sorted(stored, key=lambda fact: (fact.status == "staged", fact.order, fact.id)):
        new = origin.get(old.id) or next(filter(None, map(holder.get, old.assertions)), None)
        if new and kept.setdefault(new, old.id) != old.id:
            merged[old.id] = kept[new]

    def renamed(fact: MemoryRecord) -> MemoryRecord:
        ids = {"id": fact.id, "superseded_by": fact.superseded_by}
        return fact.model_copy(update={name: kept.get(value or "", value) for name, value in ids.items()})

    return [*map(renamed, folded)], merged
