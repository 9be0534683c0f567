"""What the gateway holds for learning. It is the observer of reads."""

from collections.abc import Callable
from datetime import timedelta

from stillroom.learn.settings import LearningSettings
from stillroom.model.owner import Owner
from stillroom.recall.settings import RankingSettings
from stillroom.stores.learning import LearningStores
from stillroom_gateway.learning.serving import Serving
from stillroom_gateway.learning.tracing import Tracer
from stillroom_gateway.parts import Parts
from stillroom_gateway.reads.observing import Policy, Read


class Learning:
    def __init__(self, parts: Parts) -> None:
        self.settings, self.stores = LearningSettings.load(), LearningStores(parts.record.mongo)
        self.evidence_lifetime = timedelta(self.settings.evidence_ttl_days)
        trace_days = min(self.settings.trace_ttl_days, parts.settings.message_ttl_days or float("inf"))
        self.tracer = Tracer(self.stores.traces, parts.tombstones, timedelta(trace_days))
        self.serving = Serving(self.stores, RankingSettings.load().load_weights(), parts.health)
        self.on_erase: list[Callable[[str], None]] = []
        """Each is told the tenant."""

    async def policy(self, owner: Owner) -> Policy:
        return await self.serving.policy(owner)

    def saw(self, read: Read) -> None:
        if self.settings.traces:
            self.tracer.saw(read)

    async def forget(self, tenant: str, user_id: str | None) -> None:
        for tell in self.on_erase:
            tell(tenant)
        if user_id is None:
            await self.serving.refresh(tenant)
        else:
            self.serving.forget(Owner(tenant, user_id))
            await self.tracer.forget_queries(Owner(tenant, user_id))
