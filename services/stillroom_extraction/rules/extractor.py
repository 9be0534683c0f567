"""The extractor that needs no LLM."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from stillroom.model.claims import Claim, Extraction, Window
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
            if turn.id in window.new and turn.memorable and (turn.role == "user" or turn.name):
                found += candidates(turn, window.turns[max(0, at - self.context_turns) : at])
        claims: list[Claim] = []
        for source, parsed in zip(found, self._parser.parse([each.clause.text for each in found]), strict=True):
            claims += claims_of(parsed, source)
        return Extraction(claims, {})
