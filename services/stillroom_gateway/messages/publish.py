from stillroom import metrics
from stillroom.bus.wire import Envelope
from stillroom.errors import Unavailable
from stillroom.logs import log
from stillroom.model.api import Published, PublishRequest, Receipt
from stillroom.model.owner import Owner
from stillroom_gateway.parts import Parts
from stillroom_gateway.visibility import visibility_of


async def publish(parts: Parts, owner: Owner, request: PublishRequest, request_id: str) -> Published:
    envelope = Envelope(
        tenant=owner.tenant,
        user_id=owner.user_id,
        session_id=request.session_id,
        agent_id=request.agent_id,
        project=request.project,
        visibility=visibility_of(request.visibility, request.agent_id, parts.settings),
        title=request.title,
    )
    receipt_id, ids = await parts.publisher.publish(envelope, request.messages, request.lane, request_id)
    metrics.MESSAGES_ACCEPTED.labels(request.lane).inc(len(ids))
    log.info("accepted", request_id=request_id, messages=len(ids), lane=request.lane)
    receipt = Receipt(status="queued")
    if request.wait:
        try:
            receipt = await parts.publisher.wait(receipt_id, owner, request.wait, parts.own.wait_seconds)
        except Unavailable as error:  # the messages are on the bus's disk, so this is still an acceptance
            log.warning("stopped waiting", request_id=request_id, error=str(error))
    return Published(receipt_id=receipt_id, message_ids=ids, status=receipt.status, error=receipt.error)
