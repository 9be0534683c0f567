"""Advising an agent, recording what it did, and rebuilding the case index."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from stillroom import metrics
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.tombstones import Scope
from stillroom.learning.router.model import options_of
from stillroom.learning.router.serving import ServedRouters
from stillroom.learning.router.trajectories import indexed, trajectory_of
from stillroom.learning.stores import LearningStores
from stillroom.model.fields import now
from stillroom.model.owner import Owner
from stillroom.model.routing import Advice, Capabilities, Case, Choice, RouteRequest, Trajectory, TrajectoryWrite
from stillroom.recall.item import Vector
from stillroom.settings import Settings
from stillroom.stores.mongo import Document

_ALTERNATIVES = 3
_CASES_SEARCHED = 1000
_LEAST_SIMILARITY = 0.2


@dataclass(frozen=True)
class Advisor:
    stores: LearningStores
    routers: ServedRouters
    guard: EraseGuard
    settings: Settings
    evidence_lifetime: timedelta

    async def _offered(self, owner: Owner, request: Capabilities) -> Capabilities:
        return request if request.declares else await self.stores.declarations.get(owner.tenant)

    async def advise(self, owner: Owner, request: RouteRequest) -> Advice:
        options = options_of(await self._offered(owner, request))
        question = await self.routers.question(request.task, options)
        version, router = await self.routers.active(owner.tenant)
        chances = router.chances(question)
        order = np.argsort(-chances, kind="stable")[: 1 + _ALTERNATIVES].tolist()
        best, *others = (
            Choice(action=options[at].action, name=options[at].name, confidence=round(float(chances[at]), 4))
            for at in order
        )
        return Advice(
            **best.model_dump(),
            reason=router.reason(question, order[0]),
            alternatives=others,
            cases=await self._similar_cases(owner, request, question.vector) if request.cases else [],
            policy_version=version,
        )

    async def _similar_cases(self, owner: Owner, request: RouteRequest, vector: Vector) -> list[Case]:
        trajectories = self.stores.trajectories
        found = [
            each
            for each in await trajectories.went_well(owner, self.routers.embedder.name, _CASES_SEARCHED)
            if each["agent_id"] == request.agent_id or not self.settings.is_private_agent(each["agent_id"])
        ]
        vectors = np.frombuffer(b"".join(each["vector"] for each in found), "<f2").reshape(len(found), len(vector))
        alike = vectors.astype(np.float32) @ vector
        best = [
            at for at in np.argsort(-alike, kind="stable")[: request.cases].tolist() if alike[at] >= _LEAST_SIMILARITY
        ]
        read = await trajectories.read(owner, [found[at]["_id"] for at in best]) if best else {}
        cases = []
        for at in best:
            if trajectory := read.get(found[at]["_id"]):
                action, _, name = found[at]["right"].partition(":")
                told = {"trajectory_id": trajectory.id, "task": trajectory.task, "reward": trajectory.reward.total}
                cases.append(Case(action=action, name=name or None, similarity=round(float(alike[at]), 3), **told))
        return cases

    async def record(self, owner: Owner, written: TrajectoryWrite) -> Trajectory:
        began, trajectories = now(), self.stores.trajectories
        offered = await self._offered(owner, written)
        question = await self.routers.question(written.task, options_of(offered, written.decisions))
        index = indexed(question, self.routers.embedder.name)
        async with self.guard.request(
            Scope.of(owner, written.session_id), lambda: trajectories.remove(document), began
        ):
            document: Document = await trajectories.add(owner, written, offered, index, self.evidence_lifetime)
        metrics.EVIDENCE.labels("router").inc()
        return trajectory_of(document)

    async def reindex(self, tenant: str) -> int:
        trajectories, count = self.stores.trajectories, 0
        async for documents in trajectories.everything(tenant):
            indexes = {}
            for document in documents:
                trajectory = trajectory_of(document)
                options = options_of(Capabilities.model_validate(document["offered"]), trajectory.decisions)
                indexes[document["_id"]] = indexed(
                    await self.routers.question(trajectory.task, options), self.routers.embedder.name
                )
            await trajectories.reindex(indexes)
            count += len(indexes)
        self.routers.drop(tenant)
        return count
