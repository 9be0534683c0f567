"""Reading traces, and joining feedback to them."""

import asyncio
import time
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from stillroom import metrics
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.tombstones import Scope
from stillroom.errors import InvalidInput, Missing, Refusal, StateConflict
from stillroom.learning.ranker.candidates import TracedCandidates
from stillroom.learning.ranker.tracing import Tracer
from stillroom.learning.stores import LearningStores
from stillroom.model.api import FeedbackRequest
from stillroom.model.learning import Candidate, Feedback, FeedbackAccepted, Trace, trace_time
from stillroom.recall.features import FEATURES
from stillroom.stores.mongo import Document

_ON_ITS_WAY_SECONDS = 4.0
"""How long after a call its trace may still be in another replica's buffer."""
_LOOK_EVERY_SECONDS = 0.05


def _no_trace() -> Refusal:
    cause = "There is no such trace: it has expired, was erased, or is not yours."
    return Missing(cause, "Pass the `trace_id` of a recent context or search.")


@dataclass(frozen=True)
class TraceLog:
    """A `user_id` limits a call to that user's traces."""

    stores: LearningStores
    tracer: Tracer
    guard: EraseGuard
    evidence_lifetime: timedelta

    async def _find(self, tenant: str, user_id: str | None, trace_id: str) -> Document:
        made_at = trace_time(trace_id) or 0
        while True:
            if self.tracer.holds(trace_id):
                await self.tracer.flush()
            trace = await self.stores.traces.get(tenant, trace_id)
            if trace and user_id in (None, trace["user_id"]):
                return trace
            if trace or abs(time.time() - made_at) > _ON_ITS_WAY_SECONDS:
                raise _no_trace()
            await asyncio.sleep(_LOOK_EVERY_SECONDS)

    async def page(
        self, tenant: str, user_id: str | None, session_id: str | None, before: str | None, limit: int
    ) -> list[Trace]:
        await self.tracer.flush()
        documents = await self.stores.traces.page(tenant, user_id, session_id, before, limit)
        feedback = await self.stores.feedback.on(tenant, [document["_id"] for document in documents])
        return [Trace(trace_id=each["_id"], feedback=feedback.get(each["_id"]), **each) for each in documents]

    async def get(self, tenant: str, user_id: str | None, trace_id: str) -> Trace:
        trace = await self._find(tenant, user_id, trace_id)
        feedback = (await self.stores.feedback.on(tenant, [trace_id])).get(trace_id)
        shown = _candidates(TracedCandidates.unpack(trace["candidates"])) if trace["candidates"] else []
        return Trace.model_validate(trace | {"trace_id": trace_id, "feedback": feedback, "candidates": shown})

    async def give_feedback(self, tenant: str, user_id: str | None, request: FeedbackRequest) -> FeedbackAccepted:
        """It is on disk when this returns, so the next cycle counts it."""
        if not self.tracer.enabled:
            raise StateConflict("This gateway keeps no traces, so it takes no feedback.", "Unset STILLROOM_TRACES.")
        if not set(request.useful).isdisjoint(request.useless):
            raise InvalidInput("A memory is in both `useful` and `useless`.", "Put it in one of them.")
        trace = await self._find(tenant, user_id, request.trace_id)
        known = {*trace["returned"], *(trace["candidates"]["ids"].split() if trace["candidates"] else ())}
        useful, useless = (sorted(known.intersection(ids)) for ids in (request.useful, request.useless))
        given = Feedback(useful=useful, useless=useless, reward=request.reward)
        scope, feedback = Scope(tenant, trace["user_id"], trace["session_id"]), self.stores.feedback
        try:
            async with self.guard.request(scope, lambda: feedback.remove(trace), trace["created_at"]):
                await feedback.add(trace, given, self.evidence_lifetime)
        except StateConflict:
            raise _no_trace() from None
        metrics.EVIDENCE.labels("ranker").inc()
        ignored = [memory_id for memory_id in (*request.useful, *request.useless) if memory_id not in known]
        return FeedbackAccepted(trace_id=request.trace_id, ignored=ignored)


def _candidates(found: TracedCandidates) -> list[Candidate]:
    return [
        Candidate(
            id=found.ids[row],
            score=round(0.5 + 0.5 * float(np.tanh(found.logits[row] / 2)), 6),
            features={name: round(x, 3) for name, x in zip(FEATURES, found.features[row].tolist(), strict=True) if x},
        )
        for row in np.argsort(-found.logits, kind="stable").tolist()
    ]
