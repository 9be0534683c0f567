"""Requests and replies of the routes that advise agents."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from stillroom.model.api import Page, Reply, Request
from stillroom.model.fields import Id, Metadata, Time

Action = Literal["answer", "recall", "skill", "tool"]
Outcome = Literal["success", "partial", "failure"]
Task = Annotated[str, StringConstraints(pattern=r"\S", max_length=20_000)]
Words = Annotated[str, StringConstraints(max_length=2000)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]

_SUCCESS: dict[Outcome, float] = {"success": 1.0, "partial": 0.5, "failure": 0.0}


class Capability(Request):
    name: Id
    description: Words


class Capabilities(Request):
    skills: list[Capability] = Field([], max_length=200)
    tools: list[Capability] = Field([], max_length=200)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for field, declared in (("skills", self.skills), ("tools", self.tools)):
            if len({each.name for each in declared}) < len(declared):
                raise ValueError(f"two {field} have the same name; give each its own")
        return self

    @property
    def declares(self) -> bool:
        """Whether either list was sent, even empty."""
        return not self.model_fields_set.isdisjoint(("skills", "tools"))


class RouteRequest(Capabilities):
    """With neither `skills` nor `tools`, those of `PUT /v1/capabilities` are offered."""

    user_id: Id
    task: Task
    agent_id: Id | None = None
    cases: int = Field(3, ge=0, le=20)
    """How many similar past cases to give."""


class Choice(Reply):
    action: Action
    name: str | None = None
    """The skill or tool."""
    confidence: float


class Case(Reply):
    trajectory_id: str
    task: str
    action: Action
    name: str | None = None
    reward: float
    similarity: float


class Advice(Choice):
    reason: str
    alternatives: list[Choice]
    cases: list[Case]
    """This user's most similar trajectories that went well."""
    policy_version: str


class Step(Request):
    """One decision of an agent."""

    action: Action
    name: Id | None = None
    ok: bool | None = None
    """False for a wrong turn. Default: with corrections only the last decision was right, else the outcome tells."""

    @model_validator(mode="after")
    def _named(self) -> Self:
        if (self.name is None) == (self.action in ("skill", "tool")):
            raise ValueError("a skill or a tool needs a name, and answer and recall take none; correct the decision")
        return self


class Event(Request):
    type: Id
    """Any label. `error` and `correction` are counted for the reward."""
    name: Id | None = None
    detail: Words | None = None
    at: Time | None = None


class Reward(Request):
    """Whatever is left out is worked out from the outcome and the events."""

    success: float | None = Field(None, ge=0, le=1)
    latency_ms: float | None = Field(None, ge=0, allow_inf_nan=False)
    errors: Count | None = None
    corrections: Count | None = None
    total: float | None = Field(None, ge=-1, le=1)


class TrajectoryWrite(Capabilities):
    """`skills` and `tools` are what the agent could choose from. Default: those of `PUT /v1/capabilities`."""

    user_id: Id
    task: Task
    decisions: list[Step] = Field(min_length=1, max_length=100)
    outcome: Outcome
    events: list[Event] = Field([], max_length=500)
    reward: Reward = Reward()
    id: Id | None = None
    """Makes a retry safe: the first write wins."""
    session_id: Id | None = None
    agent_id: Id | None = None
    metadata: Metadata = Field({})

    def full_reward(self) -> Reward:
        given, types = self.reward, [event.type for event in self.events]
        success = _SUCCESS[self.outcome] if given.success is None else given.success
        errors = types.count("error") if given.errors is None else given.errors
        corrections = types.count("correction") if given.corrections is None else given.corrections
        cost = 0.1 * min((given.latency_ms or 0) / 60_000, 1) + 0.1 * min(errors, 3) + 0.2 * min(corrections, 2)
        total = round(max(2 * success - 1 - cost, -1), 4) if given.total is None else given.total
        return Reward(success=success, latency_ms=given.latency_ms, errors=errors, corrections=corrections, total=total)

    def lesson(self) -> tuple[Step | None, list[Step]]:
        """The first decision that proved right, if any did, and those before it that proved wrong."""
        reward = self.full_reward()
        if (reward.total or 0) <= 0:
            marked = [step for step in self.decisions if step.ok is False]
            blamed = [step for step in self.decisions[:1] if step.ok is None and reward.success == 0]
            return None, marked or blamed
        unmarked = all(step.ok is None for step in self.decisions)
        for place, step in enumerate(self.decisions):
            if step.ok is not False and not (unmarked and reward.corrections and place + 1 < len(self.decisions)):
                return step, self.decisions[:place]
        return None, self.decisions


class Trajectory(Reply):
    id: str
    user_id: str
    session_id: str | None = None
    agent_id: str | None = None
    created_at: datetime
    task: str
    decisions: list[Step]
    events: list[Event]
    outcome: Outcome
    reward: Reward
    metadata: Metadata = Field({})


class TrajectoryPage(Page):
    trajectories: list[Trajectory]
    """Newest first."""


class Reindexed(Reply):
    trajectories: int
