import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, Request

from stillroom.model.api import FeedbackRequest
from stillroom.model.fields import Id, now
from stillroom.model.learning import (
    FeedbackAccepted,
    LearningStatus,
    ReplayRequest,
    Report,
    ReportPage,
    RollbackRequest,
    RunRequest,
    Trace,
    TracePage,
    Version,
    VersionList,
    ordered_id,
)
from stillroom.stores.reports import Order
from stillroom_gateway.access import Reader, TenantAdmin, Writer
from stillroom_gateway.learning import cycles, traces
from stillroom_gateway.learning.state import Learning
from stillroom_gateway.learning.whose import listed_user
from stillroom_gateway.paging import Cursor, Limit, page, position
from stillroom_gateway.parts import Gateway, Parts

router = APIRouter(tags=["learning"])


@asynccontextmanager
async def lifespan(parts: Parts) -> AsyncIterator[None]:
    learning = parts.observer = parts.keep(Learning(parts))
    tasks = [asyncio.create_task(chore) for chore in (learning.tracer.run(), learning.serving.poll())]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await learning.tracer.close()


@router.post("/v1/feedback", status_code=202)
async def give_feedback(body: FeedbackRequest, caller: Writer, parts: Gateway) -> FeedbackAccepted:
    """Say which memories of a context or search helped. More feedback on the same trace is merged."""
    return await traces.give_feedback(parts, caller, body)


@router.get("/v1/traces")
async def list_traces(
    caller: Reader,
    parts: Gateway,
    user_id: Id | None = None,
    session_id: Id | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> TracePage:
    """A user's traces, newest first. An admin may leave `user_id` out, for the whole tenant's."""
    return await traces.list_traces(parts, caller.tenant, listed_user(caller, user_id), session_id, limit, cursor)


@router.get("/v1/traces/{trace_id}")
async def show_trace(trace_id: Id, caller: Reader, parts: Gateway) -> Trace:
    """One trace, with its candidates and their features."""
    return await traces.show_trace(parts, caller, trace_id)


@router.get("/v1/learning")
async def learning_status(caller: TenantAdmin, parts: Gateway) -> LearningStatus:
    """The active versions, how much new evidence there is, and the last report."""
    return await cycles.status(parts, caller.tenant)


@router.post("/v1/learning/run")
async def run_cycle(caller: TenantAdmin, parts: Gateway, request: Request, body: RunRequest | None = None) -> Report:
    """Train challengers, replay them, and promote those that pass every check."""
    body = body or RunRequest()
    order = Order(caller.tenant, Report(id=ordered_id(), created_at=now(), dry_run=body.dry_run), body.min_new)
    return await cycles.ask(parts, order, request.state.request_id, wait=body.wait)


@router.post("/v1/learning/replay")
async def replay(caller: TenantAdmin, parts: Gateway, request: Request, body: ReplayRequest | None = None) -> Report:
    """Compare two versions on the stored evidence and the fixed benchmark. Nothing is trained or changed."""
    body = body or ReplayRequest()
    order = Order(caller.tenant, Report(id=ordered_id(), created_at=now(), kind="replay"), version=body.version)
    return await cycles.ask(parts, order, request.state.request_id, wait=body.wait)


@router.get("/v1/learning/reports")
async def list_reports(caller: TenantAdmin, parts: Gateway, limit: Limit = 100, cursor: Cursor = None) -> ReportPage:
    """Every report, newest first."""
    found = await parts.get(Learning).stores.reports.page(caller.tenant, position(cursor), limit + 1)
    reports, next_cursor = page(found, limit, lambda report: report.id)
    return ReportPage(reports=reports, next_cursor=next_cursor)


@router.get("/v1/learning/reports/{report_id}")
async def show_report(report_id: Id, caller: TenantAdmin, parts: Gateway) -> Report:
    """One report, finished or not."""
    return await cycles.report_of(parts, caller.tenant, report_id)


@router.get("/v1/learning/versions")
async def list_versions(caller: TenantAdmin, parts: Gateway) -> VersionList:
    """Every version of the ranker and of the router, with its weights."""
    return VersionList(versions=await cycles.versions(parts, caller.tenant))


@router.post("/v1/learning/rollback")
async def roll_back(body: RollbackRequest, caller: TenantAdmin, parts: Gateway) -> Version:
    """Serve any kept version, earlier or later. Answers once it is serving."""
    return await cycles.roll_back(parts, caller.tenant, body.version)
