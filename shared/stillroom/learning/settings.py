"""Settings of traces and the learning cycle."""

from pydantic import Field

from stillroom.settings import CommaList, EnvSettings


class LearningSettings(EnvSettings):
    """Traces and learning."""

    traces: bool = True
    """`off` keeps no traces, and so takes no feedback."""
    trace_ttl_days: float = Field(7, gt=0, le=3650)
    """How long a trace is kept, and can take feedback. Never longer than `STILLROOM_MESSAGE_TTL_DAYS`."""
    evidence_ttl_days: float = Field(365, gt=0, le=3650)
    """How long feedback and trajectories are kept."""

    learn_every_minutes: float | None = Field(None, gt=0)
    """Run a cycle this often for each tenant that has new evidence. Unset: only on request."""
    learn_min_new: int = Field(30, ge=0)
    """The new examples that a promotion needs."""
    learn_min_gain: float = Field(0.02, ge=0, le=1)
    """The least gain on held-out evidence, in nDCG@10 for the ranker and in accuracy for the router."""
    learn_confidence: float = Field(0.999, ge=0.5, le=0.999)
    """The share of bootstrap samples in which the challenger must win."""
    learn_max_error_rise: float = Field(0.02, ge=0, le=1)
    """How much more often the challenger's first choice may be one that was marked useless, or that failed."""
    learn_max_benchmark_loss: float = Field(0.05, ge=0, le=1)
    """How far a challenger may fall on a file of the fixed benchmark, below the active or the first version."""
    learn_max_latency_rise_ms: float = Field(2, ge=0)
    """How much more processor time the challenger may take for one call."""
    learn_max_examples: int = Field(2000, ge=10, le=20_000)
    """The most examples that one cycle reads for a model: the newest, taken from each user in turn."""
    learn_ranker_cases: CommaList = Field([])
    """Files of labelled conversations to add to the ranker's fixed benchmark, separated by commas."""
    learn_router_cases: CommaList = Field([])
    """Files of labelled tasks to add to the router's fixed benchmark, separated by commas."""
