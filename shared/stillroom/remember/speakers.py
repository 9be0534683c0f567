"""Whether something said in a space is about its speaker, or about what the members have in common."""

import re
from collections.abc import Collection

from stillroom.model.memories import DOCUMENT, MemoryFields
from stillroom.remember.predicates import USER

PRIVATE_LIFE = frozenset(
    "identity home diet health mind mobility family pets beliefs fitness hobby screen books music".split()  # noqa: SIM905
)
"""On these topics even "we" is a household, and not the team."""

_SINGULAR = re.compile(r"\b(?:i|im|ive|me|my|mine|myself)\b", re.IGNORECASE)
_PLURAL = re.compile(r"\b(?:(?i:we|weve|our|ours)|us)\b")


def speaks_of_self(words: str) -> bool:
    return bool(_SINGULAR.search(words))


def is_personal(words: str, topics: Collection[str], *, subject_is_speaker: bool) -> bool:
    """When in doubt it is, since nobody else's word can then end it."""
    if not PRIVATE_LIFE.isdisjoint(topics):
        return True
    return not _PLURAL.search(words) and (subject_is_speaker or speaks_of_self(words))


def is_about_its_speaker(memory: MemoryFields, topics: Collection[str] = ()) -> bool:
    """`topics` stand in for those of a memory that no extractor has read."""
    if memory.type == DOCUMENT:
        return False
    if memory.kind == "fact" and memory.sources:
        own = memory.subject in (USER, memory.speaker)
        return is_personal(memory.sources[0].quote, memory.topics, subject_is_speaker=own)
    return is_personal(memory.text, topics, subject_is_speaker=False) and (memory.role == "user" or bool(topics))
