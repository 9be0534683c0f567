import os
import subprocess

import httpx
import pytest

from tests.support.stack import STILLROOM

pytestmark = pytest.mark.slow


def test_a_gateway_with_no_keys_will_not_listen_beyond_loopback(stack):
    env = os.environ | stack.env | {"STILLROOM_HOST": "0.0.0.0", "STILLROOM_PORT": "0"}
    result = subprocess.run([*STILLROOM, "serve", "gateway"], env=env, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2 and "STILLROOM_ALLOW_OPEN_NETWORK" in result.stderr


def test_every_service_answers_its_probes(stack):
    urls = [url.removesuffix("/metrics") for urls in stack.info["metrics"].values() for url in urls]
    assert len(urls) == 5
    for url in urls:
        assert [httpx.get(f"{url}/{probe}", trust_env=False).status_code for probe in ("healthz", "readyz")] == [
            200
        ] * 2
        assert "stillroom_" in httpx.get(f"{url}/metrics", trust_env=False).text
