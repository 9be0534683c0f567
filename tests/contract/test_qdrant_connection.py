"""The connection to Qdrant, against a server that misbehaves as told."""

import asyncio
import gzip
import json
import re
from collections import deque
from contextlib import suppress

import pytest

from stillroom.errors import Unavailable
from stillroom.settings import Settings
from stillroom.stores.qdrant.connection import Refused, answer, connect


def counted(number):
    return json.dumps({"result": {"count": number}}).encode()


def reply(body, status=200, headers=b""):
    return b"HTTP/1.1 %d X\r\n%sContent-Length: %d\r\n\r\n%s" % (status, headers, len(body), body)


class Scripted:
    """Each step is bytes to send, None to hang up, or a future that gives either."""

    def __init__(self):
        self.script, self.heads, self.connections = deque(), [], 0

    async def serve(self, reader, writer):
        self.connections += 1
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                self.heads.append(await reader.readuntil(b"\r\n\r\n"))
                await reader.readexactly(int(re.search(rb"Content-Length: (\d+)", self.heads[-1])[1]))
                step = self.script.popleft()
                if (step := await step if asyncio.isfuture(step) else step) is None:
                    break
                writer.write(step)
        writer.close()

    async def count(self, *steps, seconds=30):
        self.script.extend(steps)
        return (await answer(self.client.count("c"), seconds)).count


@pytest.fixture
async def qdrant():
    scripted = Scripted()
    async with await asyncio.start_server(scripted.serve, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/behind/proxy"
        scripted.client = connect(Settings(qdrant_url=url, qdrant_api_key="key-1"))
        yield scripted
        await scripted.client.close()


async def test_one_connection_carries_the_key_and_plain_chunked_and_compressed_replies(qdrant):
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (counted(2)[:5], counted(2)[5:], b""))
    assert await qdrant.count(reply(counted(1))) == 1
    assert await qdrant.count(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks) == 2
    assert await qdrant.count(reply(gzip.compress(counted(3)), headers=b"Content-Encoding: gzip\r\n")) == 3
    assert qdrant.connections == 1
    assert qdrant.heads[0].startswith(b"POST /behind/proxy/collections/c/points/count ")
    assert b"api-key: key-1" in qdrant.heads[0]


async def test_a_connection_that_the_server_closes_is_replaced(qdrant):
    assert await qdrant.count(reply(counted(2), headers=b"Connection: close\r\n")) == 2
    assert await qdrant.count(reply(counted(3))) == 3
    assert qdrant.connections == 2


async def test_a_late_reply_is_never_taken_for_that_of_the_next_request(qdrant):
    await qdrant.count(reply(counted(0)))
    late = asyncio.get_running_loop().create_future()
    with pytest.raises(Unavailable, match="no answer"):
        await qdrant.count(late, seconds=0.1)
    late.set_result(reply(counted(1)))
    assert await qdrant.count(reply(counted(2))) == 2


@pytest.mark.parametrize(
    ("step", "error", "words"),
    [
        (None, Unavailable, "STILLROOM_QDRANT_URL"),
        (b"-ERR unknown command\r\n\r\n", Unavailable, "STILLROOM_QDRANT_URL"),
        (reply(b"<html>"), Unavailable, "STILLROOM_QDRANT_URL"),
        (reply(b"{}", 401), Unavailable, "STILLROOM_QDRANT_API_KEY"),
        (reply(b"{}", 429, b"Retry-After: 3\r\n"), Unavailable, "rate limit"),
        (reply(b"{}", 503), Unavailable, "503"),
        (reply(b'{"status": {"error": "a payload"}}', 400), Refused, "400"),
    ],
)
async def test_failures_become_ours_and_name_the_remedy(qdrant, step, error, words):
    with pytest.raises(error, match=words) as caught:
        await qdrant.count(step)
    assert "payload" not in str(caught.value)
