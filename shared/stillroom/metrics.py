"""Prometheus metrics that several services share. No label grows with users."""

from prometheus_client import Counter, Gauge, Histogram

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)

HTTP_REQUESTS = Counter("stillroom_http_requests", "Requests answered.", ["method", "path", "status"])
HTTP_SECONDS = Histogram("stillroom_http_seconds", "Time to answer a request.", ["method", "path"], buckets=SECONDS)
SHED = Counter("stillroom_shed", "Requests answered with 429 because the gateway was full.", ["of"])
MESSAGES_ACCEPTED = Counter("stillroom_messages_accepted", "Messages that the gateway put on the bus.", ["lane"])
READS = Counter("stillroom_reads", "Context and search calls, by the route taken.", ["call", "route"])
DEGRADED_READS = Counter("stillroom_degraded_reads", "Reads answered without a part.", ["part"])
VECTOR_CALLS = Counter("stillroom_vector_calls", "Calls to Qdrant made for reads.")
CONTEXT_TOKENS = Histogram(
    "stillroom_context_tokens", "Tokens in a context.", buckets=(50, 100, 250, 500, 1000, 1500, 2500, 5000, 10000)
)
TOKENS_SAVED = Counter(
    "stillroom_tokens_saved", "Tokens of remembered text (at four characters each) that contexts left out."
)
WARM_BYTES = Gauge("stillroom_warm_bytes", "Estimated size of the gateway's copies of warm sets.")
WARM_UPDATES = Counter("stillroom_warm_updates", "Warm sets built or changed.", ["how"])

ENTRIES = Counter("stillroom_entries", "Stream entries handled: done, retried, put_off or dead.", ["step", "outcome"])
BATCH_SECONDS = Histogram("stillroom_batch_seconds", "Time to handle a batch of entries.", ["step"], buckets=SECONDS)
RECLAIMED = Counter("stillroom_reclaimed", "Entries taken up again after a failure or a silent worker.", ["step"])
OUTAGE_WAITS = Counter("stillroom_outage_waits", "Times that a worker waited for a store or provider.", ["part"])
BACKLOG = Gauge("stillroom_backlog", "Entries waiting or in work.", ["stream"])
BACKLOG_AGE = Gauge("stillroom_backlog_age_seconds", "Age of the oldest entry.", ["stream"])
DEAD_LETTERS = Gauge("stillroom_dead_letters", "Entries that were given up on.")
PART_UP = Gauge("stillroom_part_up", "1 if the gateway reaches a store, or a worker's replica count.", ["part"])

MESSAGES_RECORDED = Counter("stillroom_messages_recorded", "Messages stored for the first time.")
EPISODES_KEPT = Counter("stillroom_episodes_kept", "Episodes made.")
FACTS_KEPT = Counter("stillroom_facts_kept", "Claims that passed the quality gate.", ["type"])
FACTS_DROPPED = Counter("stillroom_facts_dropped", "Claims that were refused.", ["reason"])
MEMORIES_INDEXED = Counter("stillroom_memories_indexed", "Points written to or removed from Qdrant.", ["change"])
REPAIR_DUE = Gauge("stillroom_repair_due", "1 from a restart or failover of the bus until the repair sweep has run.")
REPAIRED = Counter("stillroom_repaired", "Memories that a repair found missing or outdated in Qdrant.")

WEBHOOKS = Counter("stillroom_webhooks", "Tries to send an event to the webhook: sent or failed.", ["outcome"])

TRACES = Counter("stillroom_traces", "Traces written, or dropped because the buffer was full.", ["outcome"])
EVIDENCE = Counter("stillroom_evidence", "Feedback and trajectories accepted.", ["model"])
LEARNING_DECISIONS = Counter("stillroom_learning_decisions", "Challengers promoted or declined.", ["model", "outcome"])
