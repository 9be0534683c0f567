"""System programs that only some tests need."""

import os
import shutil

import pytest


def system_program(*names):
    """The path of the first of `names` on PATH. With none the test is skipped, but in CI, which installs them."""
    for name in names:
        if found := shutil.which(name):
            return found
    reason = f"{names[0]} is not installed"
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason}; .ci/run should have installed it")
    pytest.skip(reason)
