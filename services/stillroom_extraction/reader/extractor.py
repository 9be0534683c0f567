"""The reader: cut a turn into clauses, let the heads judge them, and parse those worth keeping."""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from stillroom.logs import log
from stillroom.long_work import ModelThread, work_on
from stillroom.model.claims import Claim, Extraction, Window
from stillroom.model.messages import StoredMessage
from stillroom.providers.classifier import Classifier
from stillroom_extraction.reader.claims import claim_of
from stillroom_extraction.reader.corrections import corrected, is_correction
from stillroom_extraction.reader.parser import Parser
from stillroom_extraction.reader.passages import outline_of
from stillroom_extraction.reader.reading import TurnReader
from stillroom_extraction.reader.voice import is_played

_PARSED_AT_ONCE, _SENTENCES_AT_ONCE = 12, 8


class LocalExtractor:
    context_turns = 2
    wants_known = False

    def __init__(self, classifier: Classifier, parser_path: Path) -> None:
        self._classifier, self._vocabulary = classifier, classifier.heads.vocabulary
        self._parser = Parser(parser_path)
        self._thread = ModelThread("parser")

    async def extract(self, window: Window) -> Extraction:
        readings, unparsed, parsing = list[TurnReader](), list[tuple[TurnReader, str]](), []
        for at, turn in enumerate(window.turns):
            # An assistant's claims are no facts, unless it has a name and so is one of the people talking.
            is_read = turn.id in window.new and turn.memorable and (turn.role == "user" or _is_a_person(turn, window))
            if is_read and (reading := await self._reading(turn, window.turns[max(0, at - self.context_turns) : at])):
                readings.append(reading)
                unparsed += ((reading, text) for text in reading.likely_texts())
            if len(unparsed) >= _PARSED_AT_ONCE or (unparsed and turn is window.turns[-1]):
                # The parser works while the next turns are embedded.
                parsing.append(asyncio.create_task(self._parse_ahead(unparsed)))
                unparsed = []
        await asyncio.gather(*parsing)
        return Extraction([claim for reading in readings for claim in await self._claims(reading)], {})

    async def _parse_ahead(self, wanted: Sequence[tuple[TurnReader, str]]) -> None:
        for start in range(0, len(wanted), 2 * _PARSED_AT_ONCE):
            part = wanted[start : start + 2 * _PARSED_AT_ONCE]
            parsed = await self._thread.run(self._parser.parse, [text for _, text in part])
            for (reading, text), words in zip(part, parsed, strict=True):
                reading.parsed_ahead[text] = words

    async def _reading(self, turn: StoredMessage, before: Sequence[StoredMessage]) -> TurnReader | None:
        if is_played(turn.text, [earlier.text for earlier in before if earlier.role == "user"]):
            return None
        outline = await work_on([turn.text], lambda: outline_of(turn, before, self._vocabulary.is_common))
        if not (texts := outline.texts()):
            return None
        # A vector depends a little on its batch. With one batch a turn, a message is read alike however it arrives.
        labels = dict(zip(texts, (await self._classifier.read(texts))[0], strict=True))
        return await work_on([turn.text], lambda: TurnReader(outline, labels, self._parser, self._vocabulary))

    async def _claims(self, reading: TurnReader) -> list[Claim]:
        turn, before, sentences = reading.outline.turn, reading.outline.before, reading.outline.sentences
        own = [each for each in before if (each.role, each.name) == (turn.role, turn.name) and each.memorable]
        corrects = own and any(is_correction(sentence.text) for sentence in sentences)
        last = await self._reading(own[-1], before[: before.index(own[-1])]) if corrects else None
        claims, found = list[Claim](), _by_sentence(reading, await self._claims(last) if last else [])
        for _ in range(0, len(sentences), _SENTENCES_AT_ONCE):
            claims += await self._thread.run(lambda: list(chain(*islice(found, _SENTENCES_AT_ONCE))))
        return claims


def _by_sentence(reading: TurnReader, earlier: Sequence[Claim]) -> Iterator[list[Claim]]:
    """`earlier` holds the claims of the turn that this one may correct."""
    turn = reading.outline.turn
    for sentence in reading.outline.sentences:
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
