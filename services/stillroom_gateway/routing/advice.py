"""Advising an agent, recording what it did, and rebuilding the case index."""

import numpy as np

from stillroom import metrics
from stillroom.learn.router import options_of
from stillroom.model.fields import now
from stillroom.model.owner import Owner
from stillroom.model.routing import Advice, Capabilities, Case, Choice, RouteRequest, Trajectory, TrajectoryWrite
from stillroom.recall.item import Vector
from stillroom.stores.trajectories import indexed, trajectory_of
from stillroom_gateway.learning.state import Learning
from stillroom_gateway.parts import Parts
from stillroom_gateway.routing.advisor import Advisor
from stillroom_gateway.waiting import being_erased, erased_since

_ALTERNATIVES = 3
_CASES_SEARCHED = 1000
_LEAST_SIMILARITY = 0.2


async def _offered(parts: Parts, owner: Owner, request: Capabilities) -> Capabilities:
    return request if request.declares else await parts.get(Learning).stores.declarations.get(owner.tenant)


async def advise(parts: Parts, owner: Owner, request: RouteRequest) -> Advice:
    advisor, options = parts.get(Advisor), options_of(await _offered(parts, owner, request))
    question = await advisor.question(request.task, options)
    version, router = await advisor.router(owner.tenant)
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
        cases=await _similar_cases(parts, owner, request, question.vector) if request.cases else [],
        policy_version=version,
    )


async def _similar_cases(parts: Parts, owner: Owner, request: RouteRequest, vector: Vector) -> list[Case]:
    trajectories = parts.get(Learning).stores.trajectories
    found = [
        each
        for each in await trajectories.went_well(owner, parts.embedder.name, _CASES_SEARCHED)
        if each["agent_id"] == request.agent_id or not parts.settings.is_private_agent(each["agent_id"])
    ]
    vectors = np.frombuffer(b"".join(each["vector"] for each in found), "<f2").reshape(len(found), len(vector))
    alike = vectors.astype(np.float32) @ vector
    best = [at for at in np.argsort(-alike, kind="stable")[: request.cases].tolist() if alike[at] >= _LEAST_SIMILARITY]
    read = await trajectories.read(owner, [found[at]["_id"] for at in best]) if best else {}
    cases = []
    for at in best:
        if trajectory := read.get(found[at]["_id"]):
            action, _, name = found[at]["right"].partition(":")
            told = {"trajectory_id": trajectory.id, "task": trajectory.task, "reward": trajectory.reward.total}
            cases.append(Case(action=action, name=name or None, similarity=round(float(alike[at]), 3), **told))
    return cases


async def record(parts: Parts, owner: Owner, written: TrajectoryWrite) -> Trajectory:
    learning, began = parts.get(Learning), now()
    if await erased_since(parts, owner, written.session_id, began):
        raise being_erased()
    offered = await _offered(parts, owner, written)
    question = await parts.get(Advisor).question(written.task, options_of(offered, written.decisions))
    index = indexed(question, parts.embedder.name)
    document = await learning.stores.trajectories.add(owner, written, offered, index, learning.evidence_lifetime)
    if await erased_since(parts, owner, written.session_id, began):
        await learning.stores.trajectories.remove(document)
        raise being_erased()
    metrics.EVIDENCE.labels("router").inc()
    return trajectory_of(document)


async def reindex(parts: Parts, tenant: str) -> int:
    trajectories, advisor, count = parts.get(Learning).stores.trajectories, parts.get(Advisor), 0
    async for documents in trajectories.everything(tenant):
        indexes = {}
        for document in documents:
            trajectory = trajectory_of(document)
            options = options_of(Capabilities.model_validate(document["offered"]), trajectory.decisions)
            indexes[document["_id"]] = indexed(await advisor.question(trajectory.task, options), parts.embedder.name)
        await trajectories.reindex(indexes)
        count += len(indexes)
    advisor.forget(tenant)
    return count
