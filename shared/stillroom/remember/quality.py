"""The gate that every claim passes, whichever extractor made it."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import get_args

from stillroom.model.claims import Claim, Window
from stillroom.model.memories import FactType
from stillroom.model.messages import StoredMessage
from stillroom.remember.secrets import SHORTEST_SECRET, answered_secrets, secret_spans, spans_in_turn
from stillroom.remember.unspoken import is_spoken, unspoken_spans

MIN_CHARACTERS = 4
MAX_CHARACTERS = 400
MAX_QUOTE_CHARACTERS = 2000
MIN_IMPORTANCE = 0.2

_MAX_PLACES = 20
_TYPES = frozenset(get_args(FactType))
_UNSPOKEN = {role: partial(unspoken_spans, role=role) for role in ("user", "assistant")}
_LETTER = re.compile(r"[^\W\d_]")


def refusal(claim: Claim, message: StoredMessage, window: Window) -> str | None:
    """Why a claim may not become a fact, as a metric's label, or None if it may."""
    if not message.memorable or claim.message_id != message.id:
        return "source"
    if not claim.quote.strip() or claim.quote not in message.text:
        return "no_quote"
    if claim.type not in _TYPES:
        return "type"
    if not MIN_CHARACTERS <= len(claim.text.strip()) <= MAX_CHARACTERS or not _LETTER.search(claim.text):
        return "length"
    if len(claim.quote) > MAX_QUOTE_CHARACTERS:
        return "length"
    if not MIN_IMPORTANCE <= claim.importance <= 1:
        return "importance"
    if any(_overlaps(claim.quote, message.text, message.off_limits)) or window.policy.barred_topics & {*claim.topics}:
        return "policy"
    if _holds_secret(claim, message, window):
        return "secret"
    unspoken = window.spans(_UNSPOKEN[message.role], message)
    if not is_spoken(claim.quote, message.text, unspoken) or unspoken_spans(claim.text, "user"):
        return "echo"
    return None


def _holds_secret(claim: Claim, message: StoredMessage, window: Window) -> bool:
    if any(_overlaps(claim.quote, message.text, window.spans(spans_in_turn, message))):
        return True
    written = [claim.text, claim.context or "", claim.reaction or "", *(entity.name for entity in claim.entities)]
    if any(secret_spans(text) for text in {claim.quote, *written} if text):
        return True
    # A model may repeat a secret from any turn that it read, without the words that gave it away.
    everything = "\n".join((claim.quote, claim.subject, claim.predicate, claim.value, claim.detail, *written)).lower()
    secrets = [
        turn.text[start:end] for turn in (message, *window.turns) for start, end in window.spans(spans_in_turn, turn)
    ]
    for asking, turn in pairwise(window.turns):
        secrets += (turn.text[start:end] for start, end in window.spans(answered_secrets, asking, turn))
    return any(len(secret) >= SHORTEST_SECRET and secret.lower() in everything for secret in secrets)


def _overlaps(quote: str, text: str, spans: list[tuple[int, int]]) -> Iterator[bool]:
    """For each place where the quote stands, whether it touches one of the spans."""
    at = -1
    for _ in range(_MAX_PLACES):
        if (at := text.find(quote, at + 1)) < 0:
            return
        yield any(start < at + len(quote) and at < end for start, end in spans)
