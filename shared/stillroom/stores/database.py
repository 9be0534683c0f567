"""All that MongoDB holds of users."""

from collections.abc import Sequence

from stillroom.long_work import work_on
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.model.withholdings import Withholding
from stillroom.remember.pipeline import TURNS_FOLLOWED, episodes_in
from stillroom.remember.withholding.facts import FactVeil
from stillroom.settings import Settings
from stillroom.stores.changes import ChangeLog
from stillroom.stores.facts import Facts
from stillroom.stores.memories import Memories
from stillroom.stores.messages import Messages
from stillroom.stores.mongo import Mongo
from stillroom.stores.repairs import Repairs
from stillroom.stores.runs import ReprocessRuns
from stillroom.stores.sessions import Sessions, Summaries
from stillroom.stores.tenant_policies import TenantPolicies
from stillroom.stores.users import Users
from stillroom.stores.veiling import Affected, Veiling, in_force
from stillroom.stores.withholdings import Withholdings


class Database:
    def __init__(self, settings: Settings) -> None:
        self.mongo = Mongo(settings)
        self.messages = Messages(self.mongo)
        self.users = Users(self.mongo)
        self.sessions = Sessions(self.mongo, self.users)
        self.summaries = Summaries(self.mongo)
        self.memories = Memories(self.mongo)
        self.changes = ChangeLog(self.mongo, self.memories, sends=settings.webhook_url is not None)
        self.tenant_policies = TenantPolicies(self.mongo)
        self.runs = ReprocessRuns(self.mongo)
        self.repairs = Repairs(self.mongo)
        self.withholdings = Withholdings(self.mongo)
        self.veiling = Veiling(self.messages, self.memories, self.summaries, self.withholdings)
        self.facts = Facts(self.mongo, self.messages, self.memories, self.withholdings, self.veiling)

    async def apply_withholdings(
        self, owner: Owner, withholdings: Sequence[Withholding], *, everything: bool = False
    ) -> Affected:
        """Make episodes, facts and summaries follow withholdings that were stored, changed or undone."""
        affected = await self.veiling.follow(owner, withholdings)
        slots = await self.facts.slots_touched(owner, FactVeil(in_force(withholdings).withholdings))
        # An episode that came back may be outdated by now, which only a look at its facts shows.
        everything |= any(one.undone for one in withholdings)
        affected.add((await self.facts.settle(slots, everything=everything)).affected())
        return affected

    async def episodes_in(self, messages: Sequence[StoredMessage]) -> list[MemoryRecord]:
        """The episodes of these stored messages of one session, each linked to the turns before it."""
        memorable = [message for message in messages if message.memorable]
        runs = await self.messages.runs(memorable, TURNS_FOLLOWED)
        # Where runs overlap, the later one reaches further back.
        places = {turn.key: (run, at) for run in runs for at, turn in enumerate(run)}
        episodes = (episode for m in memorable for episode in episodes_in(*places.get(m.key, ([m], 0))))
        return await work_on((message.text for message in memorable), lambda: list(episodes))
