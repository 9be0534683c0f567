"""schemathesis, driven by the gateway's own OpenAPI document."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

# The proxy has no upstream here.
LEFT_OUT = "^/v1/(chat/completions|models)$"


@pytest.mark.timeout(1500)
@pytest.mark.parametrize(
    ("phases", "examples"), [("fuzzing", 3), pytest.param("coverage,fuzzing", 60, marks=pytest.mark.long)]
)
def test_no_request_that_schemathesis_makes_up_gets_a_server_error(keyed_stack, operator, tmp_path, phases, examples):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{keyed_stack.url}/openapi.json"]
    command += ["--header", f"Authorization: {operator.headers['Authorization']}", "--checks", "not_a_server_error"]
    command += ["--phases", phases, "--max-examples", str(examples), "--seed", "1", "--no-shrink"]
    command += ["--exclude-path-regex", LEFT_OUT, "--suppress-health-check", "all", "--request-timeout", "120"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0 and " passed" in result.stdout, result.stdout[-6000:] + result.stderr[-2000:]
