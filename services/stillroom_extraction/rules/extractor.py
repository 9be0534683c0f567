"""The extractor that needs no LLM."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from stillroom.logs import log
from stillroom.model.claims import Claim, Extraction, Window
from stillroom.model.messages import StoredMessage
from stillroom_extraction.rules.candidates import Candidate, candidates
from stillroom_extraction.rules.claims import claims_of
from stillroom_extraction.rules.parser import Parser


class RuleExtractor:
    """Reads facts off the structure of English sentences."""

    context_turns = 2
    wants_known = False

    def __init__(self, model_path: Path) -> None:
        self._parser = Parser(model_path)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="parser")

    async def extract(self, window: Window) -> Extraction:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self.read, window)

    def read(self, window: Window) -> Extraction:
        found: list[Candidate] = []
        for at, turn in enumerate(window.turns):
            # An assistant's claims are no facts, unless it has a name and so is one of the people talking.
            if turn.id in window.new and turn.memorable and (turn.role == "user" or _is_a_person(turn, window)):
                with _reading(turn):
                    found += candidates(turn, window.turns[max(0, at - self.context_turns) : at])
        claims: list[Claim] = []
        for source, parsed in zip(found, self._parser.parse([each.clause.text for each in found]), strict=True):
            with _reading(source.turn):
                claims += claims_of(parsed, source)
        return Extraction(claims, {})


def _is_a_person(turn: StoredMessage, window: Window) -> bool:
    return bool(turn.name) and all(other.name for other in window.turns if other.role == "user")


@contextmanager
def _reading(turn: StoredMessage) -> Iterator[None]:
    """A sentence that trips a rule would trip it on every retry, so it is logged and costs only its own fact."""
    try:
        yield
    except (LookupError, ValueError) as error:
        log.error("sentence_not_read", message=turn.key, error=type(error).__name__)
