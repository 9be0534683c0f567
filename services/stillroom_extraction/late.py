"""A turn that arrives after the next one changes how that one reads: "Sunflower99" may be the answer to a question."""

from collections.abc import Sequence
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

    async def read_next_again(self, late: Sequence[StoredMessage]) -> Affected:
        following = await self.messages.following(late, 1)
        loaded = await self.messages.load({key: turn.owner for turn in late for key in following[turn.key]})
        return await self.read_again([turn for turn, extracted in loaded.values() if extracted])

    async def read_again(self, turns: Sequence[StoredMessage]) -> Affected:
        """They are of one session."""
        await self.rereading.reread(sorted(turns, key=lambda turn: turn.order), _PLAIN_RUN, affected := Affected())
        return affected
