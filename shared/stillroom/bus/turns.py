"""A short log of what has changed in the sessions that are being read, by which a gateway keeps their last turns.

It holds ids only. Deleting an owner's key retires every copy of their sessions at once.
"""

import uuid
from dataclasses import dataclass
from typing import Self

from stillroom.bus import names
from stillroom.model.owner import Owner
from stillroom.stores.redis import RedisLink, Script

_WATCHED_SECONDS = 3600

_WATCH = Script(f"""
if redis.call('HSETNX', KEYS[1], '@epoch', ARGV[1]) == 1 then redis.call('EXPIRE', KEYS[1], {_WATCHED_SECONDS}) end
redis.call('HSETNX', KEYS[1], ARGV[2], '0')
""")


def token(message_key: str, entry_id: str) -> str:
    """Names one version of one message in the log."""
    return f"{message_key[:12]}@{entry_id}"


@dataclass(frozen=True)
class TurnLog:
    epoch: bytes
    count: int
    """How many changes there have been."""
    last: list[str]
    """The latest of them, oldest first: a message's token, or a word for anything else."""

    @classmethod
    def read(cls, epoch: bytes, value: bytes) -> Self:
        count, *last = value.decode().split()
        return cls(epoch, int(count), last)

    def since(self, earlier: "TurnLog") -> list[str] | None:
        """None if the log does not reach back that far."""
        missed = self.count - earlier.count
        reaches = self.epoch == earlier.epoch and 0 <= missed <= len(self.last)
        return self.last[len(self.last) - missed :] if reaches else None


async def watch(bus: RedisLink, owner: Owner, session_key: str) -> None:
    await bus.run(_WATCH, [names.turns(owner.key)], uuid.uuid4().hex, session_key)
