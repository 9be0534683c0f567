"""What reading spaces adds to a context, and what many readers add to a space."""

import itertools
import json
import random

import redis
from prometheus_client.parser import text_string_to_metric_families

from tests.bench.measuring import Client, Figure, new_user, p50, timed
from tests.support.stack import eventually
from tests.support.talk import conversation, question

_READS, _PASSAGES, _READERS = 200, 20_000, 100


def _context(client, user, query, spaces):
    return timed(client.post, "/v1/context", user_id=user, session_id="now", query=query, spaces=spaces)


def _against_alone(client, user, spaces, name, at_most):
    chance, alone, together = random.Random(5), [], []
    lines = (turn["content"] for _, turns in conversation(name, 2 * _READS) for turn in turns)
    for _ in range(_READS):
        for times, read in ((alone, []), (together, spaces)):
            client.say(user, next(lines), wait="ready")
            times.append(_context(client, user, question(chance), read)[0])
    return Figure(name, p50(together) / p50(alone), at_most, note=f"{p50(together):.1f} against {p50(alone):.1f} ms")


def spaces(stack):
    client, names = Client(stack.url), [new_user() for _ in range(3)]
    user, _ = client.load(conversation("warm", 600))
    for name, member in itertools.product(names, "ab"):
        client.until_ready(client.publish(member, conversation(f"{names.index(name)}{member}", 300), space=name))
    eventually(lambda: _context(client, user, "my plans", names)[1]["route"] == "warm")
    yield _against_alone(client, user, names, "Context over a user and three spaces / the user alone", 2)


def _held(stack, client):
    """Bytes in the gateway and in the cache."""
    families = text_string_to_metric_families(client.send("GET", "/metrics").read().decode())
    [gateway] = [family.samples[0].value for family in families if family.name == "stillroom_warm_bytes"]
    with redis.Redis.from_url(stack.info["cache"], protocol=2) as cache:
        return gateway + sum(cache.memory_usage(key, samples=0) or 0 for key in cache.scan_iter(count=1000))


def large_space(stack):
    client, space, chance = Client(stack.url), new_user(), random.Random(6)
    lines = [turn["content"] for _, turns in conversation("documents", _PASSAGES) for turn in turns]
    for start in range(0, _PASSAGES, 1000):
        text = "".join(f"# Page {n}\n{line}\n" for n, line in enumerate(lines[start : start + 1000], start))
        client.send("PUT", "/v1/documents", json.dumps({"space": space, "name": str(start), "text": text})).read()
    none = _held(stack, client)
    reader = new_user()
    eventually(lambda: _context(client, reader, question(chance), [space]) and _held(stack, client) > none + 8e6)
    one = _held(stack, client) - none
    for reader in [new_user() for _ in range(_READERS)] * 2:
        _context(client, reader, question(chance), [space])
    many = _held(stack, client) - none
    yield Figure("20,000 passages, held for 100 readers / for one", many / one, 1.2, note=f"{many / 1e6:.1f} MB")
    user, _ = client.load(conversation("warm", 600))
    yield _against_alone(client, user, [space], "Context over a user and that space / the user alone", None)
