from dataclasses import dataclass

from stillroom.bus.publishing import Producer
from stillroom.bus.wire import Job
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.purge import Purge
from stillroom.erasure.tombstones import Scope
from stillroom.model.api import Opened, OpenRequest, Session
from stillroom.model.fields import now
from stillroom.model.owner import Owner
from stillroom.stores.sessions import Sessions
from stillroom.stores.warm import OPEN
from stillroom_gateway.health import Health
from stillroom_gateway.reads.attempts import Attempts
from stillroom_gateway.reads.copies import Copies

_LONGEST_WAIT = 30.0


@dataclass(frozen=True)
class SessionOpener:
    sessions: Sessions
    guard: EraseGuard
    purge: Purge
    producer: Producer
    copies: Copies
    health: Health
    wait_seconds: float

    async def open(self, owner: Owner, request: OpenRequest, request_id: str) -> Opened:
        moment, session_id = now(), request.session_id
        session = Session(session_id=session_id, title=request.title, created_at=moment, updated_at=moment)
        session_key = owner.session_key(session_id)
        async with self.guard.request(Scope.of(owner, session_id), lambda: self.purge.if_empty(owner, session_key)):
            await self.sessions.save(owner, [session])
        job = Job(owner, request_id=request_id, session_id=session_id, action=OPEN)
        receipt_id = await self.producer.submit("warm", [job], receipt=request.wait)
        attempts = Attempts(self.health)
        if request.wait:
            receipt = await self.producer.wait(receipt_id, owner, "ready", min(self.wait_seconds, _LONGEST_WAIT))
            if receipt.status != "ready":
                attempts.degraded.add("warmup")
        required = (await self.producer.session_state(owner)).required
        copy = await attempts.at("cache", lambda: self.copies.current(owner, required))
        return Opened(warmed=len(copy.corpus) if copy else 0, degraded=sorted(attempts.degraded))
