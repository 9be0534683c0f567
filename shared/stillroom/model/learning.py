"""Requests and replies of the routes for traces, feedback and the learning cycle."""

import os
import re
import time
from datetime import datetime
from typing import Literal, get_args

from pydantic import Field

from stillroom.model.api import Page, Reply, Request, Route
from stillroom.model.fields import Id

Model = Literal["ranker", "router"]
MODELS: tuple[Model, ...] = get_args(Model)

_TRACE_ID = re.compile(r"[0-9a-f]{32}")


def ordered_id(at: float | None = None, tail: str | None = None) -> str:
    """32 hex digits that sort by time. By default it is for now, and ends at random."""
    return f"{int((time.time() if at is None else at) * 1e6):014x}{(tail or os.urandom(9).hex())[:18]}"


def new_trace_id() -> str:
    """It starts with the time, so that any gateway can tell a trace that is still on its way from an unknown one."""
    return ordered_id()


def trace_time(trace_id: str) -> float | None:
    """When a trace's id was made, in epoch seconds."""
    return int(trace_id[:14], 16) / 1e6 if _TRACE_ID.fullmatch(trace_id) else None


class Feedback(Reply):
    useful: list[str] = Field([])
    useless: list[str] = Field([])
    reward: float | None = None


class FeedbackAccepted(Reply):
    trace_id: str
    ignored: list[str] = Field([])
    """Ids that were neither returned nor candidates in that call."""


class Candidate(Reply):
    id: str
    score: float
    features: dict[str, float]
    """Those that are 0 are left out."""


class Trace(Reply):
    trace_id: str
    call: Literal["context", "search"]
    user_id: str
    session_id: str | None = None
    agent_id: str | None = None
    created_at: datetime
    expires_at: datetime
    query: str | None = None
    """Its first 1,000 characters. Null if it held a secret, or once anything of the user's has been erased."""
    route: Route
    reason: str
    policy_version: str
    returned: list[str]
    """Memory ids, in the order of the reply."""
    milliseconds: dict[str, float]
    feedback: Feedback | None = None
    candidates: list[Candidate] | None = None
    """Best first. Given when one trace is read."""


class TracePage(Page):
    traces: list[Trace]


class Version(Reply):
    version: str
    """`ranker-0` and `router-0` are what a tenant starts with."""
    model: Model
    active: bool = False
    parent: str | None = None
    created_at: datetime | None = None
    report_id: str | None = None
    examples: int = 0
    weights: dict[str, float]


class VersionList(Reply):
    versions: list[Version]
    """Newest first."""


class RunRequest(Request):
    dry_run: bool = False
    """Train, replay and report, but promote nothing."""
    min_new: int | None = Field(None, ge=0, le=1_000_000)
    """The new examples that a promotion needs. Default: `STILLROOM_LEARN_MIN_NEW`."""
    wait: bool = True
    """Answer once the report is written and a promoted version is serving, or after four minutes."""


class ReplayRequest(Request):
    version: Id | None = None
    """The version to compare with the active one. Default: the active versions, with those a tenant starts with."""
    wait: bool = True


class RollbackRequest(Request):
    version: Id


class Evidence(Reply):
    new_examples: int
    """Feedback or trajectories that no promotion has used."""
    replayed: int = 0
    """Those that say what would have been right."""
    users: int = 0
    users_set_aside: int = 0
    """Users whose feedback is the reverse of the ranking, unlike the others'."""
    split: Literal["user", "time", "none"] = "none"


class Scores(Reply):
    version: str
    quality: float
    """On held-out evidence: nDCG@10 for the ranker, accuracy for the router."""
    errors: float
    """How often the first choice is one that was marked useless, or that failed."""
    benchmark: float
    """Recall@3 or accuracy on the fixed benchmark."""
    latency_ms: float
    """Processor time to score one call."""


class Differences(Reply):
    """The challenger's figures less the baseline's."""

    quality: float
    quality_low: float
    """The lower bound of the gain, by a paired bootstrap."""
    errors: float
    benchmark: float
    latency_ms: float
    weights: dict[str, float] = Field({})
    """The largest changes."""


class Check(Reply):
    name: str
    passed: bool
    reason: str


class Decision(Reply):
    promoted: bool
    reasons: list[str]
    checks: list[Check] = Field([])


class Report(Reply):
    """Each section is by model. A model that had nothing to train on has only `evidence` and `decision`."""

    id: str
    kind: Literal["run", "replay"] = "run"
    status: Literal["queued", "running", "done", "failed"] = "queued"
    dry_run: bool = False
    scheduled: bool = False
    created_at: datetime
    finished_at: datetime | None = None
    promoted: bool = False
    summary: str = "Waiting for a learning worker."
    evidence: dict[Model, Evidence] = Field({})
    baseline: dict[Model, Scores] = Field({})
    challenger: dict[Model, Scores] = Field({})
    differences: dict[Model, Differences] = Field({})
    decision: dict[Model, Decision] = Field({})


class ReportPage(Reply):
    reports: list[Report]
    """Newest first."""
    next_cursor: str | None = None


class LearningStatus(Reply):
    active: dict[Model, str]
    new_examples: dict[Model, int]
    min_new: int
    workers: int
    last_report: Report | None = None
