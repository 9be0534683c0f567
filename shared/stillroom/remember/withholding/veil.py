"""Takes what is withheld out of a text, and leaves the rest."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from stillroom.model.fields import digest
from stillroom.model.memories import Kind, MemoryRecord
from stillroom.model.messages import StoredMessage, sortable_time
from stillroom.model.withholdings import Gist, Place, Withholding
from stillroom.recall.words import is_small_talk
from stillroom.remember.withholding.clauses import Span, clauses, keys_of, merged, outside
from stillroom.remember.withholding.gists import Clause, echoes, has_another_number, repeats

GAP = "[…]"
_ECHO_MICROSECONDS = timedelta(days=1) // timedelta(microseconds=1)


def place_in(message: StoredMessage, span: Span, *, asks: bool = False) -> Place:
    where = {"message": message.key, "session": message.session_key, "order": message.order}
    return Place(**where, start=span[0], end=span[1], asks=asks)


def speaker_of(message: StoredMessage) -> str | None:
    return digest("speaker", message.name.casefold()) if message.name and message.role == "user" else None


def last_echo(withholding: Withholding) -> str:
    """The order up to which an assistant in the same session is taken to have the statement before it."""
    latest = max(withholding.until.partition("-")[0], sortable_time(withholding.at))
    return f"{int(latest) + _ECHO_MICROSECONDS:017d}"


class Veil:
    """One owner's withholdings, ready to be applied."""

    def __init__(self, withholdings: Iterable[Withholding]) -> None:
        self.withholdings = [withholding for withholding in withholdings if not withholding.undone]
        self._total = [withholding for withholding in self.withholdings if withholding.everything]
        self._places: dict[str, list[tuple[Withholding, Place]]] = defaultdict(list)
        self._gists: dict[int, list[tuple[Withholding, Gist]]] = defaultdict(list)
        self._hidden: dict[tuple[str, Kind | None], list[Span]] = {}
        for withholding in self.withholdings:
            for place in withholding.places:
                self._places[place.message].append((withholding, place))
            for gist in withholding.gists:
                for key in gist.words:
                    self._gists[key].append((withholding, gist))

    def __bool__(self) -> bool:
        return bool(self.withholdings)

    def may_touch(self, message_key: str, text: str) -> bool:
        """A quick test that spares loading most messages."""
        return bool(self._total or message_key in self._places or (self._gists and keys_of(text) & self._gists.keys()))

    def hidden(self, message: StoredMessage, kind: Kind | None = None) -> list[Span]:
        """What a memory of this kind, or with None a summary, may not hold of a message. In order."""
        if (message.key, kind) not in self._hidden:
            self._hidden[message.key, kind] = merged(message.text, self._find(message, kind))
        return self._hidden[message.key, kind]

    def _find(self, message: StoredMessage, kind: Kind | None) -> Iterator[Span]:
        text = message.text
        if any(message.order <= total.until and _reaches(total, message, kind) for total in self._total):
            yield 0, len(text)
            return
        for withholding, place in self._places.get(message.key, ()):
            if place.order == message.order and kind in (None, *withholding.kinds):
                yield place.start, place.end
        if self._gists and not self._gists.keys().isdisjoint(keys_of(text)):
            yield from self.repeated(text, message, kind)

    def repeated(self, text: str, message: StoredMessage, kind: Kind | None) -> Iterator[Span]:
        """The repeats and echoes in a text, which is the message's own or was drawn from it."""
        for clause in (Clause.at(text, span) for span in clauses(text)):
            near = {id(gist): (w, gist) for key in clause.keys for w, gist in self._gists.get(key, ())}
            for withholding, gist in near.values():
                if _reaches(withholding, message, kind) and _says_again(clause, message, withholding, gist):
                    yield from clause.places_of(gist.value)

    def overheard(self, message: StoredMessage, keys: Iterable[int]) -> set[int]:
        """Those of the words that give away something withheld in the message's session."""
        return {
            key
            for key in keys
            for withholding, gist in self._gists.get(key, ())
            if key in gist.telling and "fact" in withholding.kinds and _in_earshot(message, withholding)
        }

    def turn(self, message: StoredMessage) -> StoredMessage:
        """The message as a summary may read it."""
        if not (hidden := merged(message.text, [*self.hidden(message), *message.off_limits])):
            return message
        text, _ = veiled_text(message.text, (0, len(message.text)), hidden)
        return StoredMessage.model_validate(message.model_dump() | {"content": text, "off_limits": []})

    def episode(self, episode: MemoryRecord, message: StoredMessage) -> MemoryRecord:
        """The episode as it may be recalled, whether or not it was veiled before. With nothing left, it has no text."""
        if (whole := passage_of(episode, message)) is None:
            return episode
        hidden = self.hidden(message, "episode")
        hidden = hidden[max(bisect_left(hidden, (whole[0], 0)) - 1, 0) : bisect_left(hidden, (whole[1], 0))]
        if len(outside(whole, hidden)) > 1:
            (text, quote), veiled_at = veiled_text(message.text, whole, hidden), whole
        elif episode.veiled_at:
            text, quote, veiled_at = message.text[whole[0] : whole[1]], message.text[whole[0] : whole[1]], None
        else:
            return episode
        source = episode.sources[0].model_copy(update={"quote": quote})
        return episode.model_copy(update={"text": text, "sources": [source], "veiled_at": veiled_at})


def passage_of(episode: MemoryRecord, message: StoredMessage) -> Span | None:
    return episode.veiled_at or span_of(episode.sources[0].quote, message.text)


def span_of(quote: str, text: str) -> Span | None:
    start = text.find(quote)
    return (start, start + len(quote)) if start >= 0 else None


def veiled_text(text: str, within: Span, hidden: Sequence[Span]) -> tuple[str, str]:
    """What is left with its gaps marked, and its longest piece as a quote. Both are empty if it tells nothing."""
    pieces = [text[start:end].strip() for start, end in outside(within, hidden)]
    pieces = [piece if any(map(str.isalnum, piece)) else "" for piece in pieces]
    if not keys_of(left := " ".join(pieces)) or is_small_talk(left):
        return "", ""
    return f" {GAP} ".join(pieces).replace(f"{GAP}  {GAP}", GAP).strip(), max(pieces, key=len)


def _reaches(withholding: Withholding, message: StoredMessage, kind: Kind | None) -> bool:
    return (
        kind in (None, *withholding.kinds)
        and message.user_id == withholding.user_id
        and message.private_to in withholding.audiences
        and withholding.project in (None, message.project)
    )


def _in_earshot(message: StoredMessage, withholding: Withholding) -> bool:
    heard = any(p.session == message.session_key and p.order <= message.order for p in withholding.places)
    return heard and message.order <= last_echo(withholding)


def _says_again(clause: Clause, message: StoredMessage, withholding: Withholding, gist: Gist) -> bool:
    by_assistant = message.role == "assistant"
    if by_assistant and _in_earshot(message, withholding) and echoes(clause, gist):
        return True
    if withholding.reason == "staged":  # a repeat is staged in its turn, and no other session has heard of it
        return False
    if withholding.reason in ("deleted", "rejected") and has_another_number(clause, gist):
        return False
    if by_assistant:
        return repeats(clause, gist, by_assistant=True)
    speakers = {withholding.speaker, speaker_of(message)} - {None}
    return len(speakers) < 2 and _said_before(message, withholding) and repeats(clause, gist)


def _said_before(message: StoredMessage, withholding: Withholding) -> bool:
    if message.order <= withholding.until:
        return True
    # A delete also covers what had been published by then and was still on its way.
    published = int(message.entry_id.partition("-")[0]) / 1000
    return withholding.reason == "deleted" and 0 < published < withholding.at.timestamp()
