"""Fixtures that every suite shares: bare stores, one running stack, and fresh user ids."""

import os
import re
import shutil
import uuid

import pytest

from tests.support.programs import bare_path
from tests.support.stack import start_stack, start_store

# Where downloads live, which server builds to test on, and the tests' own STILLROOM_TEST_* switches.
_KEPT = re.compile(r"STILLROOM_(CACHE_DIR|CONDA_CHANNEL|REDIS_SERVER|MONGOD|TEST_.*)")
_DROPPED = re.compile(r"(STILLROOM|OPENAI|ANTHROPIC)_.*", re.IGNORECASE)


def pytest_configure():
    """A developer's settings must not point a test at their own stores, or spend their API keys."""
    for name in list(os.environ):
        if _DROPPED.fullmatch(name) and not _KEPT.fullmatch(name):
            del os.environ[name]


@pytest.fixture(scope="session", autouse=True)
def _away_from_dotenv(tmp_path_factory):
    """`.env` is read from the working folder, by tests and by the processes that they start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(scope="session", autouse=True)
def _as_on_a_new_machine(tmp_path_factory):
    """Hide the programs that happen to be installed, so that a test which assumes one fails everywhere, CI included."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("STILLROOM_REDIS_SERVER", "STILLROOM_MONGOD"):
            if found := shutil.which(os.environ.get(variable, "")):
                patch.setenv(variable, found)
        patch.setenv("PATH", bare_path(tmp_path_factory.mktemp("bin")))
        yield


@pytest.fixture(scope="session")
def redis_url():
    with start_store("redis") as url:
        yield url


@pytest.fixture(scope="session")
def mongo_url():
    with start_store("mongo") as url:
        yield url


@pytest.fixture(scope="session")
def qdrant_url():
    with start_store("qdrant") as url:
        yield url


@pytest.fixture(scope="session")
def stack():
    """One stack with default settings and no keys. Tests share it, so each uses its own `user`."""
    with start_stack() as running:
        yield running


@pytest.fixture(scope="session")
def api(stack):
    with stack.client() as client:
        yield client


@pytest.fixture
def user():
    return f"user-{uuid.uuid4().hex[:12]}"
