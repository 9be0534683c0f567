import pytest

from tests.support.browser import open_page, start_browser
from tests.support.person import Person


@pytest.fixture(scope="module")
def browser():
    """One to a file: while it runs, Playwright has this thread's event loop."""
    with start_browser() as running:
        yield running


@pytest.fixture
def page(browser, keyed_stack):
    with open_page(browser, keyed_stack.url) as opened:
        yield opened


@pytest.fixture
def admin(with_key):
    return with_key()


@pytest.fixture
def ana(admin):
    return Person(admin, "ana")
