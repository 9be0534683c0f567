"""Notices an English statement that affirms what its source denies, as when a quote starts after the "not"."""

import re

from stillroom.providers.chat.support import content_words

_CLAUSE_END = re.compile(r"[.!?;:,\n]|\b(?:but|because|so|and)\b", re.IGNORECASE)
_DENIAL = re.compile(
    r"(?:\b(?:not(?! only| just)|never|no longer|cannot|dont)|(?<=\w)n['’]t)\b(?! wait| stop| forget)", re.IGNORECASE
)
_NEGATIVE = re.compile(
    r"n['’]t\b|\b(?:not?|never|non\w*|neither|cannot|without|against|instead|rather|former\w*|free|gave up|given up"
    r"|(?:dis|un|avoid|stop|quit|refus|reject|declin|lack|hate|ban|forb|fail|allerg|intoler)\w*)\b",
    re.IGNORECASE,
)


def with_its_denial(quote: str, source: str) -> str:
    """The quote, from the start of its clause if a denial stands there."""
    start = source.find(quote)
    opening = max((end.end() for end in _CLAUSE_END.finditer(source, 0, start)), default=0)
    return (source[opening:start] + quote).lstrip() if _DENIAL.search(source, opening, start) else quote


def loses_negation(statement: str, quote: str, source: str) -> bool:
    """Whether all that the statement takes from the quoted clauses stands after a denial, and it has none itself."""
    if _NEGATIVE.search(statement):
        return False
    affirmed: set[str] = set()
    denied: set[str] = set()
    for clause in _CLAUSE_END.split(with_its_denial(quote, source)):
        before, *after = _DENIAL.split(clause, maxsplit=1)
        affirmed |= content_words(before)
        denied |= content_words(" ".join(after))
    words = content_words(statement)
    return bool(words & denied) and not words & affirmed
