"""Free ports on loopback, and whether what listens on one is ready."""

import http.client
import random
import socket
from collections.abc import Collection
from contextlib import suppress

from stillroom.errors import SetupError

LOOPBACK = "127.0.0.1"

# Below the range that Linux and macOS give to outgoing connections, one of which could otherwise take the port of a
# part that is being restarted.
_RANGE = range(20_000, 32_000)


def bind_error(port: int, host: str = LOOPBACK) -> OSError | None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        return error
    return None


def _reserve(port: int) -> bool:
    """Leaves the port in TIME_WAIT. A server may still take it, but a stack that starts beside ours will not."""
    with suppress(OSError), socket.socket() as server:
        server.bind((LOOPBACK, port))
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        server.listen()
        with socket.create_connection((LOOPBACK, port)):
            server.accept()[0].close()
        return True
    return False


def free_port(preferred: object = None, avoid: Collection[int] = ()) -> int:
    """A port that nothing listens on: `preferred` if it is one."""
    if isinstance(preferred, int) and preferred in _RANGE and preferred not in avoid and not bind_error(preferred):
        return preferred
    for port in random.SystemRandom().sample(_RANGE, 500):
        if port not in avoid and _reserve(port):
            return port
    raise SetupError(f"No port from {_RANGE.start} to {_RANGE.stop} is free on {LOOPBACK}. Check that loopback is up.")


def accepts(port: int) -> bool:
    try:
        socket.create_connection((LOOPBACK, port), timeout=1).close()
    except OSError:
        return False
    return True


def answers_ping(port: int) -> bool:
    """Redis listens while it still loads its log, and answers `LOADING` until it is done."""
    try:
        with socket.create_connection((LOOPBACK, port), timeout=1) as connection:
            connection.sendall(b"PING\r\n")
            return connection.recv(16).startswith(b"+PONG")
    except OSError:
        return False


def answers_http(port: int, path: str, host: str = LOOPBACK) -> bool:
    connection = http.client.HTTPConnection(host, port, timeout=2)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
