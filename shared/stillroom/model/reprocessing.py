"""Reading stored messages again: the request, its report, and where a run stands."""

from typing import Self

from pydantic import BaseModel

from stillroom.model.api import Reply, Request
from stillroom.model.fields import Id


class ReprocessRequest(Request):
    user_id: Id | None = None
    """Unset: every user."""
    tenant: Id | None = None
    """An admin of the default tenant may name another. With neither field, theirs is a run over every tenant."""
    dry_run: bool = False
    """Count what would change, and change nothing."""
    drop_llm_facts: bool = False
    """With no LLM set, replace the facts that an LLM made too."""
    restart: bool = False
    """Begin again, where an unfinished run would otherwise go on."""


class Reprocessed(Reply):
    """What a run has done so far. Facts are counted once for each message that states them."""

    finished: bool = False
    total: int = 0
    """The messages that were stored when the run began."""
    messages: int = 0
    users: int = 0
    facts_added: int = 0
    facts_removed: int = 0
    facts_reworded: int = 0
    facts_kept: int = 0
    """Left as they were, because they were edited, reviewed or made by an LLM."""
    episodes_added: int = 0
    episodes_removed: int = 0
    forgettings: int = 0
    """Requests to forget that had not been acted on."""
    failed: int = 0
    """Messages that the LLM could not read. Their facts are left as they were."""

    def plus(self, other: "Reprocessed") -> Self:
        sums = {name: value + getattr(other, name) for name, value in self if name != "finished"}
        return self.model_copy(update=sums)


class Position(BaseModel):
    """How far a run has come. It holds digests and times, and nothing that an erase must remove."""

    owner: str = ""
    owner_done: bool = True
    session: str = ""
    """Sorts as the session's start, and then its key."""
    message: str = ""
    memory: str | None = None
    """Set once the messages are done, while the memories that a caller wrote are indexed."""
    only_rules: bool | None = None
    """Whether all of this owner's facts of format 1 seem to have been made with no LLM."""


class StepResult(BaseModel):
    position: Position
    counts: Reprocessed


class ReprocessRun(BaseModel):
    id: str
    dry_run: bool
    drop_llm_facts: bool
    report: Reprocessed
    position: Position = Position()
    step: str = ""
    """Names the step that is in work, so that a job of an earlier one does nothing."""
    receipt: str = ""
    result: StepResult | None = None
    """What the worker made of the step. It counts once the step's receipt is ready."""
