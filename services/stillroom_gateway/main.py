"""The gateway's process."""

import asyncio
import gc
import socket
from contextlib import AsyncExitStack, suppress

import uvicorn

from stillroom.errors import SetupError, Unavailable
from stillroom.logs import log
from stillroom.providers.classifier import load_classifier
from stillroom.providers.embedders import load_embedder
from stillroom.providers.tokens import TokenCounter
from stillroom.service import port_taken, run_service, when_available
from stillroom.settings import Settings
from stillroom_gateway.http.connections import impatient_protocol
from stillroom_gateway.http.middleware import Admission
from stillroom_gateway.locality import is_loopback
from stillroom_gateway.settings import GatewaySettings
from stillroom_gateway.wiring import Gateway, wire

DEFAULT_PORT = 8420

_SECONDS_FOR_QDRANT = 10
"""After this it starts without, and answers from what is left."""


def _bind(host: str, port: int, *, shared: bool = False) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, reuse_port=shared)
    except OSError as error:
        raise port_taken(host, port, error) from None


async def _open_stores(gateway: Gateway, host: str, limits: GatewaySettings) -> None:
    await when_available(gateway.database.mongo.prepare)
    await when_available(gateway.keyring.look_for_keys)
    if not (is_loopback(host) or gateway.keyring.locked or limits.allow_open_network):
        raise SetupError(
            f"The gateway has no keys, so it will not listen on {host}. Set STILLROOM_ADMIN_KEY, "
            "or STILLROOM_ALLOW_OPEN_NETWORK=on to let anyone who reaches it read and erase every memory."
        )
    with suppress(TimeoutError):
        await asyncio.wait_for(when_available(gateway.health.checks["qdrant"]), _SECONDS_FOR_QDRANT)
    with suppress(Unavailable):
        await gateway.recovery.ensure()
    await gateway.health.check_all()


async def serve(settings: Settings) -> None:
    limits, embedder = GatewaySettings.load(), await when_available(load_embedder)
    gateway = wire(settings, limits, embedder, await load_classifier(embedder), TokenCounter.load())
    async with AsyncExitStack() as running:
        await _open_stores(gateway, settings.host, limits)
        for close in gateway.closers:
            running.push_async_callback(close)
        for chore in gateway.chores:
            running.callback(asyncio.ensure_future(chore()).cancel)
        server = _bind(settings.host, DEFAULT_PORT if settings.port is None else settings.port)
        shared = [_bind(settings.host, limits.shared_port, shared=True)] if limits.shared_port else []
        # Warm copies are many long-lived objects, and a full collection of them would show in the slowest reads.
        gc.freeze()
        gc.set_threshold(700, 10, 100)
        config = uvicorn.Config(
            Admission(gateway.app, gateway.keyring, limits),
            http=impatient_protocol(limits.idle_seconds),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        log.info("started", port=server.getsockname()[1])
        await _Server(config).serve([server, *shared])


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: object) -> None:
        """uvicorn's own would raise the signal again once it has stopped, before the features have."""
        self.force_exit, self.should_exit = self.should_exit, True


def main() -> None:
    run_service("gateway", serve)
