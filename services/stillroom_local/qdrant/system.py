"""What is asked of the operating system about a shard's files and memory."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

from stillroom.heap import trim

_MADV_PAGEOUT = 21


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync_files(folder: Path) -> None:
    """Safe beside Edge, which renames and deletes a file of its log only once that is on disk."""
    with suppress(FileNotFoundError):
        for name in os.listdir(folder):
            with suppress(FileNotFoundError):
                sync(folder / name)


def release(shard: Path) -> None:
    """Give back freed heap, and the pages of files that Edge keeps mapped but reads only at start."""
    if sys.platform != "linux":
        return
    libc = ctypes.CDLL(None)
    libc.madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
    inside = bytes(shard.resolve())
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        name = line.partition(inside)[2]
        if b"/wal/" in name or b"/payload_index/" in name:
            start, end = (int(address, 16) for address in line.split()[0].split(b"-"))
            libc.madvise(start, end - start, _MADV_PAGEOUT)
    trim(0)
