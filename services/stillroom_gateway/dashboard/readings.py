"""What has happened since the last look: in this process by its metrics, and on the bus by its streams."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client.metrics import MetricWrapperBase

from stillroom import metrics
from stillroom.bus import names
from stillroom.stores.redis import RedisLink, Script

_READ_PATHS = ("/v1/context", "/v1/search")
_COUNTED = "stillroom:counted"

# The mark lives on the bus, so that of several gateways only one counts each entry. A full bus refuses the mark,
# and then the entries are counted later.
_ARRIVALS = Script("""
local reply = {}
for i = 2, #KEYS do
  local info, added = redis.pcall('XINFO', 'STREAM', KEYS[i]), 0
  for at = 1, #info, 2 do
    if info[at] == 'entries-added' then added = info[at + 1] end
  end
  local counted = tonumber(redis.call('HGET', KEYS[1], KEYS[i]) or 0)
  local moved = added ~= counted and type(redis.pcall('HSET', KEYS[1], KEYS[i], added)) == 'number'
  reply[i - 1] = moved and math.max(added - counted, 0) or 0
end
return reply
""")


async def arrivals(bus: RedisLink) -> Counter[str]:
    """New messages by lane, those of producers that write straight to the stream included."""
    counts = await bus.run(_ARRIVALS, [_COUNTED, *(names.stream("messages", lane) for lane in names.LANES)])
    return Counter(dict(zip(names.LANES, counts, strict=True)))


def process_totals() -> Counter[str]:
    """Since this process began. `within:S` counts the reads that took at most S seconds."""
    totals: Counter[str] = Counter()
    for labels, value in _samples(metrics.READS, "_total"):
        totals[labels["route"]] += value
    for labels, value in _samples(metrics.HTTP_SECONDS, "_bucket"):
        if labels["path"] in _READ_PATHS:
            totals[f"within:{float(labels['le'])}"] += value
    totals["tokens_saved"] = sum(value for _, value in _samples(metrics.TOKENS_SAVED, "_total"))
    totals["tokens_sent"] = sum(value for _, value in _samples(metrics.CONTEXT_TOKENS, "_sum"))
    return totals


def _samples(metric: MetricWrapperBase, ending: str) -> Iterator[tuple[dict[str, str], int]]:
    for family in metric.collect():
        yield from ((sample.labels, int(sample.value)) for sample in family.samples if sample.name.endswith(ending))
