"""One step on one stream: acknowledging, retrying, reclaiming and dead letters, written once for every worker."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from stillroom import metrics
from stillroom.bus import names, streams
from stillroom.bus.fairness import Batch, FairQueue
from stillroom.bus.outcome import NotYet, Outcome
from stillroom.bus.tasks import cancel_and_wait
from stillroom.bus.wire import Entry, Job
from stillroom.errors import Unavailable, Unprocessable
from stillroom.grouping import grouped
from stillroom.logs import describe, log
from stillroom.long_work import is_backlog
from stillroom.model.fields import Lane
from stillroom.settings import Settings
from stillroom.stores.redis import RedisLink, pairs

_FIRST_BACKOFF = 0.2
_LONGEST_OUTAGE_PAUSE = 2.0
_BULK_YIELD_SECONDS = 1.0
_COMPANY_SECONDS = 3.0


@dataclass(frozen=True)
class Delivery:
    entry: Entry
    job: Job
    repeat: bool
    """An earlier try may have done part of the work, without naming the next step."""


@dataclass(frozen=True)
class WorkerStep:
    name: str
    stage: names.Stage
    handle: Callable[[Sequence[Delivery]], Awaitable[Outcome]]
    """Takes a batch, does one thing and names what follows. Any entry may come twice, in any order."""
    batch: int = 64
    """The most entries in a batch, so that one replica does not take the whole backlog."""
    batches: int = 1
    """How many batches of one user, and how many that users share, may be in work at once in a lane."""
    batches_ahead: int = 16
    """How far it reads past one user's backlog, to find the others' entries."""


class Consumer:
    def __init__(self, step: WorkerStep, lane: Lane, redis: RedisLink, settings: Settings, name: str) -> None:
        self.step, self.lane, self.stream, self.name = step, lane, names.stream(step.stage, lane), name
        self._redis, self._settings = redis, settings
        self._reclaim_ms = int(settings.reclaim_seconds * 1000)
        self._held: set[str] = set()
        self._queue, self._is_stopping = FairQueue(step.batch, step.batches, step.batches_ahead), False
        self._due = asyncio.Event()
        self.working: set[asyncio.Task[None]] = set()
        self.yields_to: Consumer | None = None
        self.shared_at = -_COMPANY_SECONDS
        """When it last started on users with little work."""

    async def take(self, entries: Sequence[Entry]) -> None:
        """Start on new entries, and return when there is room for more."""
        self._held |= {entry.id for entry in entries}
        self._queue.add(entries)
        self._dispatch()
        if self.lane == "live" and self.step.stage != "messages":
            await self._move_to_bulk(self._queue.give_up_flood())
        while self.working and not self._queue.wants_more:
            await asyncio.wait(self.working, return_when=asyncio.FIRST_COMPLETED)

    async def _move_to_bulk(self, entries: Sequence[Entry]) -> None:
        outcome = Outcome()
        for entry in entries:
            outcome.move(entry, self.step.stage, Job.read(entry, "bulk"))
        self._held -= {entry.id for entry in entries}
        with suppress(Unavailable):  # they are then reclaimed where they are
            await outcome.apply(self._redis, self._settings.receipt_ttl_seconds)

    def _dispatch(self) -> None:
        def ended(batch: Batch, _: asyncio.Task[None]) -> None:
            self._queue.done(batch)
            self._dispatch()

        in_company = time.monotonic() - (self.yields_to or self).shared_at < _COMPANY_SECONDS
        while not self._is_stopping and (batch := self._queue.next(in_company=in_company)):
            if batch.is_shared:
                self.shared_at = time.monotonic()
            self._start(batch.entries, backlog=not batch.is_shared).add_done_callback(partial(ended, batch))

    def _start(self, entries: Sequence[Entry], *, repeat: bool = False, backlog: bool = False) -> asyncio.Task[None]:
        async def work() -> None:
            is_backlog.set(backlog or self.lane == "bulk")
            if self.yields_to and self.yields_to.working:
                await asyncio.wait(self.yields_to.working, timeout=_BULK_YIELD_SECONDS)
            await self._work(entries, repeat)

        ids = {entry.id for entry in entries}
        self._held |= ids
        task = asyncio.create_task(work())
        self.working.add(task)

        def ended(_: asyncio.Task[None]) -> None:
            self.working.discard(task)
            self._held -= ids
            if not task.cancelled() and (error := task.exception()):
                log.error("batch left to be reclaimed", step=self.step.name, error=describe(error))

        task.add_done_callback(ended)
        return task

    async def _work(self, entries: Sequence[Entry], repeat: bool) -> None:
        pause = 0.05
        while entries:
            try:
                entries, outage = await self._try(entries, repeat)
            except Unavailable as error:
                outage = error
            if outage:
                metrics.OUTAGE_WAITS.labels(outage.part).inc()
                log.warning("waiting", step=self.step.name, error=describe(outage))
                await asyncio.sleep(outage.retry_after or pause)
                pause, repeat = min(pause * 2, _LONGEST_OUTAGE_PAUSE), True

    async def _try(self, entries: Sequence[Entry], repeat: bool) -> tuple[list[Entry], Unavailable | None]:
        """Handle a batch once. Returns the entries that an outage held up."""
        started = time.perf_counter()
        try:
            outcome = await self.step.handle([Delivery(e, Job.read(e, self.lane), repeat) for e in entries])
        except Unavailable:
            raise
        except Exception as error:  # noqa: BLE001 - the edge of the worker; logged when the entry is settled
            if len(entries) > 1:  # find the entry at fault, so that its batch mates use up no attempt
                for entry in entries:
                    await self._work([entry], repeat=True)
                return [], None
            outcome = Outcome()
            outcome.failed[entries[0].id] = error
        metrics.BATCH_SECONDS.labels(self.step.name).observe(time.perf_counter() - started)
        await self._settle(entries, outcome)
        outages = {key: error for key, error in outcome.failed.items() if isinstance(error, Unavailable)}
        return [entry for entry in entries if entry.id in outages], next(iter(outages.values()), None)

    async def _settle(self, entries: Sequence[Entry], outcome: Outcome) -> None:
        tally: Counter[tuple[str, str, str | None]] = Counter()
        for entry in entries:
            error = outcome.failed.get(entry.id)
            if isinstance(error, Unavailable):
                continue
            if error is None:
                result = "done"
                outcome.finish(entry)
            elif isinstance(error, NotYet):
                result = "put_off"
                await self._put_back([entry.id], entry.attempt - 1, _FIRST_BACKOFF)
            elif isinstance(error, Unprocessable) or entry.attempt >= self._settings.max_attempts:
                result = "dead"
                outcome.bury(entry, describe(error))
            else:
                result = "retried"
                await self._put_back([entry.id], entry.attempt, _FIRST_BACKOFF * 2 ** (entry.attempt - 1))
            tally[result, entry.request_id, describe(error) if error else None] += 1
        await outcome.apply(self._redis, self._settings.receipt_ttl_seconds)
        for (result, request_id, reason), count in tally.items():
            metrics.ENTRIES.labels(self.step.name, result).inc(count)
            write = {"done": log.info, "put_off": log.debug}.get(result, log.warning)
            write(result, step=self.step.name, request_id=request_id, entries=count, error=reason)

    async def _put_back(self, ids: Sequence[str], attempts: int, delay: float) -> None:
        """Leave entries pending, aged so that any replica may reclaim them after `delay`. They survive our death."""
        self._held.difference_update(ids)
        idle = max(self._reclaim_ms - int(delay * 1000), 0)
        options = ("IDLE", idle, "RETRYCOUNT", attempts, "JUSTID")
        await self._redis.call("XCLAIM", self.stream, names.GROUP, self.name, 0, *ids, *options)
        asyncio.get_running_loop().call_later(delay + 0.01, self._due.set)

    async def beat(self) -> None:
        """Show that the entries in work are not abandoned. JUSTID leaves their delivery count alone."""
        if self._held:
            await self._redis.call("XCLAIM", self.stream, names.GROUP, self.name, 0, *self._held, "JUSTID")

    async def reclaim(self) -> None:
        """Take up entries whose backoff is over or whose worker fell silent, then wait for the next look."""
        self._due.clear()
        while due := await streams.held(self._redis, self.stream, self._reclaim_ms, self.step.batch):
            together = [entry_id for entry_id, (_, deliveries) in due.items() if deliveries <= 1]
            # An entry that has failed twice goes alone: if it kills its worker, it takes no other with it.
            for ids in [together] if together else [[entry_id] for entry_id in due]:
                await self._claim(ids, {entry_id: due[entry_id][1] for entry_id in ids})
        with suppress(TimeoutError):
            await asyncio.wait_for(self._due.wait(), min(1.0, self._settings.reclaim_seconds / 2))

    async def _claim(self, ids: Sequence[str], deliveries: dict[str, int]) -> None:
        rows = await self._redis.call("XCLAIM", self.stream, names.GROUP, self.name, self._reclaim_ms, *ids)
        entries = [Entry(self.stream, i.decode(), pairs(f), deliveries[i.decode()] + 1) for i, f in filter(None, rows)]
        metrics.RECLAIMED.labels(self.step.name).inc(len(entries))
        if spent := [entry for entry in entries if entry.attempt > self._settings.max_attempts]:
            outcome = Outcome()
            reason = Unprocessable(f"Its worker stopped every time that it was in work at the {self.step.name} step.")
            outcome.failed = {entry.id: reason for entry in spent}
            await self._settle(spent, outcome)
        if entries := [entry for entry in entries if entry.attempt <= self._settings.max_attempts]:
            await asyncio.wait([self._start(entries, repeat=True)])

    async def stop(self, seconds: float) -> None:
        """Finish what is in work if that is quick, and hand the rest back at no cost in attempts."""
        self._is_stopping = True
        if self.working:
            await asyncio.wait(self.working, timeout=seconds)
        await cancel_and_wait(self.working)
        mine = await self._redis.call("XPENDING", self.stream, names.GROUP, "-", "+", 100_000, self.name)
        for deliveries, rows in grouped(mine, lambda row: row[3]).items():
            await self._put_back([row[0].decode() for row in rows], max(deliveries - 1, 0), 0)
        await streams.forget_consumers(self._redis, self.stream, self.name)
