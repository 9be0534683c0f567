"""Every `sh` and `python` example in the README and the docs, run as a new user would paste it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from stillroom.settings import Settings
from tests.support.manual import PAGES, blocks
from tests.support.person import Person
from tests.support.programs import path_with
from tests.support.scripted_llm import ScriptedLLM
from tests.support.stack import start_stack

NOT_RUN = {
    r"\bdocker compose\b": "needs Docker",
    r"\bstillroom up\b|\bmake (run|install)\b|^prometheus ": "installs, or runs a server in the foreground",
    r"STILLROOM_EMBEDDER=openai|STILLROOM_TEST_QDRANT_URL": "needs a real provider or a Qdrant server",
    r"\bsystemctl\b|--install-timer": "would change the services of whoever runs the tests",
    r"\bbackup\.(tar\.gz|time)\b": "needs a stopped stack: test_backup.py runs it from the page",
    r"\bmake (bench|chaos|test)|-m tests\.|\bpytest\b": "is a test suite or a benchmark itself",
}
SLOW = r"\bstillroom (eval|fit|reindex|demo|learn demo)\b|stillroom_local\.running"
# curl exits with 0 when the server refuses.
STRICT_SHELL = """set -euo pipefail
curl() { command curl --fail-with-body "$@"; }
"""


def examples():
    for page in PAGES:
        for number, (language, code) in enumerate(blocks(page, "sh", "bash", "python"), 1):
            reasons = [reason for pattern, reason in NOT_RUN.items() if re.search(pattern, code, re.MULTILINE)]
            marks = [pytest.mark.skip(reason=reason) for reason in reasons]
            marks += [pytest.mark.long if re.search(SLOW, code) else pytest.mark.slow]
            yield pytest.param(page, language, code, id=f"{page.stem}-{number}", marks=marks)


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    """The environment of someone with an empty home, a running stack and a model.

    Not the shared stack: the examples use the proxy, and change what a whole tenant sees.
    """
    home = tmp_path_factory.mktemp("home")
    with ScriptedLLM(answer=lambda request: f"I was given {request.body}") as llm:
        upstream = {"STILLROOM_PROXY_UPSTREAM": f"{llm.url}/v1", "STILLROOM_PROXY_ANTHROPIC_UPSTREAM": llm.url}
        with start_stack(upstream, data=home / ".local/share/stillroom") as stack:
            with stack.client(headers={"X-Request-ID": "REQUEST_ID"}) as api:  # the placeholder of monitoring.md
                Person(api).say("I keep bees.")
            yield {name: value for name, value in os.environ.items() if name.startswith(("STILLROOM_", "PYTHON"))} | {
                "HOME": str(home),
                "PATH": os.environ["PATH"],
                "STILLROOM_URL": stack.url,
                "STILLROOM_CACHE_DIR": str(Settings.load().cache_dir),
                "OPENAI_BASE_URL": f"{llm.url}/v1",
                "OPENAI_API_KEY": "scripted",
                "ANTHROPIC_BASE_URL": llm.url,
                "ANTHROPIC_API_KEY": "scripted",
            }


@pytest.mark.parametrize(("page", "language", "code"), list(examples()))
def test_the_example_works_as_pasted(reader, page, language, code, tmp_path):
    ports = set(re.findall(r"(?:localhost|127\.0\.0\.1):(\d+)", code))
    assert ports <= {"8420"}, "It would call a server that the tests did not start. List it in NOT_RUN."
    code = code.replace(":8420", f":{reader['STILLROOM_URL'].rpartition(':')[2]}")
    folder = Path(reader["HOME"]) / page.stem
    folder.mkdir(exist_ok=True)
    # The one program that an example may assume, beyond those of every machine.
    env = reader | ({"PATH": path_with("curl", tmp_path)} if "curl " in code else {})
    command = [sys.executable, "-c", code] if language == "python" else ["bash", "-c", STRICT_SHELL + code]
    done = subprocess.run(command, cwd=folder, env=env, input="", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    if page.name == "README.md":
        # Each of its examples ends by recalling what it, or the one before, has said.
        assert re.search("React|Porto", done.stdout.splitlines()[-1] if language == "sh" else done.stdout)
