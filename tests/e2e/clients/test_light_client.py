"""`stillroom-client`, installed as an application would install it."""

import os
import subprocess
import sys

import pytest

from tests.support.manual import ROOT, blocks
from tests.support.programs import path_with
from tests.support.proxied import ADMIN_KEY

UV = [sys.executable, "-m", "uv", "--quiet"]
FOLDER = "shared/packages/python-client"


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file() and not path.is_symlink()) / 1e6


@pytest.fixture
def venv(tmp_path):
    subprocess.run([*UV, "venv", "--python", sys.executable, tmp_path / "venv"], check=True)
    return tmp_path / "venv"


def install(venv, *arguments):
    subprocess.run([*UV, "pip", "install", "--python", venv, "--compile-bytecode", *arguments], check=True)


def readme_example(venv, stack):
    [code] = [code for _, code in blocks(ROOT / "README.md", "python") if "from stillroom" in code]
    env = os.environ | {"PYTHONPATH": "", "STILLROOM_URL": stack.url, "STILLROOM_API_KEY": ADMIN_KEY}
    code += "import stillroom; [getattr(stillroom, name) for name in stillroom.__all__ if 'Publisher' not in name]"
    done = subprocess.run([venv / "bin/python", "-c", code], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git clone")
def test_from_a_git_url_it_is_small_and_runs_the_readmes_example(venv, stack, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", path_with("git", tmp_path))
    empty, package = megabytes(venv), f"git+{ROOT.as_uri()}#subdirectory={FOLDER}"
    install(venv, package)
    assert megabytes(venv) - empty <= 25
    assert "Porto" in readme_example(venv, stack)
    install(venv, "--dry-run", package, "openai<3")


@pytest.mark.long
def test_the_lowest_versions_that_it_allows_work(venv, stack):
    install(venv, "--resolution", "lowest-direct", "--requirements", ROOT / FOLDER / "pyproject.toml")
    install(venv, "--no-deps", ROOT / FOLDER)
    assert "Porto" in readme_example(venv, stack)
