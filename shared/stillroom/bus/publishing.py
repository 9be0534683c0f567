"""Putting messages and jobs on the bus, and following them by receipt."""

import asyncio
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import orjson

from stillroom.bus import names
from stillroom.bus.history import IF_RECOVERED
from stillroom.bus.wire import Entry, Envelope, Job, message_fields
from stillroom.errors import Overloaded
from stillroom.model.api import Receipt
from stillroom.model.fields import Lane, digest, now
from stillroom.model.messages import Message
from stillroom.model.owner import Owner
from stillroom.settings import Settings
from stillroom.stores.redis import RedisLink, Script, pairs

BRANCHES = ("episodes", "facts")
"""A message is ready when both of these have reached the warm set."""

_IDS_A_JOB = 32
_RECEIPT_IN_ID = 28
_LOOKS_A_SECOND = 250
"""At receipts, by all the requests that wait together."""
_UNKNOWN = "Its receipt has expired, or the bus has lost it."

_OPEN_RECEIPT = """
local function open(receipt, total, need, tenant, owner, ttl)
  redis.call('HSET', receipt, 'total', total, 'need', need, 'tenant', tenant, 'owner', owner)
  redis.call('EXPIRE', receipt, ttl)
end
"""

# An id that is still pending is sent on with its first fields, so the first write wins whichever replica is quicker.
_PUBLISH = Script(
    _OPEN_RECEIPT
    + f"""
local stream, pending, at = KEYS[1], KEYS[2], KEYS[2] .. ':at'
local backlog = 0
for i = 4, #KEYS do backlog = backlog + redis.call('XLEN', KEYS[i]) end
if backlog >= tonumber(ARGV[1]) then return false end
local messages = cjson.decode(ARGV[2])
open(KEYS[3], #messages, #messages * {len(BRANCHES)}, ARGV[3], ARGV[4], ARGV[5])
for mark, message in ipairs(messages) do
  local id, time, fields = message[1], message[2], message[3]
  local place, first = redis.call('HGET', at, id), nil
  if place then
    local first_stream, first_id = string.match(place, '(%S+) (%S+)')
    first = redis.call('XRANGE', first_stream, first_id, first_id)[1]
  end
  local ticket = {{'receipt', ARGV[6], 'mark', tostring(mark), 'request_id', ARGV[7]}}
  if first then
    redis.call('XADD', stream, '*', 'first_entry', first[1], 'receipt', ARGV[6], 'mark', mark, 'request_id', ARGV[7],
      unpack(first[2], #ticket + 1))
  else
    for _, field in ipairs(fields) do ticket[#ticket + 1] = field end
    local entry_id = redis.call('XADD', stream, '*', unpack(ticket))
    redis.call('HSET', at, id, stream .. ' ' .. entry_id)
    redis.call('ZADD', pending, time, id)
  end
end
return 1
"""
)

_SUBMIT = Script(
    _OPEN_RECEIPT
    + """
local jobs = cjson.decode(ARGV[1])
if KEYS[2] then open(KEYS[2], 0, #jobs, ARGV[2], ARGV[3], ARGV[4]) end
for _, fields in ipairs(jobs) do redis.call('XADD', KEYS[1], '*', unpack(fields)) end
"""
)

_RECEIPT = Script("""
local state = redis.call('HMGET', KEYS[1], 'tenant', 'owner', 'ready', 'total', 'stored')
state[6] = redis.call('HRANDFIELD', KEYS[1] .. ':failed', 1, 'WITHVALUES')[2] or false
return state
""")

_SESSION_STATE = Script(
    IF_RECOVERED
    + """
local replies = {}
for i = 1, #KEYS, 2 do
  local reply, pending = redis.call('HMGET', KEYS[i], 'epoch', 'required'), KEYS[i + 1]
  for _, id in ipairs(ARGV[1] == '0' and {} or redis.call('ZREVRANGE', pending, 0, ARGV[1] - 1)) do
    local stream, entry_id = string.match(redis.call('HGET', pending .. ':at', id) or '', '(%S+) (%S+)')
    local entry = stream and redis.call('XRANGE', stream, entry_id, entry_id)[1]
    if entry then reply[#reply + 1] = {stream, entry[1], entry[2]} end
  end
  replies[#replies + 1] = reply
end
return replies
"""
)

_OLDEST_PENDING = Script("""
local oldest = {}
for i, key in ipairs(KEYS) do oldest[i] = redis.call('ZRANGE', key, 0, 0, 'WITHSCORES')[2] or false end
return oldest
""")


@dataclass(frozen=True)
class SessionState:
    """All that a read needs from the bus."""

    required: tuple[str, int] | None = None
    """The epoch and the least version that a warm set must have."""
    pending: Sequence[Entry] = ()
    """The session's last messages that are accepted but not recorded."""


def has_fresh_id(entry: Entry) -> bool:
    """Whether publishing made up the message's id, which then cannot be stored already."""
    return b"receipt" in entry.fields and entry.message_id.startswith(entry.get("receipt")[:_RECEIPT_IN_ID])


class Producer:
    def __init__(self, redis: RedisLink, settings: Settings) -> None:
        self._redis, self._settings = redis, settings
        self._waiting = 0

    async def publish(
        self, envelope: Envelope, messages: Sequence[Message], lane: Lane, request_id: str
    ) -> tuple[str, list[str]]:
        """Put messages on the bus, all or none. Returns the receipt's id and the messages' ids."""
        owner = Owner(envelope.tenant, envelope.user_id, envelope.space)
        receipt_id, moment = uuid.uuid4().hex, now()
        common = envelope.model_dump(exclude_none=True) | {"created_at": moment.isoformat()}
        ids = [message.id or f"{receipt_id[:_RECEIPT_IN_ID]}{at:04x}" for at, message in enumerate(messages)]
        entries = [
            (
                message_id,
                repr((message.created_at or moment).timestamp() + at / 1e6),  # equal times keep their order
                list(chain.from_iterable((common | message_fields(message) | {"id": message_id}).items())),
            )
            for at, (message_id, message) in enumerate(zip(ids, messages, strict=True))
        ]
        keys = [names.stream("messages", lane), names.pending(owner.session_key(envelope.session_id))]
        keys += [names.receipt(receipt_id), *(names.stream(stage, lane) for stage in ("messages", "extract", "embed"))]
        limit, ticket = self._settings.max_backlog, (*self._ownership(owner), receipt_id, request_id)
        replicas = self._settings.bus_replicas
        if not await self._redis.run_replicated(replicas, _PUBLISH, keys, limit, orjson.dumps(entries), *ticket):
            cause = f"The {lane} lane has reached the backlog limit of {limit} entries."
            raise Overloaded(cause, "Nothing was stored. Send it again shortly, or add workers.", retry_after=2)
        return receipt_id, ids

    async def submit(self, stage: names.Stage, jobs: Sequence[Job], *, receipt: bool = True) -> str:
        """Put one owner's jobs on the bus, under one new receipt."""
        receipt_id = uuid.uuid4().hex if receipt else ""
        fields = [replace(job, receipt=receipt_id, mark=str(mark)).fields() for mark, job in enumerate(jobs)]
        keys = [names.stream(stage, jobs[0].lane), *([names.receipt(receipt_id)] if receipt else [])]
        await self._redis.run(_SUBMIT, keys, orjson.dumps(fields), *self._ownership(jobs[0].owner))
        return receipt_id

    async def index(self, job: Job, memory_ids: Sequence[str], *, receipt: bool = True) -> str:
        """Ask for Qdrant and the warm set to be made equal to MongoDB for these memories."""
        starts = range(0, max(len(memory_ids), 1), _IDS_A_JOB)
        return await self.submit("embed", [job.about(memory_ids[i : i + _IDS_A_JOB]) for i in starts], receipt=receipt)

    def _ownership(self, owner: Owner) -> tuple[str, str, int]:
        return digest("tenant", owner.tenant), owner.person.key, self._settings.receipt_ttl_seconds

    async def receipt(self, receipt_id: str, tenant: str, user_id: str | None = None) -> Receipt | None:
        """None if it is unknown, expired or someone else's."""
        tenant_key, owner_key, ready, total, stored, error = await self._redis.run(
            _RECEIPT, [names.receipt(receipt_id)]
        )
        if tenant_key != digest("tenant", tenant).encode():
            return None
        if user_id is not None and owner_key != Owner(tenant, user_id).key.encode():
            return None
        if ready:
            return Receipt(status="ready")
        if error:
            return Receipt(status="failed", error=error.decode())
        return Receipt(status="stored" if int(stored or 0) >= int(total) else "queued")

    async def wait(self, receipt_id: str, owner: Owner, until: str, seconds: float) -> Receipt:
        """The receipt once it has reached `until` or failed, or as it stands when time runs out."""
        started = time.monotonic()
        self._waiting += 1
        try:
            while True:
                waited = time.monotonic() - started
                await asyncio.sleep(max(min(0.004 + waited / 20, 0.1), self._waiting / _LOOKS_A_SECOND))
                receipt = await self.receipt(receipt_id, owner.tenant) or Receipt(status="failed", error=_UNKNOWN)
                if receipt.status in (until, "ready", "failed") or waited > seconds:
                    return receipt
        finally:
            self._waiting -= 1

    async def session_state(self, owner: Owner, session_id: str | None = None, limit: int = 0) -> SessionState:
        return (await self.session_states([owner], session_id, limit))[0]

    async def session_states(self, owners: Sequence[Owner], session_id: str | None, limit: int) -> list[SessionState]:
        pairs_of_keys = ((names.version(o.key), names.pending(o.session_key(session_id or ""))) for o in owners)
        replies = await self._redis.run(_SESSION_STATE, [*chain(*pairs_of_keys)], limit if session_id else 0)
        return [
            SessionState(
                (epoch.decode(), int(required)) if epoch else None,
                [Entry(stream.decode(), entry_id.decode(), pairs(fields)) for stream, entry_id, fields in pending],
            )
            for epoch, required, *pending in replies
        ]

    async def ping(self) -> None:
        """Call it before a change that could not be made searchable while the bus is down."""
        await self._redis.ping()

    async def oldest_pending(self, session_keys: Sequence[str]) -> list[float | None]:
        """For each session, the time of its oldest message that is accepted but not recorded."""
        times = await self._redis.run(_OLDEST_PENDING, [names.pending(key) for key in session_keys])
        return [float(moment) if moment else None for moment in times]
