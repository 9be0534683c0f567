"""Applies "Sorry, I meant Leek" to the statement before it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from stillroom_extraction.reader.openings import Clause

_VALUE = r"(?-i:[A-Z]\w+(?: [A-Z]\w+)*|\d+(?:[.,:]\d+)*)"
_CORRECTION = re.compile(
    r"(?:(?:sorry|oops|no|wait|actually|typo|correction|my bad)\W{1,3}){0,3}"
    r"(?:I meant?(?: to say)? |make (?:that|it) |that should (?:be|read) |it'?s |\*)?"
    rf"(?P<new>{_VALUE})(?: ?[a-z]+)??(?:,? not (?P<old>{_VALUE}))?[.!]?",
    re.IGNORECASE,
)
_OLD_VALUE = re.compile(rf"(?<= ){_VALUE}")


def is_correction(reply: str) -> bool:
    found = _CORRECTION.fullmatch(reply)
    return (
        found is not None
        and (found.start("new") > 0 or bool(found["old"]))
        and reply[:4].lower() not in ("it's", "its ")
    )


def corrected(said: Sequence[Clause], reply: str) -> Clause | None:
    """The clause with its value replaced, if just one value of the kind was said."""
    if not (found := _CORRECTION.fullmatch(reply)):
        return None
    new, old = found["new"], found["old"]
    places = [
        (clause, value)
        for clause in said
        for value in _OLD_VALUE.finditer(clause.text)
        if (value[0] == old if old else value[0][0].isdigit() == new[0].isdigit())
    ]
    if len(places) != 1:
        return None
    clause, value = places[0]
    return replace(clause, text=clause.text[: value.start()] + new + clause.text[value.end() :])
