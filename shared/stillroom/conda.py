"""The child process in which `stillroom.assets` talks to a conda channel. It writes only to its scratch folder."""

import asyncio
import os
import re
import signal
import sys
from pathlib import Path

import rattler
from rattler.package_streaming import download_and_extract

SILENCE_SECONDS = 120


async def install(channel: str, spec: str, scratch: Path, prefix: str) -> None:
    """Install into `scratch/files`, with the paths inside the files written for `prefix`, where they will end up."""
    client = rattler.Client.default_client(timeout=SILENCE_SECONDS * 15)
    gateway = rattler.Gateway(cache_dir=scratch / "index", client=client)
    solving = rattler.solve([channel], [spec], gateway=gateway, virtual_packages=rattler.VirtualPackage.detect())
    records = await asyncio.wait_for(solving, SILENCE_SECONDS)
    await rattler.install(
        records, scratch / "files", cache_dir=scratch / "packages", client=client, alternative_target_prefix=prefix
    )


async def unpack(channel: str, spec: str, scratch: Path) -> None:
    """Unpack one package of data without its dependencies, which would be a second Python."""
    client = rattler.Client.default_client(timeout=SILENCE_SECONDS * 15)
    gateway = rattler.Gateway(cache_dir=scratch / "index", client=client)
    found = await asyncio.wait_for(gateway.query([channel], ["noarch"], [spec], recursive=False), SILENCE_SECONDS)
    records = [record for source in found for record in source]
    if not records:
        raise LookupError("the channel does not have it")
    newest = max(records, key=lambda record: (record.version, record.build_number))
    await download_and_extract(client, newest.url, scratch / "files", newest.sha256)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    action, spec, scratch, prefix = sys.argv[1:]
    # A mirror's URL may hold a token, so it comes on standard input and is cut out of any error.
    channel = sys.stdin.read()
    status = 0
    try:
        if action == "install":
            asyncio.run(install(channel, spec, Path(scratch), prefix))
        else:
            asyncio.run(unpack(channel, spec, Path(scratch)))
    except Exception as error:  # noqa: BLE001 - the process's edge, and rattler's errors share no root
        text = str(error).strip().partition("\n")[0] or "the channel did not answer"
        print(re.sub(r"\w+://[^\s)'\"]+", "the channel", text).rstrip(".:")[:300], flush=True)
        status = 1
    # rattler's threads can outlive the interpreter's shutdown and crash it.
    os._exit(status)


if __name__ == "__main__":
    main()
