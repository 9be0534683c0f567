"""The extractor that needs no LLM."""

import re
from pathlib import Path

from stillroom.model.claims import Claim, Extraction, Window
from stillroom.remember.predicates import USER, normalised

_OWN = re.compile(r"\b(?:I|My) [^.!?\n]{4,200}\.")


class RuleExtractor:
    context_turns = 1
    wants_known = False

    def __init__(self, model_path: Path) -> None:
        self._model_path = model_path

    async def extract(self, window: Window) -> Extraction:
        claims = [
            Claim(message_id=turn.id, quote=said, text=said, type="profile", importance=0.5, subject=USER,
                  predicate=normalised(said), value=normalised(said))
            for turn in window.turns
            if turn.id in window.new and turn.memorable and turn.role == "user"
            for said in _OWN.findall(turn.text[:4000])
        ]  # fmt: skip
        return Extraction(claims, {})
