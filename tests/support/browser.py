"""A real Chromium for the dashboard's tests."""

import os
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.programs import MACHINE_PATH, system_program

_PATIENCE_MS = 60_000
_QUIET = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]


@contextmanager
def start_browser():
    path = system_program("chromium", "chromium-browser", "google-chrome")
    env = os.environ | {"PATH": MACHINE_PATH}  # its launcher is a shell script
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET, env=env)


@contextmanager
def open_page(browser, url, **options):
    """A fresh tab. It fails the test on any console error that is still in `page.errors` at the end."""
    with browser.new_context(base_url=url, **options) as context:
        page = context.new_page()
        page.set_default_timeout(_PATIENCE_MS)
        page.errors = []
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        yield page
        assert not page.errors, page.errors


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)
