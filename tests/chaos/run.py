"""Publishes the same conversations calmly and under random SIGKILLs, and compares what is remembered."""

import itertools
import os
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import httpx

from stillroom.model.memories import MemoryRecord
from tests.support.inside import drained, qdrant_points
from tests.support.person import Person, ok
from tests.support.stack import eventually
from tests.support.talk import conversation

PARTS = ("gateway", "extraction", "embedding", "warmup", "redis", "cache", "mongo", "qdrant")
_TURNS_A_USER = 200
_TURNS_A_REQUEST = 5
_PATIENCE = 600


@dataclass
class Report:
    messages: int = 0
    memories: int = 0
    kills: Counter = field(default_factory=Counter)
    faults: list = field(default_factory=list)


def insist(api, method, path, **request):
    """As a careful client does: the same request again until it is accepted."""

    def accepted():
        with suppress(httpx.TransportError):
            response = api.request(method, path, **request)
            assert response.is_success or response.status_code in (429, 503), response.text
            return response.is_success and response

    response = eventually(accepted, _PATIENCE, every=0.25)
    return response.content and response.json()


def _requests(seed, users):
    """Every user's messages, a few at a time, taking turns."""
    of_user = [
        [
            (number, {"session_id": session_id, "messages": messages[start : start + _TURNS_A_REQUEST]})
            for session_id, messages in conversation(f"{seed}/{number}", _TURNS_A_USER)
            for start in range(0, len(messages), _TURNS_A_REQUEST)
        ]
        for number in range(users)
    ]
    return [request for together in zip(*of_user, strict=True) for request in together]


def _publish(api, people, requests):
    receipts = []
    for number, body in requests:
        user = {"user_id": people[number].id}
        receipts.append(insist(api, "POST", "/v1/messages", json=user | body)["receipt_id"])
        if len(receipts) % 4 == 1:  # reads keep warm sets alive, so that their upkeep is hit too
            with suppress(httpx.TransportError):
                api.post("/v1/context", json=user | {"query": "Where do I live?"})
    return receipts


def kill_part(stack, part, chance, dead):
    pid = eventually(lambda: chance.choice([pid for pid in stack.info["pids"][part] if pid not in dead] or [None]))
    dead.add(pid)
    os.kill(pid, signal.SIGKILL)


def _kills(stack, count, chance):
    order, dead = itertools.chain.from_iterable(iter(lambda: chance.sample(PARTS, len(PARTS)), None)), set()
    return [(part, partial(kill_part, stack, part, chance, dead)) for part in itertools.islice(order, count)]


def _storm(faults, api, people, requests, kills, chance, report):
    """A share of the requests is in flight at each fault."""
    receipts = []
    with ThreadPoolExecutor(1) as pool:
        for turn, (part, strike) in enumerate(faults):
            share = requests[turn * len(requests) // kills : (turn + 1) * len(requests) // kills]
            sending = pool.submit(_publish, api, people, share)
            time.sleep(chance.uniform(0.02, 0.6))
            strike()
            report.kills[part] += 1
            receipts += sending.result()
            time.sleep(chance.uniform(0, 1.5))
    return receipts


def _settle(stack, api, receipts):
    eventually(stack.is_ready, _PATIENCE)
    eventually(lambda: drained(stack), _PATIENCE, every=0.25)
    return Counter(ok(api.get(f"/v1/receipts/{receipt}"))["status"] for receipt in receipts)


def _remembered(person):
    """Without the ids, which differ from user to user."""
    memories = person.memories(status="all")
    text_of = {memory["id"]: memory["text"] for memory in memories}
    return sorted(repr(m | {"id": None, "superseded_by": text_of.get(m["superseded_by"])}) for m in memories)


def _check(person, twin, sent, indexed):
    for session_id, messages in sent:
        if [(m["id"], m["content"]) for m in person.messages(session_id)] != [
            (m["id"], m["content"]) for m in messages
        ]:
            yield f"session {session_id} has lost or doubled messages"
    if _remembered(person) != _remembered(twin):
        yield "the memories differ from the calm run's"
    stored = {memory["id"]: memory["status"] for memory in person.memories(status="all")}
    if indexed.get(person.id) != stored:
        yield "Qdrant differs from MongoDB"
    if person.open()["warmed"] != len(stored):
        yield "the warm set differs from MongoDB"
    facts = person.search("What is true of me?", kind="fact", limit=200)["memories"]
    if any(stored.get(fact["id"]) != "active" for fact in facts):
        yield "search gives a fact that is not active"


def run(stack, messages, kills, seed, faults=None):
    """`faults` gives `kills` pairs of a name and a call. By default each kills a part of the stack."""
    chance, users, report = random.Random(seed), -(-messages // _TURNS_A_USER), Report()
    requests = _requests(seed, users)
    with stack.client(timeout=30) as api:
        calm, stormy = ([Person(api) for _ in range(users)] for _ in range(2))
        statuses = _settle(stack, api, _publish(api, calm, requests))
        faults = faults or _kills(stack, kills, chance)
        statuses += _settle(stack, api, _storm(faults, api, stormy, requests, kills, chance, report))
        if set(statuses) != {"ready"}:
            report.faults.append(f"receipts: {dict(statuses)}")
        indexed = {}
        for point in qdrant_points(stack.info["qdrant"]):
            record = MemoryRecord.model_validate_json(point["payload"]["record"])
            indexed.setdefault(record.user_id, {})[record.id] = record.status
        for number, (person, twin) in enumerate(zip(stormy, calm, strict=True)):
            sent = conversation(f"{seed}/{number}", _TURNS_A_USER)
            report.faults += [f"user {number}: {fault}" for fault in _check(person, twin, sent, indexed)]
            report.messages += _TURNS_A_USER
            report.memories += len(indexed.get(person.id, ()))
    return report
