"""More requests than the gateway can answer, clients that stall, and users who send far more than others."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from tests.support.inside import paused
from tests.support.person import Person, ok, refused
from tests.support.stack import eventually, start_stack
from tests.support.talk import book, conversation

pytestmark = pytest.mark.slow

LIMITS = {"MAX_REQUESTS": "2", "QUEUE_SECONDS": "0.5", "UPLOAD_MEMORY_MB": "16", "IDLE_SECONDS": "3"}


@pytest.fixture(scope="module")
def stack():
    with start_stack({f"STILLROOM_{name}": value for name, value in LIMITS.items()}) as running:
        yield running


@pytest.fixture
def ana(stack):
    eventually(stack.is_ready)
    with stack.client() as api:
        yield Person(api)


def connection(stack, sent):
    client = socket.create_connection(("127.0.0.1", httpx.URL(stack.url).port), timeout=60)
    client.sendall(sent)
    return client


def upload(size):
    return f"POST /v1/messages HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n\r\n{{".encode()


def test_requests_beyond_the_limit_get_429_while_probes_are_answered(stack, ana):
    with ThreadPoolExecutor(4) as pool, paused(stack, "mongo"):
        asked = [pool.submit(ana.call, "GET", "/v1/memories") for _ in range(4)]
        shed = eventually(lambda: len(done := [one.result() for one in asked if one.done()]) >= 2 and done)
        ok(ana.api.get("/healthz"))
    assert all(refused(answer, 429, "more requests") and answer.headers["Retry-After"] for answer in shed)
    assert sorted(one.result().status_code for one in asked) == [200, 200, 429, 429]


def test_silent_and_half_sent_connections_are_closed_and_stalled_uploads_are_bounded(stack, ana):
    with ExitStack() as opened:
        promises = [opened.enter_context(connection(stack, upload(16 << 20))) for _ in range(2)]
        refused(ana.api.post("/v1/messages", content=b" " * 200_000), 422)  # what is only announced takes no room
        most, probe = upload(10 << 20) + b" " * (9 << 20), b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
        sent = (b"", probe[:25], probe + probe[:8], most, most, upload(50))
        silent, half, second, *large, small = (opened.enter_context(connection(stack, data)) for data in sent)
        ana.say("I keep bees.")
        assert [client.recv(12)[-3:] for client in promises] == [b"408", b"408"]
        second.settimeout(20)
        assert second.makefile("rb").read().count(b"HTTP/1.1") == 1
        assert sorted(client.recv(12)[-3:] for client in large) == [b"408", b"429"]
        assert (silent.recv(1), half.recv(1), small.recv(12)[-3:]) == (b"", b"", b"408")
    refused(ana.api.post("/v1/messages", content=b" " * (15 << 20)), 422)  # the room was given back


@pytest.mark.parametrize("hog", ["pastes", "flood"])
def test_a_short_message_is_ready_while_another_users_large_work_is_not(ana, hog):
    other = Person(ana.api)
    if hog == "pastes":
        published = other.say(book(200_000, 1), book(200_000, 2), wait=None)
    else:
        sessions = conversation("flood", 1500, session_length=500)
        published, *_ = [other.say(*turns, session_id=name, wait=None) for name, turns in sessions]
    ana.say("I keep bees.")
    assert other.status(published) in ("queued", "stored")
    other.erase()
