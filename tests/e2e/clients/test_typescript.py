"""The TypeScript client, built in a copy of its folder by a Node from conda-forge."""

import os
import shutil
import subprocess

import pytest

from stillroom.assets import conda_program
from tests.support.manual import PAGES, ROOT, blocks
from tests.support.proxied import ADMIN_KEY
from tests.support.scripted_llm import with_a_tool_call

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(stack, server):
    env = os.environ | {"PATH": f"{conda_program('nodejs=24', 'node').parent}{os.pathsep}{os.environ['PATH']}"}
    env |= {"STILLROOM_URL": stack.url, "STILLROOM_API_KEY": ADMIN_KEY, "MODEL_URL": server.url}
    env |= {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": "unused"}

    def run(folder, *command):
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-3000:]
        return done.stdout

    return run


@pytest.fixture(scope="module")
def package(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("typescript") / "package"
    shutil.copytree(
        ROOT / "shared/packages/typescript", folder, ignore=shutil.ignore_patterns("node_modules", "dist", "*.tgz")
    )
    run(folder, "npm", "install")
    run(folder, "npm", "pack")
    return folder


def test_its_types_are_those_of_the_gateway(run, package):
    run(package, "npm", "run", "types", "--", "--check")


def test_eslint_and_tsc_pass(run, package):
    run(package, "npm", "run", "lint")


def test_its_own_tests_pass(run, package, upstream):
    upstream.answer = with_a_tool_call
    assert "fail 0" in run(package, "npm", "test")


def test_the_tarball_runs_its_example_in_an_empty_folder(run, package, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    run(tmp_path, "npm", "install", *package.glob("*.tgz"))
    assert [path.name for path in (tmp_path / "node_modules").glob("[!.]*")] == ["stillroom"]
    assert "React" in run(tmp_path, "node", "node_modules/stillroom/examples/remember.mjs")


@pytest.mark.parametrize("code", [pytest.param(code, id=page.stem) for page in PAGES for _, code in blocks(page, "ts")])
def test_the_example_works_as_pasted(run, package, stack, upstream, code):
    (package / "examples/pasted.ts").write_text(
        code.replace("http://127.0.0.1:8420", stack.url).replace('"unused"', f'"{ADMIN_KEY}"')
    )
    assert run(package, "node", "examples/pasted.ts").strip()
