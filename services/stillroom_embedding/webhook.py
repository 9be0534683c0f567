"""Sends the change feed's events to the operator's webhook, signed as the Standard Webhooks specification asks."""

import asyncio
import base64
import binascii
import hmac
import time
from contextlib import suppress
from datetime import timedelta

import httpx

from stillroom import metrics
from stillroom.errors import SetupError
from stillroom.logs import log
from stillroom.model.fields import digest, now, to_json
from stillroom.settings import Settings
from stillroom.stores.changes import ChangeLog, change_of
from stillroom.stores.mongo import Document

_BATCHES_AT_ONCE, _EVENTS_AT_ONCE = 8, 4
_ANSWER_SECONDS, _TURN_SECONDS, _IDLE_SECONDS = 10, 5, 0.25
_LEASE = timedelta(seconds=_TURN_SECONDS + _ANSWER_SECONDS + 5)
_LONGEST_PAUSE = 600
_SHORTEST_SECRET = 16


def _key_in(secret: str | None) -> bytes:
    with suppress(binascii.Error, ValueError):
        key = base64.b64decode((secret or "").strip().removeprefix("whsec_") + "==")
        if len(key) >= _SHORTEST_SECRET:
            return key
    raise SetupError(
        "STILLROOM_WEBHOOK_URL is set, but STILLROOM_WEBHOOK_SECRET is missing, too short or not base64. "
        'Make one with: echo "whsec_$(openssl rand -base64 32)"'
    )


class Webhook:
    """An event is tried until the receiver takes it. One that fails waits for its next try, and the others go on."""

    def __init__(self, changes: ChangeLog, settings: Settings) -> None:
        self._changes, self._url, self._key = changes, str(settings.webhook_url), _key_in(settings.webhook_secret)
        self._http = httpx.AsyncClient()
        self._sending: set[asyncio.Task[None]] = set()

    async def send_due(self) -> None:
        for task in [task for task in self._sending if task.done()]:
            self._sending.remove(task)
            task.result()
        room = _BATCHES_AT_ONCE - len(self._sending)
        batches = await self._changes.claim_due(now() + _LEASE, room) if room else []
        self._sending.update(asyncio.create_task(self._send_batch(batch)) for batch in batches)
        if self._sending:
            await asyncio.wait(self._sending, timeout=_IDLE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        else:
            await asyncio.sleep(_IDLE_SECONDS)

    async def _send_batch(self, batch: Document) -> None:
        waiting, failed, deadline = batch.get("waiting", []), list[int](), time.monotonic() + _TURN_SECONDS
        while waiting and time.monotonic() < deadline:
            # It is read again for each few, so that what an erase has taken out meanwhile is not sent.
            events = {event["place"]: event for event in (await self._changes.batch(batch["_id"]) or batch)["events"]}
            waiting = [place for place in waiting if place in events]
            some, waiting = waiting[:_EVENTS_AT_ONCE], waiting[_EVENTS_AT_ONCE:]
            taken = await asyncio.gather(*(self._send(batch, events[place]) for place in some))
            failed += [place for place, is_taken in zip(some, taken, strict=True) if not is_taken]
            if not any(taken):
                break
        tries = batch.get("tries", 0) + bool(failed)
        pause = timedelta(seconds=min(2 ** min(tries - 1, 10), _LONGEST_PAUSE) * bool(failed))
        await self._changes.note_sent(batch["_id"], [*waiting, *failed], now() + pause, tries)

    async def _send(self, batch: Document, event: Document) -> bool:
        change = change_of(batch, event).model_dump(mode="json")
        kind = "erased" if change["type"] == "erased" else f"memory.{change['type']}"
        body = to_json({"type": kind, "timestamp": change["at"], "data": change | {"tenant": batch["tenant"]}})
        message_id, moment = f"msg_{digest(batch['_id'], change['at'], event['place'])}", str(int(time.time()))
        signature = base64.b64encode(hmac.digest(self._key, f"{message_id}.{moment}.".encode() + body, "sha256"))
        headers = {"webhook-id": message_id, "webhook-timestamp": moment, "content-type": "application/json"}
        headers["webhook-signature"] = f"v1,{signature.decode()}"
        try:
            async with (
                asyncio.timeout(_ANSWER_SECONDS),
                self._http.stream("POST", self._url, content=body, headers=headers, timeout=None) as answer,
            ):
                fault = None if answer.is_success else f"status {answer.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            fault = type(error).__name__
        metrics.WEBHOOKS.labels("failed" if fault else "sent").inc()
        if fault:
            log.warning("webhook failed", cause=fault, tries=batch.get("tries", 0) + 1)
        return fault is None
