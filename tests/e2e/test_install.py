"""Stillroom as a user installs it: in a new environment, without the development tools, away from the clone."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import path_with

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]
CPUS = ("x86_64", "aarch64")
PYTHONS = ("3.11", "3.12", "3.13", "3.14")


@pytest.mark.long
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_a_fresh_install(source, tmp_path, monkeypatch):
    if source == "wheel":
        subprocess.run([*UV, "build", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        monkeypatch.setenv("PATH", path_with("git", tmp_path))
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git clone")
    venv = tmp_path / "venv"
    subprocess.run([*UV, "venv", "--python", sys.executable, venv], check=True)
    subprocess.run([*UV, "pip", "install", "--python", venv, package], check=True)

    env = os.environ | {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
    demo = subprocess.run([venv / "bin" / "stillroom", "demo"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert "Every answer was recalled" in demo.stdout


@pytest.mark.long
@pytest.mark.parametrize(
    ("platform", "macos", "python"),
    [
        *((f"{cpu}-manylinux_2_28", "", python) for cpu in CPUS for python in PYTHONS),
        *((f"{cpu}-apple-darwin", "13.0", python) for cpu in CPUS for python in PYTHONS if python != "3.14"),
        ("aarch64-apple-darwin", "14.0", "3.14"),
    ],
)
def test_every_pin_has_a_wheel_on_each_platform_that_the_readme_names(platform, macos, python):
    command = [*UV, "pip", "compile", "pyproject.toml", "--extra", "dev", "--constraint", "constraints.txt"]
    command += ["--only-binary", ":all:", "--python-platform", platform, "--python-version", python]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos}
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
