from fastapi import APIRouter, Request

from stillroom.learning.control import LearningControl
from stillroom.learning.ranker.feedback import TraceLog
from stillroom.learning.reports import Order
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
from stillroom_gateway.http.access import Reader, TenantAdmin, Writer
from stillroom_gateway.http.paging import Paged


def routes(traces: TraceLog, cycles: LearningControl) -> APIRouter:
    router = APIRouter(tags=["learning"])

    @router.post("/v1/feedback", status_code=202)
    async def give_feedback(body: FeedbackRequest, caller: Writer) -> FeedbackAccepted:
        """Say which memories of a context or search helped. More feedback on the same trace is merged."""
        return await traces.give_feedback(caller.tenant, caller.user_id, body)

    @router.get("/v1/traces")
    async def list_traces(
        paging: Paged, caller: Reader, user_id: Id | None = None, session_id: Id | None = None
    ) -> TracePage:
        """A user's traces, newest first. An admin may leave `user_id` out, for the whole tenant's."""
        found = await traces.page(caller.tenant, caller.listed_user(user_id), session_id, paging.after, paging.wanted)
        listed, next_cursor = paging.cut(found, lambda trace: trace.trace_id)
        return TracePage(traces=listed, next_cursor=next_cursor)

    @router.get("/v1/traces/{trace_id}")
    async def show_trace(trace_id: Id, caller: Reader) -> Trace:
        """One trace, with its candidates and their features."""
        return await traces.get(caller.tenant, caller.user_id, trace_id)

    @router.get("/v1/learning")
    async def learning_status(caller: TenantAdmin) -> LearningStatus:
        """The active versions, how much new evidence there is, and the last report."""
        return await cycles.status(caller.tenant)

    @router.post("/v1/learning/run")
    async def run_cycle(caller: TenantAdmin, request: Request, body: RunRequest | None = None) -> Report:
        """Train challengers, replay them, and promote those that pass every check."""
        body = body or RunRequest()
        order = Order(caller.tenant, Report(id=ordered_id(), created_at=now(), dry_run=body.dry_run), body.min_new)
        return await cycles.ask(order, request.state.request_id, wait=body.wait)

    @router.post("/v1/learning/replay")
    async def replay(caller: TenantAdmin, request: Request, body: ReplayRequest | None = None) -> Report:
        """Compare two versions on the stored evidence and the fixed benchmark. Nothing is trained or changed."""
        body = body or ReplayRequest()
        order = Order(caller.tenant, Report(id=ordered_id(), created_at=now(), kind="replay"), version=body.version)
        return await cycles.ask(order, request.state.request_id, wait=body.wait)

    @router.get("/v1/learning/reports")
    async def list_reports(paging: Paged, caller: TenantAdmin) -> ReportPage:
        """Every report, newest first."""
        found = await cycles.stores.reports.page(caller.tenant, paging.after, paging.wanted)
        reports, next_cursor = paging.cut(found, lambda report: report.id)
        return ReportPage(reports=reports, next_cursor=next_cursor)

    @router.get("/v1/learning/reports/{report_id}")
    async def show_report(report_id: Id, caller: TenantAdmin) -> Report:
        """One report, finished or not."""
        return await cycles.report_of(caller.tenant, report_id)

    @router.get("/v1/learning/versions")
    async def list_versions(caller: TenantAdmin) -> VersionList:
        """Every version of the ranker and of the router, with its weights."""
        return VersionList(versions=await cycles.versions(caller.tenant))

    @router.post("/v1/learning/rollback")
    async def roll_back(body: RollbackRequest, caller: TenantAdmin) -> Version:
        """Serve any kept version, earlier or later. Answers once it is serving."""
        return await cycles.roll_back(caller.tenant, body.version)

    return router
