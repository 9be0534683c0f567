"""The calls for traces, routing and the learning cycle."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from stillroom.client.calls import Listing, Plan, ask, pages, segment
from stillroom.client.methods import call, listing
from stillroom.client.transports import Connection
from stillroom.model.learning import LearningStatus, Report, ReportPage, Trace, TracePage, Version, VersionList
from stillroom.model.routing import (
    Advice,
    Capabilities,
    Capability,
    Event,
    Outcome,
    Reindexed,
    Reward,
    Step,
    Trajectory,
    TrajectoryPage,
)

Declared = Sequence[Capability | Mapping[str, str]]


class LearningCalls(Connection):
    @listing
    def traces(
        self, *, user_id: str | None = None, session_id: str | None = None, page_size: int = 200
    ) -> Listing[Trace]:
        """A user's traces, newest first."""
        params = {"user_id": self._user(user_id), "session_id": session_id}
        return pages(TracePage, lambda page: page.traces, "/v1/traces", params, page_size)

    @call
    def trace(self, trace_id: str) -> Plan[Trace]:
        """One trace, with its candidates and their features."""
        return ask(Trace, "GET", f"/v1/traces/{segment(trace_id)}")

    @call
    def declare(self, *, skills: Declared = (), tools: Declared = ()) -> Plan[Capabilities]:
        """Replace the tenant's skills and tools. Each has a `name` and a `description`."""
        return ask(Capabilities, "PUT", "/v1/capabilities", body={"skills": skills, "tools": tools})

    @call
    def route(
        self,
        task: str,
        *,
        user_id: str | None = None,
        skills: Declared | None = None,
        tools: Declared | None = None,
        agent_id: str | None = None,
        cases: int | None = None,
    ) -> Plan[Advice]:
        """Ask whether to answer, recall memory, load a skill or call a tool. By default among those declared."""
        body = {"user_id": self._user(user_id), "task": task, "skills": skills, "tools": tools}
        return ask(Advice, "POST", "/v1/route", body=body | {"agent_id": agent_id, "cases": cases})

    @call
    def record_trajectory(
        self,
        task: str,
        decisions: Sequence[Step | Mapping[str, Any]],
        outcome: Outcome,
        *,
        user_id: str | None = None,
        events: Sequence[Event | Mapping[str, Any]] = (),
        reward: Reward | Mapping[str, float] | None = None,
        skills: Declared | None = None,
        tools: Declared | None = None,
        session_id: str | None = None,
        agent_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        id: str | None = None,
    ) -> Plan[Trajectory]:
        """Record what an agent did about a task, and how it went."""
        whose = {"user_id": self._user(user_id), "session_id": session_id, "agent_id": agent_id}
        done = {"task": task, "decisions": decisions, "outcome": outcome, "events": events, "reward": reward}
        rest = {"skills": skills, "tools": tools, "metadata": metadata, "id": id or uuid.uuid4().hex}
        return ask(Trajectory, "POST", "/v1/trajectories", body={**whose, **done, **rest})

    @listing
    def trajectories(self, *, user_id: str | None = None, page_size: int = 200) -> Listing[Trajectory]:
        """A user's trajectories, newest first."""
        params = {"user_id": self._user(user_id)}
        return pages(TrajectoryPage, lambda page: page.trajectories, "/v1/trajectories", params, page_size)

    @call
    def reindex_cases(self) -> Plan[Reindexed]:
        """Rebuild the case index from the trajectories."""
        return ask(Reindexed, "POST", "/v1/learning/reindex", slow=True)

    @call
    def learn(self, *, dry_run: bool = False, min_new: int | None = None, wait: bool = True) -> Plan[Report]:
        """Run a learning cycle. After four minutes the report comes back unfinished; see `learning_report`."""
        body = {"dry_run": dry_run, "min_new": min_new, "wait": wait}
        return ask(Report, "POST", "/v1/learning/run", body=body, repeatable=False, slow=True)

    @call
    def replay(self, version: str | None = None) -> Plan[Report]:
        """Compare a version with the active one; by default, the active ones with those a tenant starts with."""
        return ask(Report, "POST", "/v1/learning/replay", body={"version": version}, repeatable=False, slow=True)

    @call
    def learning_status(self) -> Plan[LearningStatus]:
        """The active versions, the new evidence and the last report."""
        return ask(LearningStatus, "GET", "/v1/learning")

    @call
    def learning_report(self, report_id: str) -> Plan[Report]:
        """One report, finished or not."""
        return ask(Report, "GET", f"/v1/learning/reports/{segment(report_id)}")

    @listing
    def learning_reports(self, *, page_size: int = 200) -> Listing[Report]:
        """Every report, newest first."""
        return pages(ReportPage, lambda page: page.reports, "/v1/learning/reports", {}, page_size)

    @listing
    def versions(self) -> Listing[Version]:
        """Every version of the ranker and of the router."""

        def page(_cursor: str | None) -> Plan[tuple[list[Version], None]]:
            return (yield from ask(VersionList, "GET", "/v1/learning/versions")).versions, None

        return Listing(page)

    @call
    def rollback(self, version: str) -> Plan[Version]:
        """Serve a kept version, such as `ranker-0`. Returns once it is serving."""
        return ask(Version, "POST", "/v1/learning/rollback", body={"version": version})
