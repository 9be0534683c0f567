"""Turns as messages, in requests that keep within the gateway's limits."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from stillroom.model.fields import MAX_MESSAGE_BYTES, MAX_MESSAGES
from stillroom_harvest.conversation import TranscriptTurn, as_id, moment, well_formed
from stillroom_harvest.sifter import Portion

Body = dict[str, Any]

# A character takes at most six bytes in JSON, and a request may have 16 MiB.
_REQUEST_CHARACTERS = 2_000_000
_TITLE_CHARACTERS = 1000


def requests(portion: Portion) -> Iterator[tuple[Body, list[TranscriptTurn]]]:
    """Each publish request, with the turns whose last message it carries."""
    conversation = portion.conversation
    envelope: Body = {"user_id": portion.user, "session_id": portion.session_id, "lane": "bulk"}
    if conversation.project:
        envelope["project"] = as_id(conversation.project)
    if conversation.title:
        envelope["title"] = well_formed(conversation.title[:_TITLE_CHARACTERS])
    times, file = _times(portion), well_formed(portion.file)
    messages: list[Body] = []
    turns: list[TranscriptTurn] = []
    size = 0
    for turn in portion.turns:
        common: Body = {"role": turn.role, "metadata": {"file": file, "format": portion.reader.name}}
        common["metadata"]["record"] = turn.record
        common |= {"created_at": time.isoformat()} if (time := times.get(turn.id)) else {"undated": True}
        if isinstance(turn.name, str) and turn.name:
            common["name"] = as_id(turn.name)
        for number, text in enumerate(_split(well_formed(turn.text)), 1):
            if len(messages) == MAX_MESSAGES or size + len(text) + len(file) > _REQUEST_CHARACTERS:
                yield envelope | {"messages": messages}, turns
                messages, turns, size = [], [], 0
            messages.append(common | {"id": as_id(turn.id if number == 1 else f"{turn.id}.{number}"), "content": text})
            size += len(text) + len(file)
        turns.append(turn)
    if messages:
        yield envelope | {"messages": messages}, turns


def _times(portion: Portion) -> dict[str, datetime | None]:
    """A turn with no time takes its predecessor's, which keeps its place. A file with no times gives none."""
    turns = portion.conversation.turns
    own = [moment(turn.time) for turn in turns]
    last = min(filter(None, (moment(portion.conversation.started), *own)), default=None)
    times = {}
    for turn, time in zip(turns, own, strict=True):
        last = time or last
        for piece in turn.pieces or (turn,):
            times[piece.id] = (piece is not turn and moment(piece.time)) or last
    return times


def _split(text: str) -> Iterator[str]:
    """A turn over the gateway's limit becomes several messages, cut at a line's end or a space where there is one."""
    data, start = text.encode(), 0
    while len(data) - start > MAX_MESSAGE_BYTES:
        end = start + MAX_MESSAGE_BYTES
        half = end - MAX_MESSAGE_BYTES // 2
        end = data.rfind(b"\n", half, end) + 1 or data.rfind(b" ", half, end) + 1 or end
        while data[end] & 0xC0 == 0x80:  # inside a character
            end -= 1
        yield data[start:end].decode()
        start = end
    yield data[start:].decode() if start else text
