"""Which of a session's turns is being answered, which lead up to it, and which the model will see anyway."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from stillroom.context.request import LiveTurn
from stillroom.model.api import ContextRequest
from stillroom.model.messages import StoredMessage
from stillroom.remember.echo import without_echoes

_SURE_CHARACTERS_A_TOKEN = 1.0
"""Recent turns have 40% of the budget, so this many characters for each of its tokens are sure to be shown."""


@dataclass(frozen=True)
class Live:
    text: str | None
    """The turn that is being answered. None before the user has said anything."""
    before: Sequence[LiveTurn]
    held: Sequence[LiveTurn]
    session_id: str | None


def live_of(turns: Sequence[LiveTurn], query: str | None, held: Sequence[LiveTurn], session_id: str | None) -> Live:
    """With no query the last user turn is answered. A query is either that turn, or one that is not published yet."""
    spoken = [turn for turn in turns if turn.role in ("user", "assistant") and turn.text.strip()]
    last = max((at for at, turn in enumerate(spoken) if turn.role == "user"), default=None)
    if last is not None and (query is None or query.strip() == spoken[last].text.strip()):
        query, held, spoken = spoken[last].text, [*held, spoken[last]], spoken[:last]
    return Live(query, [turn._replace(text=without_echoes(turn.text)) for turn in spoken], held, session_id)


def live_in(
    stored: Sequence[StoredMessage], query: str | None, request: ContextRequest, recent: int, window: int
) -> Live:
    """With `recent: 0` the caller holds the whole window. Otherwise a turn is held if the prompt is sure to show it."""
    turns = [LiveTurn(message.role, message.text, message.key) for message in stored]
    held = turns[-window:]
    if recent:
        newest = turns[-recent:][::-1]
        sizes = accumulate(len(turn.text) + 20 for turn in newest)
        room = request.max_tokens * _SURE_CHARACTERS_A_TOKEN
        held = [turn for turn, size in zip(newest, sizes, strict=True) if size <= room]
    return live_of(turns, query, held, request.session_id)
