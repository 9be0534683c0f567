"""What the bus does for every worker, on a real Redis."""

import asyncio
import os
import subprocess
import sys
from collections import Counter
from contextlib import asynccontextmanager, suppress

import pytest
import redis

from stillroom.bus import names
from stillroom.bus.consumer import WorkerStep
from stillroom.bus.dead import DeadLetters
from stillroom.bus.outcome import NotYet, Outcome
from stillroom.bus.publishing import Producer
from stillroom.bus.wire import Job
from stillroom.bus.worker import Worker
from stillroom.errors import Retryable, Unavailable, Unprocessable
from stillroom.model.owner import Owner
from stillroom.settings import Settings
from stillroom.stores.redis import RedisLink
from tests.support import doomed_worker
from tests.support.stack import eventually

ANA = Owner("default", "ana")


@pytest.fixture
def server(redis_url):
    with redis.Redis.from_url(redis_url, protocol=2, decode_responses=True) as client:
        client.flushall()
        yield client


class Bench:
    def __init__(self, url):
        self.settings = Settings(redis_url=url, max_attempts=3, reclaim_seconds=0.5)
        self.link = RedisLink(url, "bus")
        self.producer = Producer(self.link, self.settings)
        self.dead = DeadLetters(self.link, "default")

    async def submit(self, *ids, lane="live"):
        return await self.producer.submit("extract", [Job(ANA, lane, message_id=one) for one in ids])

    async def outcome_of(self, receipt_id):
        return await self.producer.wait(receipt_id, ANA, "ready", 60)

    @asynccontextmanager
    async def working(self, work, batch=8, chores=()):
        """`work` is called with each entry's id, and may raise."""

        async def handle(deliveries):
            outcome = Outcome()
            for delivery in deliveries:
                await work(delivery.job.message_id)
                outcome.done(delivery.job)
            return outcome

        worker = Worker("test", self.settings, self.link, [WorkerStep("step", "extract", handle, batch)])
        running = asyncio.create_task(worker.run(chores))
        try:
            yield
        finally:
            worker.stop()
            await running


@pytest.fixture
async def bench(server, redis_url):
    made = Bench(redis_url)
    yield made
    await made.link.close()


def failing(error, times, calls):
    async def work(message_id):
        calls[message_id] += 1
        if message_id == "bad" and calls[message_id] <= times:
            raise error

    return work


async def test_an_entry_that_keeps_failing_becomes_a_dead_letter_alone_and_can_be_retried(bench, server):
    calls = Counter()
    receipt = await bench.submit("a", "bad", "b")
    async with bench.working(failing(Retryable("The model is broken."), 4, calls)):
        failed = await bench.outcome_of(receipt)
        assert (failed.status, failed.error) == ("failed", "The model is broken.")
        [letter] = await bench.dead.page(None, 10)
        assert letter.attempts == 3 and (await bench.dead.read(letter.id)).fields["id"] == "bad"
        await bench.dead.retry(letter.id)
        assert (await bench.outcome_of(receipt)).status == "ready"
    assert server.xlen(names.stream("extract")) == server.xlen(names.DEAD) == 0


async def test_an_outage_uses_up_no_attempts(bench):
    calls = Counter()
    async with bench.working(failing(Unavailable("mongo", retry_after=0.01), 10, calls)):
        assert (await bench.outcome_of(await bench.submit("bad"))).status == "ready"
    assert calls["bad"] == 11


async def test_an_entry_that_is_put_off_uses_up_no_attempts(bench):
    async with bench.working(failing(NotYet("Later."), 4, Counter())):
        assert (await bench.outcome_of(await bench.submit("bad"))).status == "ready"


@pytest.mark.parametrize(
    ("error", "attempts", "reason"), [(Unprocessable("No use."), 1, "No use."), (KeyError("a secret"), 3, "KeyError")]
)
async def test_a_dead_letter_has_a_reason_that_quotes_nothing(bench, error, attempts, reason):
    async with bench.working(failing(error, 99, Counter())):
        await bench.outcome_of(await bench.submit("bad"))
    [letter] = await bench.dead.page(None, 10)
    assert letter.attempts == attempts and letter.reason.startswith(reason) and "secret" not in letter.reason


async def test_a_slow_entry_is_not_taken_from_a_worker_that_lives(bench):
    calls = Counter()

    async def slow(message_id):
        calls[message_id] += 1
        await asyncio.sleep(1.5)

    async with bench.working(slow), bench.working(slow):
        assert (await bench.outcome_of(await bench.submit("slow"))).status == "ready"
    assert calls == {"slow": 1}


async def test_a_live_entry_overtakes_a_bulk_backlog(bench):
    order = []

    async def work(message_id):
        order.append(message_id)
        await asyncio.sleep(0.002)

    bulk = await bench.submit(*map(str, range(300)), lane="bulk")
    live = await bench.submit("live")
    async with bench.working(work):
        await asyncio.gather(bench.outcome_of(bulk), bench.outcome_of(live))
    assert order.index("live") < 100


async def test_a_worker_that_is_stopped_finishes_what_it_has_in_hand(bench):
    started = asyncio.Event()

    async def slow(_):
        started.set()
        await asyncio.sleep(0.3)

    receipt = await bench.submit("slow")
    async with bench.working(slow):
        await started.wait()
    assert (await bench.producer.receipt(receipt, "default")).status == "ready"


class Stubborn:
    """Work that never ends and misses its first cancellation, as a Redis call can on Python 3.11."""

    def __init__(self):
        self.started, self.ended = asyncio.Event(), False

    async def __call__(self, *_):
        self.started.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        try:
            await asyncio.Event().wait()
        finally:
            self.ended = True


async def test_no_task_outlives_a_worker_though_a_chore_misses_its_cancellation(bench):
    before, chore = asyncio.all_tasks(), Stubborn()
    async with bench.working(failing(None, 0, Counter()), chores=[chore]):
        await bench.outcome_of(await bench.submit("a"))
    assert chore.ended and asyncio.all_tasks() == before


@pytest.mark.slow
async def test_work_that_a_stopped_worker_cannot_finish_has_ended_when_it_is_handed_back(bench):
    work, receipt = Stubborn(), await bench.submit("endless")
    async with bench.working(work):
        await work.started.wait()
    assert work.ended
    async with bench.working(failing(None, 0, Counter())):
        assert (await bench.outcome_of(receipt)).status == "ready"


async def test_no_task_outlives_a_worker_that_is_cancelled(bench):
    before = asyncio.all_tasks()
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0.5):
            await Worker("test", bench.settings, bench.link, []).run()
    assert asyncio.all_tasks() == before


def test_an_entry_that_kills_every_worker_is_buried_alone_and_the_rest_finish_once(server, redis_url):
    for number in range(1, 31):
        server.xadd(names.stream("extract"), {"user_id": "ana", "id": number} | ({"fatal": 1} if number == 12 else {}))
    env = {"STILLROOM_REDIS_URL": redis_url, "STILLROOM_RECLAIM_SECONDS": "0.5", "STILLROOM_MAX_ATTEMPTS": "4"}
    workers = []

    def keep_one_running():
        if not workers or workers[-1].poll() is not None:
            workers.append(subprocess.Popen([sys.executable, "-P", doomed_worker.__file__], env=os.environ | env))
        return server.xlen(names.stream("extract")) == 0

    try:
        eventually(keep_one_running, seconds=120)
    finally:
        workers[-1].kill()
        workers[-1].wait()
    finished = sorted(int(fields["id"]) for _, fields in server.xrange(names.stream("embed")))
    assert finished == [number for number in range(1, 31) if number != 12]
    assert [fields["id"] for _, fields in server.xrange(names.DEAD)] == ["12"]
