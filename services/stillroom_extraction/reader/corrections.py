"""Applies "Sorry, I meant Leek" and "That's my son, not me" to what the sender's last turn claimed."""

import re
from collections.abc import Sequence

from stillroom.model.claims import Claim
from stillroom.remember.predicates import normalised

_VALUE = r"(?-i:[A-Z]\w++(?: [A-Z]\w++){0,12}|\d+(?:[.,:]\d+)*)"
_SORRY = r"(?:(?:sorry|oops|oh|no|wait|actually|typo|correction|my bad)\W{1,3}){0,3}"
_NEW_VALUE = re.compile(
    rf"{_SORRY}(?:I meant?(?: to say)? |make (?:that|it) |that should (?:be|read) |it'?s |\*)?(?:the )?"
    rf"(?P<new>{_VALUE})(?: ?[a-z]+)??(?:,? not (?:the )?(?P<old>{_VALUE})[a-z]{{0,2}})?[.!]?",
    re.IGNORECASE,
)
_NOT_MINE = re.compile(
    rf"{_SORRY}(?:I meant|(?:that|it|the [\w ]{{3,30}})(?:'?s| is| was)) my \w+(?:'s(?: \w+)?)?,? not (?:me|mine)[.!]?",
    re.IGNORECASE,
)
_OLD_VALUE = re.compile(rf"(?<= ){_VALUE}")


def is_correction(said: str) -> bool:
    found = _NEW_VALUE.fullmatch(said)
    marked = found and (found["old"] or (found.start("new") > 0 and not re.match("(?i)it'?s |the ", said)))
    return bool(marked or _NOT_MINE.fullmatch(said))


def corrected(earlier: Sequence[Claim], said: str, message_id: str, quote: str) -> Claim | None:
    """The claim that ends the wrong one, if just one can be meant."""
    source = {"message_id": message_id, "quote": quote, "revises": True}
    if not (found := _NEW_VALUE.fullmatch(said)):
        if len(earlier) != 1 or earlier[0].negated:
            return None
        text = f'"{earlier[0].quote}" {quote}'
        denial = {"text": text, "verbatim": True, "negated": True, "exclusive": False, "constraint": False}
        return earlier[0].model_copy(update=source | denial | {"importance": 0.6})
    new, old = found["new"], found["old"]
    places = [
        (claim, value[0])
        for claim in earlier
        for value in _OLD_VALUE.finditer(claim.quote)
        if (value[0] == old if old else value[0][0].isdigit() == new[0].isdigit()) and value[0] in claim.text
    ]
    if len(places) != 1:
        return None
    claim, old = places[0]
    value = re.sub(rf"\b{re.escape(normalised(old))}\b", normalised(new), claim.value)
    detail = claim.detail if value != claim.value else f"{claim.detail} {normalised(new)}".strip()
    right = {"text": claim.text.replace(old, new, 1), "value": value, "detail": detail, "event_date": None}
    return claim.model_copy(update=source | right | {"exclusive": True, "changed": True})
