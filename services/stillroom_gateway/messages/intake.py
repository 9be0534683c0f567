from dataclasses import dataclass

from stillroom import metrics
from stillroom.bus.publishing import Producer
from stillroom.bus.wire import Envelope
from stillroom.errors import Unavailable
from stillroom.logs import log
from stillroom.model.api import Published, PublishRequest, Receipt
from stillroom.model.owner import Owner
from stillroom.settings import Settings


@dataclass(frozen=True)
class Intake:
    """Accepts messages."""

    producer: Producer
    settings: Settings
    wait_seconds: float

    async def publish(self, owner: Owner, request: PublishRequest, request_id: str) -> Published:
        envelope = Envelope.model_validate(vars(request) | vars(owner) | self.settings.placed(request))
        receipt_id, ids = await self.producer.publish(envelope, request.messages, request.lane, request_id)
        metrics.MESSAGES_ACCEPTED.labels(request.lane).inc(len(ids))
        log.info("accepted", request_id=request_id, messages=len(ids), lane=request.lane)
        receipt = Receipt(status="queued")
        if request.wait:
            try:
                receipt = await self.producer.wait(receipt_id, owner, request.wait, self.wait_seconds)
            except Unavailable as error:  # the messages are on the bus's disk, so this is still an acceptance
                log.warning("stopped waiting", request_id=request_id, error=str(error))
        return Published(receipt_id=receipt_id, message_ids=ids, status=receipt.status, error=receipt.error)
