"""One stack with keys, whose upstreams are a scripted model."""

import pytest

from tests.support.proxied import ADMIN_KEY, ANTHROPIC_KEY, UPSTREAM_KEY
from tests.support.scripted_llm import ScriptedLLM
from tests.support.stack import start_stack


@pytest.fixture(scope="session")
def server():
    with ScriptedLLM() as running:
        yield running


@pytest.fixture(scope="session")
def stack(server):
    env = {"STILLROOM_PROXY_UPSTREAM": f"{server.url}/v1/", "STILLROOM_PROXY_API_KEY": UPSTREAM_KEY}
    env |= {"STILLROOM_PROXY_ANTHROPIC_UPSTREAM": server.url, "STILLROOM_PROXY_ANTHROPIC_API_KEY": ANTHROPIC_KEY}
    with start_stack(env | {"STILLROOM_ADMIN_KEY": ADMIN_KEY}) as running:
        yield running


@pytest.fixture(scope="session")
def api(stack):
    with stack.client(headers={"Authorization": f"Bearer {ADMIN_KEY}"}) as client:
        yield client


@pytest.fixture
def upstream(server):
    server.reset()
    return server
