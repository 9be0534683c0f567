"""What handling a batch leads to, applied to the bus in one atomic step."""

from collections.abc import Sequence

import orjson

from stillroom.bus import names
from stillroom.bus.wire import Entry, Job
from stillroom.errors import StillroomError
from stillroom.model.owner import Owner
from stillroom.stores.redis import RedisLink, Script

VERSION_TTL_SECONDS = 86_400
_LOG_LENGTH = 5000

# A script rather than MULTI, for two reasons. A dead letter is written only if its entry still exists, so nothing that
# an erase removed comes back. And a full Redis lets a script go on once it has deleted, so workers can still drain it.
_APPLY = Script(f"""
local ttl = ARGV[2]
local ops = {{}}
function ops.finish(stream, id)
  redis.call('XDEL', stream, id)
  redis.call('XACK', stream, '{names.GROUP}', id)
end
function ops.fail(receipt, mark, reason)
  if redis.call('EXISTS', receipt) == 0 then return end
  redis.call('HSET', receipt .. ':failed', mark, reason)
  redis.call('EXPIRE', receipt .. ':failed', ttl)
  redis.call('EXPIRE', receipt, ttl)
end
function ops.bury(stream, id, reason, attempts, receipt, mark)
  local entry = redis.call('XRANGE', stream, id, id)[1]
  ops.finish(stream, id)
  if not entry then return end
  local fields = entry[2]
  while #fields > 2000 do table.remove(fields) end
  redis.call('XADD', '{names.DEAD}', '*', '!stream', stream, '!entry', id, '!reason', reason, '!attempts', attempts,
    unpack(fields))
  ops.fail(receipt, mark, reason)
end
function ops.move(stream, id, target, ...)
  if redis.call('XRANGE', stream, id, id)[1] then
    ops.finish(stream, id)
    redis.call('XADD', target, '*', ...)
  end
end
function ops.mark(receipt, counter, mark)
  local state = redis.call('HMGET', receipt, 'need', 'ready', 'tenant', 'owner')
  if not state[1] or state[2] or redis.call('HSETNX', receipt, counter .. ':' .. mark, 1) == 0 then return end
  if redis.call('HINCRBY', receipt, counter, 1) >= tonumber(state[1]) and counter == 'done' then
    redis.call('DEL', receipt, receipt .. ':failed')
    redis.call('HSET', receipt, 'need', state[1], 'ready', 1, 'tenant', state[3], 'owner', state[4])
  end
  redis.call('EXPIRE', receipt, ttl)
end
function ops.changed(key, ids, receipt, mark, stream, ...)
  if redis.call('EXISTS', key) == 0 then return ops.mark(receipt, 'done', mark) end
  redis.call('XADD', stream, '*', ...)
  local log, head = key .. ':log', redis.call('HINCRBY', key, 'head', 1)
  for id in string.gmatch(ids, '%S+') do redis.call('ZADD', log, head, id) end
  local over = redis.call('ZCARD', log) - {_LOG_LENGTH}
  if over > 0 then
    redis.call('HSET', key, 'floor', redis.call('ZRANGE', log, over - 1, over - 1, 'WITHSCORES')[2])
    redis.call('ZREMRANGEBYRANK', log, 0, over - 1)
  end
  redis.call('EXPIRE', key, {VERSION_TTL_SECONDS})
  redis.call('EXPIRE', log, {VERSION_TTL_SECONDS})
end
function ops.require(key, epoch, version)
  local state = redis.call('HMGET', key, 'epoch', 'required')
  if state[1] == epoch and tonumber(state[2]) < tonumber(version) then redis.call('HSET', key, 'required', version) end
end
for _, op in ipairs(cjson.decode(ARGV[1])) do
  if ops[op[1]] then ops[op[1]](unpack(op, 2)) else redis.call(unpack(op)) end
end
""")


class NotYet(StillroomError):
    """The entry must wait for other work. It is put back for a moment, and uses up no attempt."""


class Outcome:
    def __init__(self) -> None:
        self.failed: dict[str, Exception] = {}
        """Entries, by id, that are not done."""
        self._removals: list[Sequence[str]] = []
        self._effects: list[Sequence[str]] = []

    def then(self, stage: names.Stage, job: Job) -> None:
        self._effects.append(("XADD", names.stream(stage, job.lane), "*", *job.fields()))

    def index(self, job: Job, memory_ids: Sequence[str]) -> None:
        """Send memories on to be embedded. With none, this branch of the receipt is done."""
        if memory_ids:
            self.then("embed", job.about(memory_ids))
        else:
            self.done(job)

    def stored(self, job: Job) -> None:
        if job.receipt:
            self._effects.append(("mark", names.receipt(job.receipt), "stored", job.mark))

    def done(self, job: Job) -> None:
        if job.receipt:
            self._effects.append(("mark", names.receipt(job.receipt), "done", job.mark))

    def changed(self, job: Job) -> None:
        """The job's points changed in Qdrant. If the owner may have a warm set, log that and send the job on."""
        logged = (names.version(job.owner.key), " ".join(job.memory_ids))
        onward = (names.stream("warm", job.lane), *job.about(()).fields())
        self._effects.append(("changed", *logged, names.receipt(job.receipt), job.mark, *onward))

    def require(self, owner: Owner, epoch: str, version: int) -> None:
        """From now on, no read may use a warm set older than this."""
        self._effects.append(("require", names.version(owner.key), epoch, str(version)))

    def finish(self, entry: Entry) -> None:
        self._removals.append(("finish", entry.stream, entry.id))
        self._no_longer_pending(entry)

    def move(self, entry: Entry, stage: names.Stage, job: Job) -> None:
        """Queue `job` in the entry's place, unless an erase has removed the entry meanwhile."""
        self._removals.append(("move", entry.stream, entry.id, names.stream(stage, job.lane), *job.fields()))

    def abandon(self, entry: Entry, reason: str) -> None:
        """Say on the entry's receipt that it will never be done."""
        self._effects.append(("fail", names.receipt(entry.get("receipt")), entry.get("mark"), reason))

    def bury(self, entry: Entry, reason: str) -> None:
        receipt = names.receipt(entry.get("receipt"))
        self._removals.append(("bury", entry.stream, entry.id, reason, str(entry.attempt), receipt, entry.get("mark")))
        self._no_longer_pending(entry)

    def _no_longer_pending(self, entry: Entry) -> None:
        if entry.stream.startswith(names.stream("messages")) and b"receipt" in entry.fields:
            pending = names.pending(entry.owner.session_key(entry.get("session_id")))
            self._effects += [("ZREM", pending, entry.message_id), ("HDEL", f"{pending}:at", entry.message_id)]

    async def apply(self, redis: RedisLink, receipt_ttl: int) -> None:
        if self._removals or self._effects:
            await redis.run(_APPLY, (), orjson.dumps([*self._removals, *self._effects]), receipt_ttl)
