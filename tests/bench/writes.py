"""How fast messages are accepted, and how soon they are searchable."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench.measuring import Client, Figure, Floor, new_user, p50, p95, timed
from tests.support.inside import bus_of, drained, paused
from tests.support.scripted_llm import ScriptedLLM
from tests.support.stack import eventually, start_stack
from tests.support.talk import conversation


def one_message(stack):
    client = Client(stack.url)
    user, _ = client.load(conversation("one", 100))
    times, bare = [], Floor()
    for number in range(60):
        times.append(timed(client.say, user, f"I bought a kayak for {number + 100} euros.", wait="ready")[0])
        bare.sample()
        time.sleep(0.05)
    ratio = p50(times) / bare.milliseconds
    yield Figure("One message to searchable, p50 / one query embedding", ratio, at_most=50, note=f"{p50(times):.0f} ms")


def accepting(stack):
    client, user, sessions = Client(stack.url), new_user(), conversation("accept", 10_000, session_length=100)
    bodies = [json.dumps({"user_id": user, "session_id": name, "messages": turns}).encode() for name, turns in sessions]
    with bus_of(stack) as bus:

        def bare():
            for name, turns in sessions:
                pipeline = bus.pipeline()
                for turn in turns:
                    pipeline.xadd("bench:bare", turn | {"user_id": user, "session_id": name})
                pipeline.execute()

        floor = 1e7 / timed(bare)[0]
        bus.delete("bench:bare")
    rate = 1e7 / timed(lambda: [client.send("POST", "/v1/messages", body).read() for body in bodies])[0]
    client.send("DELETE", f"/v1/users/{user}").read()
    eventually(lambda: drained(stack))
    note = f"with the workers running; bare XADD {floor:.0f}"
    yield Figure("Messages accepted a second, in batches of 100", rate, at_least=min(5000, floor / 2), note=note)


def live_during_import(stack):
    client, importer = Client(stack.url), Client(stack.url)
    user, _ = client.load(conversation("live", 100))
    with ThreadPoolExecutor(1) as pool:
        history = conversation("import", 10_000, session_length=100)
        importing = pool.submit(lambda: importer.until_ready(importer.publish(new_user(), history, lane="bulk")))
        times = []
        while not importing.done():
            times.append(timed(client.say, user, f"I bought a loom for {len(times) + 100} euros.", wait="ready")[0])
            time.sleep(0.1)
        importing.result()
    note = f"p50 {p50(times) / 1000:.2f} s, {len(times)} messages"
    yield Figure("A live message during an import, p95 seconds", p95(times) / 1000, at_most=2, note=note)


def _seconds_to_clear(llm, replicas):
    with start_stack(llm.env(), scale={"extraction": replicas}) as stack:
        client = Client(stack.url)
        with paused(stack, "extraction"):
            receipts = [client.say(new_user(), f"I own {number} hens.")["receipt_id"] for number in range(256)]
        return timed(client.until_ready, receipts)[0] / 1000


def llm_replicas(_stack):
    with ScriptedLLM(delay=1.0) as llm:
        one, four = (_seconds_to_clear(llm, replicas) for replicas in (1, 4))
    note = f"{one:.0f} s then {four:.0f} s"
    yield Figure("Four extraction replicas / one, with a slow LLM", one / four, at_least=3, note=note)
