"""`python -m stillroom_local.qdrant --port PORT --data DIR`"""

import argparse
import asyncio
import fcntl
import os
import signal
import socket
import sys
from pathlib import Path
from typing import NoReturn

import uvicorn
import uvloop

from stillroom_local.qdrant.app import App, report
from stillroom_local.qdrant.storage import Storage

_RETRY_SECONDS = 30


def _refuse(reason: str) -> NoReturn:
    print(reason, file=sys.stderr)
    sys.exit(2)


async def _keep_up(storage: Storage) -> None:
    while True:
        try:
            await storage.keep_up()
        except Exception as error:  # noqa: BLE001 - a full disk must not end reads, nor all later upkeep
            report("upkeep failed", error)
            for collection in storage.collections.values():
                collection.drop_copy()
            await asyncio.sleep(_RETRY_SECONDS)


async def _serve(storage: Storage, listener: socket.socket) -> None:
    config = uvicorn.Config(
        App(storage),
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=30,
        timeout_graceful_shutdown=2,
    )
    upkeep = asyncio.create_task(_keep_up(storage))
    try:
        await uvicorn.Server(config).serve([listener])
    finally:
        upkeep.cancel()
        storage.close()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m stillroom_local.qdrant")
    parser.add_argument("--port", type=int, required=True, help="on 127.0.0.1")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--purge-seconds", type=float, default=600, help="how long after a delete files are rewritten")
    options = parser.parse_args()
    os.umask(0o077)
    try:
        options.data.mkdir(parents=True, exist_ok=True)
        fcntl.flock(os.open(options.data / "lock", os.O_CREAT | os.O_WRONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        listener = socket.create_server(("127.0.0.1", options.port))
    except BlockingIOError:
        _refuse(f"Another local Qdrant is using {options.data}. Stop it, or choose another folder.")
    except OSError as error:
        _refuse(f"The local Qdrant cannot use {options.data} and port {options.port}: {error.strerror}.")
    try:
        storage = Storage(options.data, options.purge_seconds)
    except Exception as error:  # noqa: BLE001 - Edge raises a bare Exception
        _refuse(
            f"The index in {options.data} cannot be opened ({type(error).__name__}). "
            "Delete that folder and run `stillroom reindex`, which rebuilds it from MongoDB."
        )
    # uvicorn raises the signal again once it has stopped, which would end the process before the shards are closed.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    uvloop.run(_serve(storage, listener))


if __name__ == "__main__":
    main()
