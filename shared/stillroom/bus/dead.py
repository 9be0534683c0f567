"""Dead letters: entries that were given up on, kept whole with their reason."""

from stillroom.bus import names, streams
from stillroom.bus.wire import Entry, time_of
from stillroom.model.admin import DeadLetter
from stillroom.model.fields import MAX_ID_CHARACTERS
from stillroom.stores.redis import RedisLink, Script, pairs

_NOTES = 8  # the four names and values that burying puts before the entry's own fields

_RETRY = Script(f"""
local letter = redis.call('XRANGE', KEYS[1], ARGV[1], ARGV[1])[1]
if not letter then return 0 end
local fields = letter[2]
redis.call('XDEL', KEYS[1], ARGV[1])
redis.call('XADD', fields[2], '*', 'first_entry', ARGV[2], unpack(fields, {_NOTES + 1}))
redis.call('HDEL', KEYS[2] .. ':failed', ARGV[3])
return 1
""")


def original(letter: Entry) -> Entry:
    """The entry as it was on its own stream."""
    fields = dict(list(letter.fields.items())[_NOTES // 2 :])
    return Entry(letter.get("!stream"), letter.get("!entry"), fields)


def _shown(letter: Entry, *, whole: bool = False) -> DeadLetter:
    fields = {
        name.decode(errors="backslashreplace"): value.decode(errors="backslashreplace")
        for name, value in original(letter).fields.items()
        if whole
    }
    return DeadLetter(
        id=letter.id,
        stream=letter.get("!stream"),
        reason=letter.get("!reason"),
        attempts=int(letter.get("!attempts") or 0),
        failed_at=time_of(letter.id),
        tenant=letter.owner.tenant,
        user_id=letter.owner.user_id or None,
        session_id=letter.get("session_id")[:MAX_ID_CHARACTERS] or None,
        message_id=original(letter).message_id[:MAX_ID_CHARACTERS] if letter.get("session_id") else None,
        fields=fields if whole else None,
    )


class DeadLetters:
    """One tenant's dead letters, or one user's. With None they are every tenant's, those that nobody knows of too."""

    def __init__(self, redis: RedisLink, tenant: str | None, user_id: str | None = None) -> None:
        self._redis, self._tenant, self._user_id = redis, tenant, user_id

    def _ours(self, letter: Entry) -> bool:
        return self._tenant in (None, letter.owner.tenant) and self._user_id in (None, letter.owner.user_id)

    async def page(self, after: str | None, limit: int) -> list[DeadLetter]:
        found: list[DeadLetter] = []
        async for letter in streams.scan(self._redis, names.DEAD, after or "0"):
            if self._ours(letter):
                found.append(_shown(letter))
                if len(found) == limit:
                    break
        return found

    async def _find(self, letter_id: str) -> Entry | None:
        rows = await self._redis.call("XRANGE", names.DEAD, letter_id, letter_id)
        letter = Entry(names.DEAD, letter_id, pairs(rows[0][1])) if rows else None
        return letter if letter and self._ours(letter) else None

    async def read(self, letter_id: str) -> DeadLetter | None:
        letter = await self._find(letter_id)
        return _shown(letter, whole=True) if letter else None

    async def retry(self, letter_id: str) -> DeadLetter | None:
        """Put it back on its stream with fresh attempts. Its receipt no longer says failed."""
        if not (letter := await self._find(letter_id)):
            return None
        keys = [names.DEAD, names.receipt(letter.get("receipt"))]
        await self._redis.run(_RETRY, keys, letter_id, original(letter).first_id, letter.get("mark"))
        return _shown(letter)

    async def discard(self, letter_id: str) -> DeadLetter | None:
        if not (letter := await self._find(letter_id)):
            return None
        await self._redis.call("XDEL", names.DEAD, letter_id)
        return _shown(letter)
