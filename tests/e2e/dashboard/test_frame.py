"""What every page shares: the content security policy, keys, and narrow screens."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.dashboard.steps import chat, expected, sign_in
from tests.support.browser import button, open_page
from tests.support.person import Person

pytestmark = pytest.mark.slow

MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
PAGES = ("Overview", "People", "Review", "Playground", "Learning", "Spaces", "Policy")

# Ordinary words and numbers that are drawn on two lines.
BROKEN_WORDS = """() => {
  const [broken, walker] = [[], document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)];
  while (walker.nextNode())
    for (const { 0: word, index } of walker.currentNode.data.matchAll(/(?<!\\S)[\\w.,]{2,14}(?!\\S)/g)) {
      const range = new Range();
      range.setStart(walker.currentNode, index);
      range.setEnd(walker.currentNode, index + word.length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word);
    }
  return broken;
}"""


def test_the_page_comes_under_a_strict_policy_and_only_its_own_files_are_served(api):
    index = api.get("/")
    policy = index.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "script-src 'self';" in policy and "unsafe" not in policy
    script = api.get("/dashboard/app.js")
    assert script.headers["content-type"].startswith("text/javascript")
    assert api.get("/dashboard/app.js", headers={"If-None-Match": script.headers["etag"]}).status_code == 304
    assert api.get("/dashboard/%2e%2e/routes.py").status_code == 404


def test_a_gateway_with_no_keys_opens_at_once(browser, stack):
    with open_page(browser, stack.url) as page:
        page.goto("/")
        expect(page.locator("h1")).to_have_text("Overview")


def test_it_asks_for_a_key_and_another_tenant_sees_only_empty_pages(operator, admin, user, page):
    def enter(key):
        page.get_by_label("Key", exact=True).fill(key)
        page.keyboard.press("Enter")

    Person(operator, user).write("Not theirs.")
    page.goto("/#/overview")
    enter("wrong")
    expect(page.get_by_role("alert")).to_have_text("That key is unknown or revoked.")
    enter(admin.key["key"][:12] + "…")
    expect(page.get_by_role("alert")).to_contain_text("Copy the whole key again")
    enter(f"\u200b{admin.key['key']}\u00a0")
    expect(page.locator(".empty h3")).to_have_text(["These charts are for the operator", "Nothing has failed"])
    assert admin.get("/v1/activity").status_code == 403
    for digit, words in enumerate(["Nobody yet", "Nothing to review", "Ask as your user", "No cycle has run"], start=2):
        page.keyboard.press(str(digit))
        expect(page.locator(".empty h3")).to_contain_text([words])
    assert page.errors == []

    operator.delete(f"/v1/keys/{admin.key['id']}", params={"tenant": admin.key["tenant"]}).raise_for_status()
    page.keyboard.press("2")
    expect(page.get_by_role("alert")).to_have_text("That key is unknown or revoked.")
    expected(page, 401)


def test_a_key_that_reads_one_user_opens_on_them_and_offers_no_changes(operator, with_key, user, page):
    Person(operator, user).write("Mine alone.")
    sign_in(page, "", with_key("read", "default", user_id=user))
    page.get_by_role("link", name="Memories").click()
    page.locator(".row", has_text="Mine alone.").click()
    expect(page.locator(".lead")).to_contain_text("Mine alone.")
    expect(page.get_by_role("button", name=re.compile("^(Edit|Delete|Erase|Add a memory)$"))).to_have_count(0)
    page.keyboard.press("Escape")
    for name in set(PAGES) - {"People"}:
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("h1")).to_have_text(name)
        expect(page.locator(".empty")).to_be_visible()
    button(page, "Sign out").click()
    expect(page.locator("h1")).to_have_text("Enter your key")
    assert page.evaluate("sessionStorage.length") == 0


def test_markup_shows_as_text_and_every_page_fits_a_small_phone(operator, user, browser, keyed_stack):
    def check(selector=None):
        expect(page.locator(".waiting")).to_have_count(0)
        if selector:
            expect(page.locator(selector).first).to_contain_text(MARKUP)
        assert page.locator("body script, main img, dialog img").count() == 0
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 320]
        assert page.evaluate(BROKEN_WORDS) == []

    person = Person(operator, user + MARKUP)
    chat(person, f"My gallery page breaks on {MARKUP} and {'wide' * 20}.", session_id=MARKUP, title=MARKUP)
    with open_page(browser, keyed_stack.url, viewport={"width": 320, "height": 740}, color_scheme="dark") as page:
        sign_in(page, "people", operator)
        page.get_by_label("User id").fill(person.id)
        page.keyboard.press("Enter")
        check("h1")
        page.get_by_role("link", name="Memories").click()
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
        for name in PAGES:
            page.get_by_role("link", name=name, exact=True).click()
            expect(page.locator("h1")).to_have_text(name)
            check()
