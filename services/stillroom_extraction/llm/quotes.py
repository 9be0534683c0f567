"""Finds a model's quote in the turns that it read."""

import re
from collections.abc import Iterable, Sequence

from stillroom.providers.chat.redact import REMOVED
from stillroom_extraction.llm.material import Piece

_ALIKE = {mark: f"[{marks}]" for marks in ("'’‘", '"“”', "-–—") for mark in marks}


class Ungrounded(Exception):
    """Its text is the reason, as a metric's label."""


def located(quote: str, number: int | None, turns: Sequence[Piece]) -> tuple[Piece, str]:
    """The new turn that has the quote, and the quote in that turn's own characters.

    Models miscount turns, so the others are tried too: the user's first, since an assistant repeats their words.
    """
    named = [turn for place, turn in enumerate(turns, 1) if place == number]
    others = sorted(turns, key=lambda turn: turn.message.role != "user")
    if found := found_in(quote, (turn for turn in (*named, *others) if turn.new)):
        return found
    raise Ungrounded("secret" if REMOVED in quote else "no_quote")


def found_in(quote: str, turns: Iterable[Piece]) -> tuple[Piece, str] | None:
    """Models straighten quotation marks and line breaks. Any other difference is no quote."""
    words = ("".join(_ALIKE.get(mark) or re.escape(mark) for mark in word) for word in quote.split())
    pattern = re.compile(r"\s+".join(words))
    for turn in turns:
        if (found := pattern.search(turn.text)) and found[0] in turn.message.text:
            return turn, found[0]
    return None
