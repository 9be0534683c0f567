"""A turn that arrives after the next one changes how that one reads: "Sunflower99" may be the answer to a question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from stillroom.model.messages import StoredMessage
from stillroom.model.reprocessing import Reprocessed, ReprocessRun
from stillroom.stores.messages import Messages
from stillroom.stores.veiling import Affected
from stillroom_extraction.reprocess.rereading import Rereading

_PLAIN_RUN = ReprocessRun(id="", dry_run=False, drop_llm_facts=False, report=Reprocessed())


@dataclass(frozen=True)
class LateTurns:
    """Whichever of the two turns is extracted second sees the other, so neither has to wait."""

    messages: Messages
    rereading: Rereading

    async def read_next_again(self, late: StoredMessage) -> Affected:
        keys = (await self.messages.following([late], 1))[late.key]
        loaded = await self.messages.load(dict.fromkeys(keys, late.owner))
        return await self._reread([turn for turn, extracted in loaded.values() if extracted])

    async def read_overtaken_again(
        self, extracted: Sequence[StoredMessage], were_after: Mapping[str, list[str]]
    ) -> dict[str, Affected]:
        """`were_after` is `Messages.preceding` from before their extraction."""
        after = await self.messages.preceding(extracted, 1)
        return {m.key: await self._reread([m]) for m in extracted if after[m.key] != were_after[m.key]}

    async def _reread(self, turns: Sequence[StoredMessage]) -> Affected:
        await self.rereading.reread(turns, _PLAIN_RUN, affected := Affected())
        return affected
