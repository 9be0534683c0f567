"""A crowd on a busy machine, and a short write beside another user's hog."""

import asyncio
import json
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from tests.bench.measuring import Client, Figure, new_user, p50, p95, timed
from tests.support.inside import drained
from tests.support.stack import eventually
from tests.support.talk import book, conversation

_BUSY = "import time\nend = time.time() + 900\nwhile time.time() < end: pass"


async def _visit(address, answers):
    """With a connection of its own, and as little work here as can be."""
    reader, writer = await asyncio.open_connection(address.hostname, address.port)

    async def post(path, **body):
        data = json.dumps(body).encode()
        while True:
            writer.write(
                f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data
            )
            head = (await reader.readuntil(b"\r\n\r\n")).lower().split()
            reply = json.loads(await reader.readexactly(int(head[head.index(b"content-length:") + 1])))
            if head[1] != b"429":
                return reply
            answers["429"] += 1
            await asyncio.sleep(int(head[head.index(b"retry-after:") + 1]))

    place = {"user_id": new_user(), "session_id": "now"}
    for number in range(3):
        said = f"I bought a kayak for {number + 100} euros."
        published = await post("/v1/messages", messages=[{"role": "user", "content": said}], **place)
        context = await post("/v1/context", query="What did I buy?", **place)
        is_good = "receipt_id" in published and context.get("degraded") == [] and said in context["prompt"]
        answers["good" if is_good else str(context.get("degraded") or context.get("detail") or published)] += 1
    writer.close()


def crowd(stack):
    async def visits():
        await asyncio.gather(*(_visit(urlsplit(stack.url), answers) for _ in range(500)))

    answers, busy = Counter(), [subprocess.Popen([sys.executable, "-c", _BUSY]) for _ in range(8)]
    try:
        seconds = timed(asyncio.run, visits())[0] / 1000
    finally:
        for process in busy:
            process.kill()
            process.wait()
    note = f"{dict(answers)} in {seconds:.0f} s"
    yield Figure("500 clients x 3 beside 8 busy processes, share right", answers["good"] / 1500, at_least=1, note=note)
    eventually(lambda: drained(stack), 300)


def _said(client, user, *texts, **more):
    messages = [{"role": "user", "content": text} for text in texts]
    return client.post("/v1/messages", user_id=user, session_id="now", messages=messages, **more)["receipt_id"]


def _huge_context(client, user):
    turns = [{"role": "user", "content": book(1_000_000, seed), "remember": False} for seed in range(3)]
    client.post("/v1/messages", user_id=user, session_id="now", messages=turns, wait="stored")
    for _ in range(3):
        client.post("/v1/context", user_id=user, session_id="now", query="What did I say?", max_tokens=1_000_000)
    return []


_HOGS = {
    "two 200 kB pastes": lambda client, user: [_said(client, user, book(200_000, 1), book(200_000, 2))],
    "a 1 MiB message": lambda client, user: [_said(client, user, book(1_040_000))],
    "12,000 full stops": lambda client, user: [_said(client, user, "I said " + "." * 12_000 + "x")],
    "16 kB of key=": lambda client, user: [_said(client, user, "key=" * 4000)],
    "a million-token context": _huge_context,
    "5,000 live messages": lambda client, user: client.publish(user, conversation("flood", 5000, session_length=100)),
}


def hogs(stack):
    client, other = Client(stack.url), Client(stack.url)

    def write():
        """By a new user each time, since a growing history would slow the later ones."""
        time.sleep(0.05)
        return timed(client.say, new_user(), "I bought a loom for 100 euros.", wait="ready")[0]

    usual = p50([write() for _ in range(30)])
    for name, hog in _HOGS.items():
        hog_user, times = new_user(), []
        with ThreadPoolExecutor(1) as pool:
            hogging = pool.submit(
                lambda hog=hog, hog_user=hog_user: timed(lambda: other.until_ready(hog(other, hog_user)))
            )
            while len(times) < 2 or not hogging.done():
                times.append(write())
        seconds = hogging.result()[0] / 1000
        note = f"usual {usual:.0f} ms; p50 {p50(times):.0f}, p95 {p95(times):.0f}; the hog took {seconds:.1f} s"
        yield Figure(f"Slowest short write beside {name} / usual", max(times) / usual, at_most=10, note=note)
