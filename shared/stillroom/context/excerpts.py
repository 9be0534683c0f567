"""Of a long passage, the part that matters."""

import re
from collections.abc import Sequence

from stillroom.recall import lexicon
from stillroom.recall.words import words_of

_SENTENCE = re.compile(r"\S.*?(?:(?<!\b\d)[.!?][\"')\]*]*(?=\s|$)|[。！？]|$)", re.MULTILINE)
_PLEASANTRY = re.compile(
    r"[^\d:`\n]{0,120}!\W{0,3}$|.{0,60}?\b(?:so glad|glad (?:to|that|you)|happy to|thank(?:s| you)|no problem"
    r"|understandable|i (?:\w{1,12} )?(?:understand|hear you|apologi[sz]e)|(?:it|that) sounds|let me know)\b",
    re.IGNORECASE,
)
_STEM_CHARACTERS = 5
_MOST_CUES = 30
_FENCE = "```"


def cues_of(text: str) -> list[str]:
    """The beginnings of a request's words. Looking for these in a text is far quicker than stemming the text."""
    cues = (word[:_STEM_CHARACTERS] for word in words_of(text) if len(word) > 2 and word not in lexicon.STOP_WORDS)
    return list(dict.fromkeys(cues))[:_MOST_CUES]


def excerpt(
    text: str, characters: int, cues: Sequence[str], anchor: str = "", *, a_reply: bool = False
) -> tuple[int, int]:
    """Where the run of whole sentences that best meets the cues starts and ends. It holds `anchor`, if the text does.

    A single sentence may be longer than `characters`, and so may a block of code, which is never cut. In `a_reply` of
    the assistant's, the pleasantries come last, although they repeat the user's words.
    """
    if len(text) <= characters:
        return 0, len(text)
    spans, lowered = _units(text), text.lower()
    # A cue that stands all over the passage says nothing of where to look.
    present = [(cue, 1 / count) for cue in cues if (count := lowered.count(cue))]
    at = text.find(anchor) if anchor else -1
    scores = [
        sum(say for cue, say in present if lowered.find(cue, start, end) >= 0)
        + 9 * (start < at + len(anchor) and at < end)
        - 9 * bool(a_reply and _PLEASANTRY.match(text, start, end))
        for start, end in spans
    ]
    first = last = scores.index(max(scores))
    while True:
        sides = [(scores[side], side) for side in (last + 1, first - 1) if 0 <= side < len(spans)]
        fitting = [
            (s, side) for s, side in sides if spans[max(last, side)][1] - spans[min(first, side)][0] <= characters
        ]
        if not fitting:
            return spans[first][0], spans[last][1]
        side = max(fitting)[1]
        first, last = min(first, side), max(last, side)


def _units(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    in_code = False
    for sentence in _SENTENCE.finditer(text):
        spans.append((spans.pop()[0] if in_code else sentence.start(), sentence.end()))
        in_code ^= sentence[0].count(_FENCE) % 2 == 1
    return spans or [(0, len(text))]
