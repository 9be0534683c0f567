"""What the stack takes in memory, and what one message and one read cost it."""

import random

import psutil
import pymongo
import redis

from tests.bench.measuring import Client, Figure
from tests.support.talk import conversation, question

_TURNS = 1500
_LIVE_TURNS = _READS = 200


def _by_part(stack, measure):
    pids = {**stack.info["pids"], "supervisor": [stack.process.pid]}
    return {part: sum(measure(psutil.Process(pid)) for pid in some) for part, some in pids.items()}


def memory(stack):
    sizes = _by_part(stack, lambda process: process.memory_info().rss / 1e6)
    note = ", ".join(f"{part} {size:.0f}" for part, size in sizes.items())
    yield Figure("Resident memory of the stack, GB", sum(sizes.values()) / 1000, at_most=1.5, note=note)


def cpu(stack, name, count, work):
    def seconds():
        return _by_part(stack, lambda process: sum(process.cpu_times()[:2]))

    before, result, after = seconds(), work(), seconds()
    costs = {part: 1000 * (after[part] - before[part]) / count for part in before}
    note = ", ".join(f"{part} {cost:.2f}" for part, cost in costs.items() if cost >= 0.05)
    return Figure(f"CPU ms for {name}", sum(costs.values()), note=note), result


def _stored_bytes(stack):
    with pymongo.MongoClient(stack.info["mongo"]) as mongo, redis.Redis.from_url(stack.info["cache"]) as cache:
        mongo.admin.command("fsync")
        sizes = mongo["stillroom"].command("dbStats")
        return sizes["dataSize"] + sizes["indexSize"], cache.info("memory")["used_memory"]


def unit_costs(stack):
    client, chance, before = Client(stack.url), random.Random(5), _stored_bytes(stack)
    figure, (user, memories) = cpu(stack, "a message in bulk", _TURNS, lambda: client.load(conversation("c", _TURNS)))
    yield figure
    mongo, cache = (after - earlier for after, earlier in zip(_stored_bytes(stack), before, strict=True))
    yield Figure("MongoDB kB a message, uncompressed, with indexes", mongo / _TURNS / 1000)
    yield Figure("Cache kB a memory", cache / memories / 1000, note=f"{memories / _TURNS:.2f} memories a message")

    def chat():
        for _, turns in conversation("live", _LIVE_TURNS):
            for turn in turns:
                client.until_ready([client.say(user, turn["content"])["receipt_id"]])

    def read():
        for _ in range(_READS):
            context = client.post("/v1/context", user_id=reader, session_id="now", query=question(chance))
            assert context["route"] == "warm", context["reason"]

    yield cpu(stack, "a message on its own", _LIVE_TURNS, chat)[0]
    reader, _ = client.load(conversation("warm", 600))
    yield cpu(stack, "a warm context", _READS, read)[0]
