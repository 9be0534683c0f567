"""Review in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.dashboard.steps import chat, expected, sign_in
from tests.support.browser import button, open_page
from tests.support.person import Person, texts
from tests.support.stack import eventually

pytestmark = pytest.mark.slow


def stage(person, *said, **more):
    """An import stages facts on a stack that has review off."""
    source = Person(person.api)
    chat(source, *said, **more)
    staged = source.export().replace('"accepted"', '"staged"')
    person.api.post(f"{person.path}/import", content=staged).raise_for_status()


def facts(person, status):
    return " ".join(texts(person.facts(status=status)))


@pytest.fixture
def queue(ana, admin, page):
    stage(ana, "I live in Oslo.", "I work as a vet.", "I love rowing.")
    sign_in(page, "review", admin)
    expect(page.locator(".row")).to_have_count(3)
    return page.locator(".row")


def test_facts_are_decided_from_the_keyboard(ana, page, queue):
    page.keyboard.press("j")
    expect(page.locator("mark")).to_contain_text("I work as a vet")
    page.keyboard.type("rka")
    expect(queue).to_have_text([re.compile("rowing")])
    eventually(lambda: "Oslo" in facts(ana, "active") and "vet" in facts(ana, "rejected"))
    page.keyboard.press("a")
    expect(page.get_by_text("Nothing to review")).to_be_visible()


@pytest.mark.parametrize(("verdict", "status"), [("Approve", "active"), ("Reject", "rejected")])
def test_a_double_click_decides_one_fact_keeps_the_focus_and_can_be_undone(ana, page, queue, verdict, status):
    button(page, verdict).dblclick(delay=60)
    expect(button(page, "Undo")).to_be_visible()
    expect(queue).to_have_count(2)
    expect(button(page, verdict)).to_be_focused()
    assert len(ana.facts(status=status)) == 1
    button(page, "Undo").click()
    expect(queue).to_have_count(3)
    assert ana.facts(status=status) == []


def test_a_verdict_from_another_browser_stands(ana, admin, browser, keyed_stack, page, queue):
    with open_page(browser, keyed_stack.url) as other:
        sign_in(other, "review", admin)
        button(other, "Approve").click()
        expect(button(other, "Undo")).to_be_visible()
    button(page, "Reject").click()
    expect(page.get_by_role("alert")).to_contain_text("Already decided")
    assert "Oslo" in facts(ana, "active")
    expected(page, 409)


def test_a_verdict_that_fails_stays_on_show_after_the_next_succeeds(page, queue):
    page.route("**/approve?*", lambda route: route.abort(), times=1)
    button(page, "Approve").click()
    expect(queue).to_have_count(3)
    button(page, "Approve").click()
    expect(button(page, "Undo")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_text(re.compile("^Not approved: .*Oslo[^`]*$"))
    expected(page, "ERR_FAILED")


def test_the_queue_refreshes_and_shows_what_an_approval_would_replace(ana, admin, page):
    chat(ana, "I live in Porto.")
    sign_in(page, "review", admin)
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    stage(ana, "I moved to Bergen.", day="2025-06-01", session_id="later")
    expect(page.locator(".effects")).to_have_text(re.compile("Approving it replaces.*Porto"))


def test_the_playground_says_that_facts_wait(ana, admin, page):
    stage(ana, "I'm allergic to sesame.")
    sign_in(page, "playground?user=ana&query=sesame", admin)
    page.get_by_role("link", name="wait for review").click()
    expect(page.locator(".verdict")).to_contain_text("sesame")
