"""Reading traces, and joining feedback to them."""

import asyncio
import time

import numpy as np

from stillroom import metrics
from stillroom.learn.candidates import Candidates
from stillroom.model.api import FeedbackRequest
from stillroom.model.learning import Candidate, Feedback, FeedbackAccepted, Trace, TracePage, trace_time
from stillroom.model.owner import Owner
from stillroom.recall.features import FEATURES
from stillroom.stores.mongo import Document
from stillroom_gateway.access import Caller
from stillroom_gateway.learning.state import Learning
from stillroom_gateway.paging import page, position
from stillroom_gateway.parts import Parts
from stillroom_gateway.problems import Refusal
from stillroom_gateway.waiting import erased_since

_ON_ITS_WAY_SECONDS = 4.0
"""How long after a call its trace may still be in another replica's buffer."""
_LOOK_EVERY_SECONDS = 0.05


def _no_trace() -> Refusal:
    cause = "There is no such trace: it has expired, was erased, or is not yours."
    return Refusal(404, cause, "Pass the `trace_id` of a recent context or search.")


async def _find(learning: Learning, caller: Caller, trace_id: str) -> Document:
    made_at = trace_time(trace_id) or 0
    while True:
        if learning.tracer.holds(trace_id):
            await learning.tracer.flush()
        trace = await learning.stores.traces.get(caller.tenant, trace_id)
        if trace and caller.user_id in (None, trace["user_id"]):
            return trace
        if trace or abs(time.time() - made_at) > _ON_ITS_WAY_SECONDS:
            raise _no_trace()
        await asyncio.sleep(_LOOK_EVERY_SECONDS)


async def list_traces(
    parts: Parts, tenant: str, user_id: str | None, session_id: str | None, limit: int, cursor: str | None
) -> TracePage:
    learning = parts.get(Learning)
    await learning.tracer.flush()
    found = await learning.stores.traces.page(tenant, user_id, session_id, position(cursor), limit + 1)
    documents, next_cursor = page(found, limit, lambda document: document["_id"])
    feedback = await learning.stores.feedback.on(tenant, [document["_id"] for document in documents])
    traces = [Trace(trace_id=each["_id"], feedback=feedback.get(each["_id"]), **each) for each in documents]
    return TracePage(traces=traces, next_cursor=next_cursor)


async def show_trace(parts: Parts, caller: Caller, trace_id: str) -> Trace:
    learning = parts.get(Learning)
    trace = await _find(learning, caller, trace_id)
    feedback = (await learning.stores.feedback.on(caller.tenant, [trace_id])).get(trace_id)
    shown = _candidates(Candidates.unpack(trace["candidates"])) if trace["candidates"] else []
    return Trace.model_validate(trace | {"trace_id": trace_id, "feedback": feedback, "candidates": shown})


def _candidates(found: Candidates) -> list[Candidate]:
    return [
        Candidate(
            id=found.ids[row],
            score=round(0.5 + 0.5 * float(np.tanh(found.logits[row] / 2)), 6),
            features={name: round(x, 3) for name, x in zip(FEATURES, found.features[row].tolist(), strict=True) if x},
        )
        for row in np.argsort(-found.logits, kind="stable").tolist()
    ]


async def give_feedback(parts: Parts, caller: Caller, request: FeedbackRequest) -> FeedbackAccepted:
    """It is on disk when this returns, so the next cycle counts it."""
    learning = parts.get(Learning)
    if not learning.settings.traces:
        raise Refusal(409, "This gateway keeps no traces, so it takes no feedback.", "Unset STILLROOM_TRACES.")
    if not set(request.useful).isdisjoint(request.useless):
        raise Refusal(422, "A memory is in both `useful` and `useless`.", "Put it in one of them.")
    trace = await _find(learning, caller, request.trace_id)
    known = {*trace["returned"], *(trace["candidates"]["ids"].split() if trace["candidates"] else ())}
    useful, useless = (sorted(known.intersection(ids)) for ids in (request.useful, request.useless))
    given = Feedback(useful=useful, useless=useless, reward=request.reward)
    await learning.stores.feedback.add(trace, given, learning.evidence_lifetime)
    if await erased_since(parts, Owner(caller.tenant, trace["user_id"]), trace["session_id"], trace["created_at"]):
        await learning.stores.feedback.remove(trace)
        raise _no_trace()
    metrics.EVIDENCE.labels("ranker").inc()
    ignored = [memory_id for memory_id in (*request.useful, *request.useless) if memory_id not in known]
    return FeedbackAccepted(trace_id=request.trace_id, ignored=ignored)
