"""Episodes: the informative passages of a turn, verbatim."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from stillroom.model.fields import digest
from stillroom.model.memories import MemoryRecord, Source
from stillroom.model.messages import StoredMessage
from stillroom.recall.words import is_small_talk
from stillroom.remember.secrets import secrets_after
from stillroom.remember.unspoken import unspoken_spans

PASSAGE_CHARACTERS = 1000
"""About as much English as a small embedder reads."""

_IMPORTANCE = {"user": 0.4, "assistant": 0.3}
_SENTENCE_END = re.compile(r"[.!?][\"')\]]?\s|[。！？\n]")
# Any other clause after a secret may hold a second one that has no label.
_NEW_SUBJECT = re.compile(r"[,;] (?=(?:I|we) )", re.IGNORECASE)
# Where to cut, best first: a paragraph, a line, a sentence, a clause, a word.
_CUTS = (("\n\n",), ("\n",), (". ", "! ", "? ", "。", "！", "？"), ("; ", ", ", "，", "、"), (" ", "\t"))
_SECRET_MARGIN = 200


def episodes_of(message: StoredMessage, follows: Sequence[str], asked: str = "") -> list[MemoryRecord]:
    """`follows` holds the keys of the turns before this one, nearest first, and `asked` the nearest one's text.

    Filler gives no episode.
    """
    if not message.memorable:
        return []
    passages = [
        passage for part in _keepable(message, asked) for passage in split_passages(part) if not is_small_talk(passage)
    ]
    return [
        MemoryRecord(
            id=digest("episode", message.key, index),
            kind="episode",
            type="episode",
            text=passage,
            importance=_IMPORTANCE[message.role],
            valid_from=message.created_at,
            subject=message.name or message.role,
            **message.placement,
            metadata=message.metadata,
            sources=[Source(session_id=message.session_id, message_id=message.id, quote=passage)],
            session_id=message.session_id,
            role="assistant" if message.role == "assistant" else "user",
            speaker=message.name,
            undated=message.undated,
            passage=index if len(passages) > 1 else None,
            tenant=message.tenant,
            user_id=message.user_id,
            space=message.space,
            entry_id=message.entry_id,
            order=message.order,
            messages=[message.key],
            follows=list(follows[:2]),
        )
        for index, passage in enumerate(passages)
    ]


def split_passages(text: str, longest: int = PASSAGE_CHARACTERS) -> list[str]:
    """Cut a text at its most natural breaks, losing nothing but the white space between passages."""
    passages, start = [], 0
    while start < len(text):
        end = _cut(text, start, longest)
        if passage := text[start:end].strip():
            passages.append(passage)
        start = end
    return passages


def _cut(text: str, start: int, longest: int) -> int:
    left = len(text) - start
    if left <= longest:
        return len(text)
    # Near the end, cut early enough that the last passage is not a scrap.
    latest = start + min(longest, left - longest // 4)
    for marks in _CUTS:
        found, mark = max((text.rfind(mark, (start + latest) // 2, latest), mark) for mark in marks)
        if found >= 0:
            return found + len(mark)
    return latest


def _keepable(message: StoredMessage, asked: str) -> Iterator[str]:
    """The text around what is unspoken or off limits, and around sentences that hold a secret."""
    text = message.text
    spans = [*unspoken_spans(text, message.role), *message.off_limits]
    if secrets := secrets_after(asked, text):
        starts = [0, *(match.end() for match in _SENTENCE_END.finditer(text))]
        ends = sorted([*starts, *(match.end() for match in _NEW_SUBJECT.finditer(text)), len(text)])
        spans = spans + [
            (
                max(starts[bisect_right(starts, start) - 1], start - _SECRET_MARGIN),
                min(ends[bisect_left(ends, end)], end + _SECRET_MARGIN),
            )
            for start, end in secrets
        ]
    kept = 0
    for start, end in sorted(spans):
        yield text[kept:start]
        kept = max(kept, end)
    yield text[kept:]
