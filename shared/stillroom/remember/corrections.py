"""An owner's edit of a fact's text counts as a statement, made at the time of the edit."""

import re

from stillroom.model.claims import Assertion, Claim, Edit
from stillroom.remember.withholding.clauses import denies, keys_of

_BETWEEN_ITEMS = re.compile(r"[,&]|\b(?:and|or|plus|as well as)\b")


def corrects(edit: Edit, claim: Claim) -> bool:
    """Whether the new text says something else than the claim, and not the same in other words."""
    said, written = keys_of(claim.text), edit.text or claim.text
    essential = said & keys_of(f"{claim.value} {claim.detail}") or said
    return not essential <= keys_of(written) or denies(written) != denies(claim.text)


def is_denied(edit: Edit, denial: Claim) -> bool:
    """A corrected fact ends when its new value is denied. A denial of the old one only agrees with the correction."""
    denied, written = keys_of(f"{denial.value} {denial.detail}"), edit.text or ""
    return bool(denied) and denied <= keys_of(written) and not denies(written)


def lists_more(edit: Edit, claim: Claim, denial: Claim) -> bool:
    """Whether the owner added an item, as in "allergic to peanuts and cashews", that the denial does not name."""
    known = keys_of(f"{claim.text} {denial.text}")
    return any(keys and not keys & known for keys in map(keys_of, _BETWEEN_ITEMS.split(edit.text or "")))


def outranks(edit: Edit, rival: Assertion) -> bool:
    """Whether the rival was said before the edit but published after it. One that the owner could see stands."""
    published = int(rival.entry_id.partition("-")[0]) / 1000
    return rival.said_at.timestamp() < edit.at.timestamp() < published


def with_edits(edits: list[Edit], assertion: Assertion) -> Assertion:
    return assertion.model_copy(update={"edits": [*assertion.edits, *(e for e in edits if e not in assertion.edits)]})
