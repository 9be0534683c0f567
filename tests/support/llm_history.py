"""One user's history, read by the LLM extractor and folded in memory. The model's replies are given."""

import json
from datetime import UTC, datetime, timedelta

from stillroom.model.claims import Window
from stillroom.model.messages import StoredMessage
from stillroom.providers.chat.base import Completion
from stillroom.remember.fold import fold_slots
from stillroom.remember.pipeline import extract
from stillroom_extraction.llm.extractor import LLMExtractor
from stillroom_extraction.llm.pacing import Slots
from stillroom_extraction.llm.settings import LLMExtractionSettings

_START = datetime(2024, 4, 1, tzinfo=UTC)


class History:
    def __init__(self, written=()):
        self.assertions, self.refused = [], []
        self._written, self._turns, self._reply = list(written), 0, None
        self._extractor = LLMExtractor(self, LLMExtractionSettings(llm_quiet_seconds=0), 4096, Slots(1))

    async def complete(self, prompt):
        return Completion(json.dumps(self._reply(json.loads(prompt.turns[0].content))))

    def facts(self):
        folded = (fact for slot in fold_slots(self.assertions).values() for fact in slot)
        return sorted(folded, key=lambda fact: (fact.order, fact.text))

    def active(self):
        return [fact.text for fact in self.facts() if fact.status == "active"]

    def turn(self, text, role="user", at=None, **fields):
        self._turns += 1
        place = {"tenant": "t", "user_id": "ana", "session_id": "s", "entry_id": f"1-{self._turns}"}
        at = at or _START + timedelta(minutes=self._turns)
        return StoredMessage(id=f"m{self._turns}", role=role, content=text, created_at=at, **place | fields)

    async def read(self, turns, reply):
        """`reply` makes the model's answer from what it is shown."""
        extracted = await extract(self._window(turns, reply), self._extractor)
        assert not extracted.failed
        self.assertions += extracted.assertions
        self.refused += extracted.refused

    async def say(self, text, *facts, **fields):
        await self.read([self.turn(text, **fields)], lambda _: {"facts": facts})

    async def requests(self, text, *forget, **fields):
        window = self._window([self.turn(text, **fields)], lambda _: {"facts": [], "forget": forget})
        return (await self._extractor.extract(window)).forget

    def _window(self, turns, reply):
        self._reply = reply
        known = [*self._written, *(fact for fact in self.facts() if fact.status == "active")]
        return Window(turns, frozenset(turn.id for turn in turns), known)
