"""People and the Playground in a real browser, on a gateway with no keys."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, open_page, start_browser
from tests.support.stack import eventually

MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"


@pytest.fixture(scope="module")
def browser():
    with start_browser() as running:
        yield running


@pytest.fixture
def page(browser, stack):
    with open_page(browser, stack.url) as opened:
        yield opened


def say(api, user, session, *texts, at="2025-03-01T09:00:00Z", **fields):
    messages = [{"role": "user", "content": text, "created_at": at} for text in texts]
    body = {"user_id": user, "session_id": session, "messages": messages, "wait": "ready"} | fields
    assert api.post("/v1/messages", json=body).json()["status"] == "ready"


def write(api, user, text, **fields):
    return api.post("/v1/memories", json={"user_id": user, "text": text} | fields).raise_for_status().json()["id"]


def texts(api, user):
    return [memory["text"] for memory in api.get("/v1/memories", params={"user_id": user}).json()["memories"]]


def test_the_page_comes_under_a_strict_policy_and_only_its_own_files_are_served(api):
    index = api.get("/")
    policy = index.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "script-src 'self';" in policy and "unsafe" not in policy
    script = api.get("/dashboard/app.js")
    assert script.headers["content-type"].startswith("text/javascript")
    assert api.get("/dashboard/app.js", headers={"If-None-Match": script.headers["etag"]}).status_code == 304
    assert api.get("/dashboard/%2e%2e/routes.py").status_code == 404


def test_a_fact_shows_how_it_changed_and_its_quote_in_the_conversation(api, user, page):
    say(api, user, "first", "I live in Porto.")
    say(api, user, "later", "Hello again!", "What a week. I moved to Bergen.", at="2025-06-01T09:00:00Z")
    page.goto(f"/#/people?user={user}")
    page.get_by_label("Kind").select_option("fact")
    expect(page.locator(".row")).to_have_text([re.compile("Bergen")])
    page.locator(".row").press("Enter")
    expect(page.locator(".timeline li")).to_have_text([re.compile("Bergen.*current"), re.compile("Porto.*superseded")])
    expect(page.locator(".turn mark")).to_contain_text("I moved to Bergen")
    expect(page.locator(".turn mark")).not_to_contain_text("What a week")
    page.get_by_text("Open the whole conversation").click()
    expect(page.locator("main .turn .text")).to_have_text(["Hello again!", "What a week. I moved to Bergen."])
    expect(page.get_by_role("dialog")).to_have_count(0)

    button(page, "Erase session").click()
    button(page.get_by_role("dialog"), "Erase").click()
    expect(page.locator(".row .text")).to_have_text(["first"])


def test_a_memory_is_searched_edited_and_deleted_and_its_user_exported_and_erased(api, user, page):
    user += "/é #?&"
    write(api, user, "The kayak is yellow.")
    write(api, user, "Invoices go out on Fridays.")
    page.goto("/#/people")
    page.get_by_label("User id").fill(user)
    page.keyboard.press("Enter")
    expect(page.locator(".row")).to_have_count(2)
    page.keyboard.press("/")
    page.keyboard.type("kayak colour\n")
    expect(page.locator(".row").first).to_contain_text("kayak")

    page.locator(".row").first.click()
    button(page, "Edit").click()
    page.get_by_label("Text").fill("The kayak is red.")
    button(page, "Save").click()
    expect(page.locator(".lead .text")).to_have_text("The kayak is red.")
    assert "The kayak is red." in texts(api, user)
    button(page, "Delete").click()
    button(page.locator(".question"), "Delete").click()
    expect(page.locator(".row .text")).to_have_text(["Invoices go out on Fridays."])

    with page.expect_download() as download:
        button(page, "Export").click()
    assert "Fridays" in json.dumps([json.loads(line) for line in download.value.path().read_text().splitlines()])

    button(page, "Erase").click()
    expect(button(page.get_by_role("dialog"), "Erase")).to_be_disabled()
    page.keyboard.press("Escape")
    assert texts(api, user)
    button(page.locator("main"), "Erase").click()
    page.keyboard.type("erase\n")
    expect(page.locator("h1")).to_have_text("People")
    assert texts(api, user) == []


def test_the_playground_explains_a_context_and_records_feedback(api, user, page):
    kayak = write(api, user, "The kayak is kept at the north jetty.")
    page.goto(f"/#/playground?user={user}")
    page.get_by_label("Query").fill("Where is the kayak kept?")
    with page.expect_response("**/v1/context") as reply:
        page.keyboard.press("Enter")
    context = reply.value.json()
    expect(page.locator(".prompt")).to_have_text(context["prompt"])
    expect(page.locator(".route")).to_contain_text(context["reason"])
    expect(page.locator(".why")).to_contain_text("Shares words")
    button(page, "Useful").click()
    button(page, "Send feedback").click()
    expect(page.get_by_text("Feedback recorded")).to_be_visible()
    assert eventually(lambda: api.get(f"/v1/traces/{context['trace_id']}").json().get("feedback"))["useful"] == [kayak]


def test_markup_shows_as_text_and_no_page_is_wider_than_a_phone(api, user, browser, stack):
    def check(selector):
        expect(page.locator(selector).first).to_contain_text(MARKUP)
        assert page.locator("body script, main img, dialog img").count() == 0
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360]

    user += MARKUP
    say(api, user, MARKUP, f"My gallery page breaks on {MARKUP} and {'wide' * 20}.", title=MARKUP)
    with open_page(browser, stack.url, viewport={"width": 360, "height": 740}, color_scheme="dark") as page:
        page.goto("/#/people")
        page.get_by_label("User id").fill(user)
        page.keyboard.press("Enter")
        check(".row .text:has-text('gallery page breaks')")
        page.locator(".row", has_text=MARKUP).first.click()
        check("dialog .turn")
        page.keyboard.press("Escape")
        page.get_by_role("link", name="Sessions", exact=True).click()
        check("a.row")
        page.locator("a.row").click()
        check(".turn")
        page.get_by_text("Try a query").click()
        page.get_by_label("Query").fill("What does my gallery page break on?")
        page.keyboard.press("Enter")
        check(".prompt")
        check(".ranked")
        for name, last in [("Overview", ".parts"), ("Review", ".empty"), ("Learning", "table")]:
            page.get_by_role("link", name=name).click()
            expect(page.locator("h1")).to_have_text(name)
            expect(page.locator(last).first).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") == 360
