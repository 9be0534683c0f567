"""How long a read takes."""

import itertools
import json
import random

from tests.bench.measuring import Client, Figure, Floor, new_user, p50, p95, timed
from tests.support.scripted_llm import ScriptedLLM
from tests.support.stack import start_stack
from tests.support.talk import conversation, question

_READS = 300


def _context(client, user, chance, expected, **more):
    body = {"user_id": user, "session_id": "now", "query": question(chance)} | more
    milliseconds, context = timed(client.post, "/v1/context", **body)
    assert context["route"] == expected and not context["degraded"], context["reason"]
    return milliseconds


def _lines(seed):
    return (turn["content"] for _, turns in conversation(seed, 2 * _READS) for turn in turns)


def warm(stack):
    client, chance = Client(stack.url), random.Random(1)
    for label, wait in (("after a write is ready", "ready"), ("while a write is in work", None)):
        user, _ = client.load(conversation("warm", 600))
        times, bare = [], Floor()
        for line in itertools.islice(_lines(label), _READS):
            receipt = client.say(user, line, wait=wait)["receipt_id"]
            times.append(_context(client, user, chance, "warm"))
            client.until_ready([receipt])
            bare.sample()
        floor = bare.milliseconds
        note = f"{p50(times):.1f} and {p95(times):.1f} ms; one embedding {floor:.2f} ms"
        yield Figure(f"Warm context {label}, p50 / one query embedding", p50(times) / floor, at_most=3, note=note)
        yield Figure(f"Warm context {label}, p95 / one query embedding", p95(times) / floor, at_most=6)


def cold(stack):
    client, chance = Client(stack.url), random.Random(2)
    user, _ = client.load(conversation("cold", 20_000))
    times, bare = [], Floor()
    for _ in range(_READS):
        times.append(_context(client, user, chance, "recall", route="recall"))
        bare.sample()
    floor = bare.milliseconds
    yield Figure(
        "Cold context, 20,000 turns, p50 / one query embedding",
        p50(times) / floor,
        at_most=10,
        note=f"{p50(times):.1f} ms",
    )


def many_users(stack):
    client, chance, users, medians = Client(stack.url), random.Random(3), [], []
    for count in (100, 1000):
        added = [new_user() for _ in range(count - len(users))]
        client.until_ready([receipt for user in added for receipt in client.publish(user, conversation(user, 10))])
        for user in added:
            client.post("/v1/sessions/open", user_id=user, session_id="now")
        users += added
        routes = {"warm": {}, "recall": {"route": "recall"}}
        asked = [chance.choice(users) for _ in range(_READS)]
        medians.append(
            {name: p50([_context(client, u, chance, name, **routes[name]) for u in asked]) for name in routes}
        )
    for route in ("warm", "recall"):
        few, many = (median[route] for median in medians)
        note = f"{few:.1f} then {many:.1f} ms"
        yield Figure(f"1,000 users / 100 users, p50 of {route} context", many / few, at_most=1.3, note=note)


def _first_token(client, user, text):
    body = {"model": "scripted", "user": user, "stream": True, "messages": [{"role": "user", "content": text}]}
    milliseconds, response = timed(_started, client, json.dumps(body).encode())
    response.read()
    return milliseconds


def _started(client, body):
    response = client.send("POST", "/v1/chat/completions", body)
    assert response.readline().startswith(b"data:")
    return response


def proxy(_stack):
    with ScriptedLLM() as llm, start_stack({"STILLROOM_PROXY_UPSTREAM": f"{llm.url}/v1"}) as stack:
        client, upstream, chance = Client(stack.url), Client(llm.url), random.Random(4)
        user, _ = client.load(conversation("proxy", 600))
        direct, proxied, contexts = [], [], []
        for line in itertools.islice(_lines("proxy"), 100):
            client.say(user, line, wait="ready")
            contexts.append(_context(client, user, chance, "warm"))
            direct.append(_first_token(upstream, user, question(chance)))
            client.say(user, line, wait="ready")
            proxied.append(_first_token(client, user, question(chance)))
    delay = p50(proxied) - p50(direct)
    yield Figure("Proxy's delay of the first token / warm context", delay / p50(contexts), 2, note=f"{delay:.1f} ms")
