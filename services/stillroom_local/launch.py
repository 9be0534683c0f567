"""A stack that lives as long as a `with` block."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stillroom.errors import SetupError
from stillroom_local.services import module_command
from stillroom_local.warden import Warden

if TYPE_CHECKING:
    from stillroom import Stillroom

_STOP_SECONDS = 30


@contextmanager
def running(
    path: str | os.PathLike[str] | None = None,
    *,
    user_id: str | None = None,
    api_key: str | None = None,
    env: Mapping[str, str] | None = None,
) -> Iterator["Stillroom"]:
    """Run the whole stack on a free port, and give a client of it.

        with stillroom_local.running("memory") as memory:
            memory.add("I keep bees.", user_id="ana", session_id="s1", wait="ready")

    Data stays in the folder `path`; with none it is thrown away. `env` adds settings, such as
    `{"STILLROOM_REVIEW": "on"}`. No process outlives the block, even if this one is killed.
    """
    from stillroom import Stillroom

    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="stillroom-")) if path is None else path
        variables = {**os.environ, **(env or {})}
        stack = cleanup.enter_context(launched(Path(folder), variables))
        key = api_key or variables.get("STILLROOM_ADMIN_KEY")
        yield cleanup.enter_context(Stillroom(stack["gateway"], key, user_id=user_id))


@contextmanager
def launched(path: Path, env: Mapping[str, str], port: int = 0, cwd: Path | None = None) -> Iterator[dict[str, Any]]:
    """Run the stack in a child process, which leaves this one's signals and event loop alone. Gives `stack.json`."""
    command = [*module_command("stillroom_local"), str(path.expanduser().absolute()), str(port)]
    with closing(Warden()) as warden, warden.spawn(command, env, subprocess.PIPE, None, cwd) as up:
        try:
            assert up.stdout
            answer = json.loads(up.stdout.readline() or "{}")
            if "gateway" not in answer:
                raise SetupError(answer.get("error") or f"The stack ended as it started. See the logs in {path}.")
            yield answer
        finally:
            up.terminate()
            try:
                with suppress(subprocess.TimeoutExpired):
                    up.wait(_STOP_SECONDS)
            finally:
                up.kill()
