"""The reader: cut a turn into clauses, let the heads judge them, and parse those worth keeping."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path

from stillroom.heads.labels import Labels
from stillroom.logs import log
from stillroom.model.claims import Claim, Extraction, Window
from stillroom.model.messages import StoredMessage
from stillroom.providers.classifier import Classifier
from stillroom_extraction.reader.claims import claim_of
from stillroom_extraction.reader.corrections import corrected, is_correction
from stillroom_extraction.reader.parser import Parser
from stillroom_extraction.reader.passages import Outline, outline_of
from stillroom_extraction.reader.reading import TurnReader
from stillroom_extraction.reader.voice import is_played

_SHORT_CHARACTERS = 2000
_SENTENCES_AT_ONCE = 4


class LocalExtractor:
    context_turns = 2
    wants_known = False

    def __init__(self, classifier: Classifier, parser_path: Path) -> None:
        self._classifier, self._vocabulary = classifier, classifier.heads.vocabulary
        self._parser = Parser(parser_path)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="parser")

    async def extract(self, window: Window) -> Extraction:
        claims: list[Claim] = []
        for at, turn in enumerate(window.turns):
            # An assistant's claims are no facts, unless it has a name and so is one of the people talking.
            if turn.id in window.new and turn.memorable and (turn.role == "user" or _is_a_person(turn, window)):
                claims += await self._read(turn, window.turns[max(0, at - self.context_turns) : at])
        return Extraction(claims, {})

    async def _read(self, turn: StoredMessage, before: Sequence[StoredMessage]) -> list[Claim]:
        if is_played(turn.text, [earlier.text for earlier in before if earlier.role == "user"]):
            return []
        loop = asyncio.get_running_loop()
        # A long turn is cut up beside the parser's thread, which other users' turns are waiting for.
        thread = self._thread if len(turn.text) <= _SHORT_CHARACTERS else None
        outline = await loop.run_in_executor(thread, outline_of, turn, before, self._vocabulary.is_common)
        if not (texts := outline.texts()):
            return []
        # A vector depends a little on its batch. With one batch a turn, a message is read alike however it arrives.
        labels = dict(zip(texts, (await self._classifier.read(texts))[0], strict=True))
        own = [each for each in before if (each.role, each.name) == (turn.role, turn.name) and each.memorable]
        corrects = own and any(is_correction(sentence.text) for sentence in outline.sentences)
        earlier = await self._read(own[-1], before[: before.index(own[-1])]) if corrects else []
        claims, found = list[Claim](), self._claims(outline, labels, earlier)
        for _ in range(0, len(outline.sentences), _SENTENCES_AT_ONCE):
            claims += await loop.run_in_executor(
                self._thread, list, chain.from_iterable(islice(found, _SENTENCES_AT_ONCE))
            )
        return claims

    def _claims(
        self, outline: Outline, labels: Mapping[str, Labels], earlier: Sequence[Claim]
    ) -> Iterator[list[Claim]]:
        """Those of each sentence."""
        turn, reading = outline.turn, TurnReader(outline, labels, self._parser, self._vocabulary)
        for sentence in outline.sentences:
            claims: list[Claim] = []
            quote = turn.text[sentence.start : sentence.end]
            try:
                if (
                    earlier
                    and is_correction(sentence.text)
                    and (right := corrected(earlier, sentence.text, turn.id, quote))
                ):
                    claims.append(right)
                else:
                    claims += (claim_of(found, turn) for found in reading.findings(sentence))
            except (LookupError, ValueError) as error:
                # A sentence that trips the grammar would trip it on every retry, so it costs only its own fact.
                log.error("sentence_not_read", message=turn.key, error=type(error).__name__)
            yield claims


def _is_a_person(turn: StoredMessage, window: Window) -> bool:
    return bool(turn.name) and all(other.name for other in window.turns if other.role == "user")
