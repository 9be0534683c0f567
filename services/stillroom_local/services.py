"""Stillroom's own services, and how one is run."""

import os
import sys
from typing import NoReturn

from stillroom.errors import SetupError

WORKERS = ("extraction", "embedding", "warmup", "learning")
MAX_REPLICAS = 64

# Services scale by process. A pool of threads and a heap for each, in every process, would only cost memory.
FRUGAL = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "MALLOC_ARENA_MAX": "2",
}


def frugal(service: str) -> dict[str, str]:
    """Planning for a large user makes many small objects at once, whose memory Python's own allocator would keep."""
    return FRUGAL | ({"PYTHONMALLOC": "malloc"} if service == "warmup" else {})


def module_command(module: str) -> list[str]:
    # -P: a file in the user's working folder, such as redis.py, must not stand in for a library.
    return [sys.executable, "-P", "-m", module]


def serve(service: str, env: dict[str, str]) -> NoReturn:
    """Become the service, so that signals reach it and the command line's imports are not kept in memory."""
    command = module_command(f"stillroom_{service}")
    os.execve(command[0], command, frugal(service) | os.environ | env)


def parse_scale(text: str) -> dict[str, int]:
    """Read `extraction=2,embedding=2`. A service that is not named runs once."""
    scale = dict.fromkeys((*WORKERS, "gateway"), 1)
    for pair in filter(str.strip, text.split(",")):
        name, _, count = (word.strip() for word in pair.partition("="))
        if name not in scale:
            raise SetupError(f"Cannot scale {name!r}. Name one of {', '.join(scale)}, as in --scale extraction=2.")
        least = int(name == "gateway")
        if not (count.isdecimal() and len(count) < 4 and least <= int(count) <= MAX_REPLICAS):
            kind = "gateways" if least else f"{name} workers"
            raise SetupError(f"The number of {kind} must be from {least} to {MAX_REPLICAS}, as in --scale {name}=2.")
        scale[name] = int(count)
    return scale
