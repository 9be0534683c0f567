"""Finds facts with an LLM. Windows of one session that arrive together share their calls."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from stillroom.errors import SetupError
from stillroom.model.claims import Extraction, Window
from stillroom.providers.chat import Chat
from stillroom_extraction.llm.calls import LLMCalls
from stillroom_extraction.llm.material import CONTEXT_TURNS, Material, materials_of, sources_of
from stillroom_extraction.llm.pacing import Debounce, Slots, age_of
from stillroom_extraction.llm.settings import LLMExtractionSettings

_LIVE_SECONDS = 2.0
"""A turn that reaches the extractor sooner than this after it was published is not part of a backlog."""

_Audience = tuple[str, str, frozenset[tuple[str, str | None, str | None]]]


@dataclass
class _Gathering:
    debounce: Debounce
    windows: list[Window] = field(default_factory=list)
    live: bool = False
    task: asyncio.Task[list[LLMCalls]] = field(init=False)


class LLMExtractor:
    context_turns = CONTEXT_TURNS
    wants_known = True

    def __init__(self, chat: Chat, settings: LLMExtractionSettings, max_tokens: int, slots: Slots) -> None:
        self._chat, self._settings, self._max_tokens = chat, settings, max_tokens
        self._notes = _read_notes(settings.notes)
        self._slots = slots
        self._gatherings: dict[_Audience, _Gathering] = {}

    async def extract(self, window: Window) -> Extraction:
        if not (sources := sources_of(window, self._settings.llm_assistant_facts)):
            return Extraction([], {})
        # Windows are read together only if each may see all that the others hold.
        readers = frozenset((turn.visibility, turn.agent_id, turn.project) for turn in sources)
        gathering = self._gathering((sources[0].session_key, window.notes, readers))
        gathering.windows.append(window)
        gathering.debounce.heard(age := age_of(sources))
        gathering.live |= age < _LIVE_SECONDS
        readings = await asyncio.shield(gathering.task)
        return Extraction(
            [claim for reading in readings for claim in reading.claims if claim.message_id in window.new],
            {key: error for reading in readings for key, error in reading.failed.items() if key in window.new},
            [asked for reading in readings for asked in reading.forget if asked.message_id in window.new],
        )

    def _gathering(self, audience: _Audience) -> _Gathering:
        if audience not in self._gatherings:
            gathering = _Gathering(Debounce(self._settings.llm_quiet_seconds, self._settings.llm_max_wait_seconds))
            gathering.task = asyncio.create_task(self._read_gathered(audience, gathering))
            self._gatherings[audience] = gathering
        return self._gatherings[audience]

    async def _read_gathered(self, audience: _Audience, gathering: _Gathering) -> list[LLMCalls]:
        await gathering.debounce.wait()
        # Turns go on joining until a slot is free, so the busier the model, the fewer the calls.
        async with self._slots.one(gathering.live):
            del self._gatherings[audience]
            limit = self._settings.llm_max_input_characters
            materials = materials_of(gathering.windows, limit, self._notes, self._settings.llm_assistant_facts)
            # The rest queue as a backlog would, so that one huge message does not hold up other chats.
            rest = asyncio.gather(*map(self._read_in_turn, materials[1:]))
            first = [await self._read(material) for material in materials[:1]]
        return [*first, *await rest]

    async def _read_in_turn(self, material: Material) -> LLMCalls:
        async with self._slots.one(urgent=False):
            return await self._read(material)

    async def _read(self, material: Material) -> LLMCalls:
        reading = LLMCalls(self._chat, self._max_tokens)
        await reading.read(material)
        return reading


def _read_notes(paths: list[str]) -> str:
    try:
        return "\n\n".join(Path(path).expanduser().read_text("utf-8", "replace").strip() for path in paths)
    except OSError as error:
        raise SetupError(f"Could not read {error.filename}: {error.strerror}. Correct STILLROOM_NOTES.") from None
