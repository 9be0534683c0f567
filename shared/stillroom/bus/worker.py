"""Runs a worker's steps as FastStream subscribers, and keeps them running."""

import asyncio
import gc
import os
import signal
import socket
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from faststream import AckPolicy
from faststream.message import StreamMessage
from faststream.redis import RedisBroker, StreamSub
from redis.asyncio.retry import Retry
from redis.backoff import ConstantBackoff
from redis.exceptions import RedisError

from stillroom.bus import names, streams
from stillroom.bus.consumer import Consumer, WorkerStep
from stillroom.bus.tasks import Chore, cancel_and_wait, repeat
from stillroom.bus.wire import Entry
from stillroom.errors import SetupError, Unavailable
from stillroom.logs import log
from stillroom.service import Probes
from stillroom.settings import Settings
from stillroom.stores.redis import RedisLink
from stillroom.stores.redis_primary import connecting_to

_POLL_MS = 2000  # under redis-py's socket timeout
_SHUTDOWN_SECONDS = 5.0


async def _pass_through(batch: Any) -> StreamMessage[Any]:
    # FastStream's own parser would decode the fields, and one entry that is not UTF-8 would block its batch.
    return StreamMessage(raw_message=batch, body=b"")


async def _raw(message: StreamMessage[Any]) -> Any:
    return message.raw_message


class Worker:
    def __init__(
        self,
        service: str,
        settings: Settings,
        redis: RedisLink,
        steps: Sequence[WorkerStep],
        checks: Sequence[Chore] = (),
    ) -> None:
        """`checks` raise `Unavailable` while a store that the steps need is down."""
        self._service, self._settings, self._redis, self._checks = service, settings, redis, checks
        self._name = f"{socket.gethostname()}-{os.getpid()}-{uuid.uuid4().hex[:6]}"
        self._consumers: list[Consumer] = []
        for step in steps:
            live, bulk = (Consumer(step, lane, redis, settings, self._name) for lane in names.LANES)
            bulk.yields_to = live
            self._consumers += [live, bulk]
        url, connection_class = connecting_to(settings.redis_url)
        self._broker = RedisBroker(
            url,
            connection_class=connection_class,
            logger=None,  # type: ignore[arg-type]  # documented as the way to turn its log off
            apply_types=False,
            graceful_timeout=0.1,
            socket_timeout=5,
            socket_connect_timeout=2,
            # Reconnect here: after an error FastStream would sleep for five seconds.
            retry=Retry(ConstantBackoff(0.25), 40),
        )
        self._subscribers = [self._subscribe(consumer) for consumer in self._consumers]
        self._stopping = asyncio.Event()
        self._probes = Probes()

    def _subscribe(self, consumer: Consumer) -> Any:
        source = StreamSub(
            consumer.stream,
            group=names.GROUP,
            consumer=self._name,
            batch=True,
            max_records=consumer.step.batch,
            polling_interval=_POLL_MS,
        )
        subscriber = self._broker.subscriber(
            stream=source, ack_policy=AckPolicy.MANUAL, parser=_pass_through, decoder=_raw, no_reply=True
        )

        async def take(batch: Any) -> None:
            rows = zip(batch["message_ids"], batch["data"], strict=True)
            await consumer.take([Entry(consumer.stream, entry_id.decode(), fields) for entry_id, fields in rows])

        subscriber(take)
        return subscriber

    def stop(self) -> None:
        self._stopping.set()

    async def run(self, chores: Sequence[Chore] = ()) -> None:
        """Work until SIGINT or SIGTERM. Each chore is called over and over, and does its own waiting."""
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self.stop)
        with self._probes.serving(self._settings):
            await self._broker.connect()
            loops = [self._beat, self._watch, *(consumer.reclaim for consumer in self._consumers), *chores]
            tasks = [asyncio.create_task(repeat(chore)) for chore in loops]
            gc.freeze()  # the libraries' many objects would slow every full collection
            try:
                await self._stopping.wait()
            finally:
                # First, or a loop could restart a subscriber or claim an entry behind the shutdown's back.
                await cancel_and_wait(tasks)
                await self._shut_down()

    async def _beat(self) -> None:
        await streams.report_alive(self._redis, self._service, self._name)
        for consumer in self._consumers:
            await consumer.beat()
        await asyncio.sleep(min(self._settings.reclaim_seconds / 4, 2.5))

    async def _watch(self) -> None:
        """Start the subscribers, and again if a lost group stopped one: FastStream would leave it stopped."""
        try:
            for consumer, subscriber in zip(self._consumers, self._subscribers, strict=True):
                if not subscriber.running:
                    await streams.ensure_group(self._redis, consumer.stream)
                    await streams.forget_consumers(self._redis, consumer.stream, "")
                    await self._start(subscriber)
            for check in (self._redis.ping, *self._checks):
                await check()
        except (Unavailable, SetupError) as error:
            self._probes.fault = str(error)
        else:
            self._probes.fault = None
        await asyncio.sleep(0.25 if self._probes.fault else 2)

    async def _start(self, subscriber: Any) -> None:
        try:
            await subscriber.start()
        except (RedisError, OSError) as error:
            await subscriber.stop()
            raise Unavailable("bus", type(error).__name__) from None

    async def _shut_down(self) -> None:
        self._probes.fault = "shutting down"
        # FastStream cancels its readers and forgets them, without waiting.
        readers = [task for subscriber in self._subscribers for task in subscriber.tasks]
        await asyncio.gather(*(subscriber.stop() for subscriber in self._subscribers))
        await cancel_and_wait(readers)
        # With the bus down, whatever is held is reclaimed later.
        await asyncio.gather(*(c.stop(_SHUTDOWN_SECONDS) for c in self._consumers), return_exceptions=True)
        with suppress(Unavailable):
            await self._redis.call("ZREM", names.workers(self._service), self._name)
        await self._broker.stop()
        log.info("stopped")
