from stillroom.bus.wire import Job
from stillroom.model.api import Opened, OpenRequest, Session
from stillroom.model.fields import now
from stillroom.model.owner import Owner
from stillroom.stores.warm import OPEN
from stillroom_gateway.parts import Parts
from stillroom_gateway.reads.attempts import Attempts
from stillroom_gateway.waiting import being_erased, erased_since

_LONGEST_WAIT = 30.0


async def open_session(parts: Parts, owner: Owner, request: OpenRequest, request_id: str) -> Opened:
    moment, session_id = now(), request.session_id
    session = Session(session_id=session_id, title=request.title, created_at=moment, updated_at=moment)
    await parts.record.sessions.save(owner, [session])
    if await erased_since(parts, owner, session_id, moment):
        await parts.record.prune(owner, owner.session_key(session_id))
        raise being_erased()
    job = Job(owner, request_id=request_id, session_id=session_id, action=OPEN)
    receipt_id = await parts.publisher.submit("warm", [job], receipt=request.wait)
    attempts = Attempts(parts.health)
    if request.wait:
        receipt = await parts.publisher.wait(receipt_id, owner, "ready", min(parts.own.wait_seconds, _LONGEST_WAIT))
        if receipt.status != "ready":
            attempts.degraded.add("warmup")
    required = (await parts.publisher.glance(owner)).required
    copy = await attempts.at("cache", lambda: parts.copies.current(owner, required))
    return Opened(warmed=len(copy.corpus) if copy else 0, degraded=sorted(attempts.degraded))
