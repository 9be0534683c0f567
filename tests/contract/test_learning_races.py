"""Learning against erases, crashes and other replicas, on real stores."""

import asyncio
import time
import uuid
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.recovery import BusRecovery
from stillroom.erasure.tombstones import Scope, Tombstones
from stillroom.errors import SetupError, Unavailable
from stillroom.learning.cycle.benchmark import Benchmark
from stillroom.learning.cycle.contests import Contest
from stillroom.learning.cycle.run import Cycle
from stillroom.learning.cycle.schedule import Schedule
from stillroom.learning.ranker.tracing import AnsweredRead, Tracer
from stillroom.learning.reports import Order
from stillroom.learning.serving import Policy, Serving
from stillroom.learning.settings import LearningSettings
from stillroom.learning.stores import LearningStores
from stillroom.learning.trial import Replay, Trial
from stillroom.model.api import SearchRequest, SearchResult
from stillroom.model.fields import now
from stillroom.model.learning import Feedback, Report, new_trace_id, ordered_id
from stillroom.model.owner import Owner
from stillroom.recall.weights import Weights
from stillroom.settings import Settings
from stillroom.stores.mongo import Mongo, owned
from stillroom.stores.redis import RedisLink

pytestmark = pytest.mark.slow

DAY = timedelta(1)


@pytest.fixture
async def world(mongo_url, redis_url):
    mongo, bus = Mongo(Settings(mongo_url=mongo_url, mongo_database="learning")), RedisLink(redis_url, "bus")
    owner = Owner(f"tenant-{uuid.uuid4().hex[:8]}", "ana")
    await BusRecovery(bus, mongo, Settings()).ensure()
    yield SimpleNamespace(mongo=mongo, stores=LearningStores(mongo), bus=bus, guard=EraseGuard(bus, mongo), owner=owner)
    mongo.close()
    await bus.close()


def replica(world, lifetime=DAY):
    return Tracer(world.stores.traces, world.guard, lifetime)


async def buffered(tracer, owner, session_id=None):
    result = SearchResult(memories=[], route="warm", reason="why", trace_id=new_trace_id())
    request, policy = SearchRequest(user_id=owner.user_id, query="bees"), Policy("ranker-0", Weights.shipped())
    tracer.saw(AnsweredRead("search", owner, session_id, request, "bees", result, None, policy, {}, time.time()))
    await asyncio.sleep(0)
    return result.trace_id


async def erase(world, *path):
    await Tombstones(world.bus, world.mongo).mark(Scope(world.owner.tenant, *path))


async def give_feedback(world, owner=None, trace_id=None):
    trace = owned(owner or world.owner, _id=trace_id or new_trace_id(), user_id="ana", session=None)
    await world.stores.feedback.add(trace | {"returned": [], "candidates": None}, Feedback(reward=1), DAY)
    return trace["_id"]


@pytest.mark.parametrize("path", [(), ("ana",), ("ana", "s1")])
async def test_a_buffered_trace_does_not_outlive_an_erase_at_another_replica(world, path):
    tracer = replica(world)
    before = await buffered(tracer, world.owner, "s1")
    await erase(world, *path)
    after = await buffered(tracer, world.owner, "s1")
    await tracer.flush()
    assert await world.stores.traces.get(world.owner.tenant, before) is None
    assert (await world.stores.traces.get(world.owner.tenant, after))["query"] == "bees"


async def test_an_erase_that_overtakes_the_write_is_honoured(world):
    class Overtaken(Tombstones):
        async def over(self, scopes):
            found = await super().over(scopes)
            await erase(world, "ana")
            return found

    world.guard.tombstones, tracer = Overtaken(world.bus, world.mongo), replica(world)
    trace_id = await buffered(tracer, world.owner)
    await tracer.flush()
    assert await world.stores.traces.get(world.owner.tenant, trace_id) is None


async def test_erasing_anything_blanks_the_queries_in_another_replicas_buffer(world):
    tracer = replica(world)
    trace_id = await buffered(tracer, world.owner)
    await world.guard.tombstones.mark(Scope.of_queries(world.owner))
    await tracer.flush()
    assert (await world.stores.traces.get(world.owner.tenant, trace_id))["query"] is None


async def test_the_buffer_is_bounded_and_an_expired_trace_is_not_shown(world):
    tracer = replica(world, timedelta(0))
    ids = [await buffered(tracer, world.owner) for _ in range(1001)]
    assert tracer.holds(ids[-2]) and not tracer.holds(ids[-1])
    await tracer.flush()
    assert await world.stores.traces.page(world.owner.tenant, None, None, None, 10) == []


class Winning:
    """Stands in for training: the ranker's challenger always wins, and `meanwhile` happens as it trains."""

    def __init__(self, world, meanwhile=None):
        self.world, self.meanwhile = world, meanwhile

    async def challenge(self, model, head):
        if model == "router":
            return Contest()
        used = await self.world.stores.feedback.take(head.tenant, head.promoted[model], 100, ())
        if self.meanwhile:
            await self.meanwhile()
        before, after = (Replay({"words": x}, np.full(30, x), 0, np.ones(1), 0) for x in (0.0, 1.0))
        return Contest(Trial(before, after, list("abc") * 10, "user", np.ones(1)), used, 0, {"ana": {"m1": (1, 0)}})


async def run_cycle(world, meanwhile=None, report_id=None):
    report, tenant = Report(id=report_id or ordered_id(), created_at=now()), world.owner.tenant
    await world.stores.reports.add(Order(tenant, report, min_new=0))
    await Cycle(world.stores, Winning(world, meanwhile), world.guard, LearningSettings()).fulfil(tenant, report.id)
    return (await world.stores.reports.get(tenant, report.id)).report


async def test_two_cycles_at_once_cannot_both_promote(world):
    for promotions in (1, 2):
        barrier = asyncio.Barrier(2)
        reports = await asyncio.gather(run_cycle(world, barrier.wait), run_cycle(world, barrier.wait))
        assert sorted(report.promoted for report in reports) == [False, True]
        assert len((await world.stores.policies.head(world.owner.tenant)).promoted["ranker"]) == promotions


async def test_feedback_that_comes_or_changes_during_a_cycle_counts_in_the_next(world):
    amended, _ = await give_feedback(world), await give_feedback(world)

    async def more():
        await asyncio.sleep(0.002)
        await give_feedback(world)
        await give_feedback(world, trace_id=amended)

    assert (await run_cycle(world, more)).promoted
    assert (await world.stores.new_examples(await world.stores.policies.head(world.owner.tenant)))["ranker"] == 2


async def test_a_cycle_cut_off_after_promoting_reports_it_and_does_not_promote_again(world):
    class CutOff(Tombstones):
        async def over(self, scopes):
            if (await world.stores.policies.head(world.owner.tenant)).promoted["ranker"]:
                raise Unavailable("bus")
            return await super().over(scopes)

    report_id, world.guard.tombstones = ordered_id(), CutOff(world.bus, world.mongo)
    with pytest.raises(Unavailable):
        await run_cycle(world, report_id=report_id)
    report = await run_cycle(world, report_id=report_id)
    assert (report.status, report.promoted) == ("done", True)
    assert (await world.stores.policies.head(world.owner.tenant)).name("ranker") == "ranker-1"


@pytest.mark.parametrize(
    ("path", "version", "known"),
    [(("ben",), "ranker-1", {"m1"}), (("ana",), "ranker-1", set()), ((), "ranker-0", set())],
)
async def test_a_cycle_brings_back_nothing_that_was_erased_while_it_ran(world, path, version, known):
    await run_cycle(world, lambda: erase(world, *path))
    policy = await Serving(world.stores, Weights.shipped(), down=()).policy(world.owner)
    assert (policy.version, set(policy.usefulness)) == (version, known)


async def test_a_flood_does_not_crowd_other_users_out_of_a_cycle(world):
    quiet = await give_feedback(world, Owner(world.owner.tenant, "ben"))
    for _ in range(8):
        await give_feedback(world)
    assert quiet in [each["_id"] for each in await world.stores.feedback.take(world.owner.tenant, (), 4, ())]


async def test_two_replicas_on_a_schedule_ask_for_one_cycle(world):
    await give_feedback(world)
    schedules = [Schedule(world.stores, world.bus, 1e9, 1) for _ in range(2)]
    await asyncio.gather(*(schedule.ask() for schedule in schedules))
    [report] = await world.stores.reports.page(world.owner.tenant, None, 10)
    jobs = await world.bus.call("XRANGE", "stillroom:learn", "-", "+")
    assert report.scheduled and sum(report.id.encode() in fields for _, fields in jobs) == 1
    await world.bus.call("DEL", "stillroom:learn")


async def test_an_operators_cases_join_the_benchmark_and_a_bad_file_is_named(tmp_path):
    path = tmp_path / "cases.json"
    benchmark = Benchmark(LearningSettings(learn_router_cases=[str(path)]))
    with pytest.raises(SetupError, match=r"cases\.json.*STILLROOM_LEARN_ROUTER_CASES"):
        await benchmark.router()
    path.write_text('{"tools": [{"name": "maps", "description": "Find a way."}], "tasks": {"tool:maps": ["To Hull"]}}')
    _, (ours, theirs) = await benchmark.router()
    assert len(ours) > 40 and [case.right for case in theirs] == ["tool:maps"]
