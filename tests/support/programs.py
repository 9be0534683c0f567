"""The system's programs: a few that any machine has, and others that a test must ask for by name."""

import os
import shutil
import sys
from pathlib import Path

import pytest

MACHINE_PATH = os.environ.get("PATH", os.defpath)
"""PATH as it was before the tests narrowed it."""

_ON_EVERY_MACHINE = (
    "basename", "bash", "cat", "cp", "date", "grep", "gzip", "ls", "mkdir", "mv", "rm", "sed", "seq", "sh", "sleep",
    "tar", "true", "uname",
)  # fmt: skip


def bare_path(folder):
    """A PATH with only this Python's environment and what any machine has, which is linked into `folder`."""
    for name in _ON_EVERY_MACHINE:
        if found := shutil.which(name, path=MACHINE_PATH):
            (folder / name).symlink_to(found)
    return f"{Path(sys.executable).parent}{os.pathsep}{folder}"


def path_with(name, folder):
    """PATH and one more program, for a process that looks it up by itself. It is linked into `folder`."""
    (folder / name).symlink_to(system_program(name))
    return f"{os.environ['PATH']}{os.pathsep}{folder}"


def system_program(*names):
    """The path of the first of `names` that the machine has."""
    for name in names:
        if found := shutil.which(name, path=MACHINE_PATH):
            return found
    return skip_outside_ci(f"{names[0]} is not installed", ".ci/run should have installed it")


def skip_outside_ci(reason, remedy):
    """Skip the test for something that the machine lacks. CI must run every test, so there it fails."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason}; {remedy}")
    pytest.skip(reason)
