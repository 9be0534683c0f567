"""Metrics of model calls."""

from prometheus_client import Counter, Histogram

TOKENS = Counter("stillroom_llm_tokens_total", "Tokens that providers report.", ["model", "direction"])
CALLS = Counter("stillroom_llm_calls_total", "Calls to a chat model, by outcome.", ["model", "outcome"])
SECONDS = Histogram(
    "stillroom_llm_call_seconds",
    "How long a completion took.",
    ["model"],
    buckets=(0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120),
)


def count_tokens(model: str, read: object, written: object) -> None:
    """Compatible servers leave usage out or send nulls, so anything but a count is skipped."""
    for direction, count in (("input", read), ("output", written)):
        if isinstance(count, int) and count > 0:
            TOKENS.labels(model, direction).inc(count)
