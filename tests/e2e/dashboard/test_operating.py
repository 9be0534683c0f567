"""The header, the Overview and Learning in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from stillroom.learning.versions import Head, Policies
from stillroom.model.learning import Version
from tests.e2e.dashboard.steps import chat, expected, in_mongo, sign_in
from tests.support.browser import button, open_page
from tests.support.inside import bus_of, paused
from tests.support.person import ok
from tests.support.stack import eventually

pytestmark = pytest.mark.slow


def letters(admin):
    return {one["message_id"]: one["id"] for one in ok(admin.get("/v1/dead", params={"limit": 100}))["dead_letters"]}


def send_malformed(stack, admin, count):
    entry = {"tenant": admin.key["tenant"], "user_id": "ana", "session_id": "s", "role": "wizard", "content": "Hello"}
    with bus_of(stack) as bus:
        for number in range(count):
            bus.xadd("stillroom:messages", entry | {"id": f"m{number}"})
    eventually(lambda: len(letters(admin)) == count)


def test_the_overview_counts_traffic_and_a_chart_answers_keys_and_a_tap(keyed_stack, operator, user, browser):
    def totals():
        return [operator.get("/v1/activity", params={"window": each}).json()["total"] for each in ("1h", "24h")]

    before = totals()
    with bus_of(keyed_stack) as bus:
        bus.xadd("stillroom:messages", {"user_id": user, "session_id": "s", "role": "user", "content": "Hello"})
    operator.post("/v1/context", json={"user_id": user, "query": "thanks!"}).raise_for_status()
    for old, new in zip(before, totals(), strict=True):
        assert (new["live"], new["session"]) == (old["live"] + 1, old["session"] + 1)
        assert 0 < new["p50_ms"] <= new["p95_ms"]

    with open_page(browser, keyed_stack.url, has_touch=True) as page:
        sign_in(page, "overview?window=24h", operator)
        throughput, backlog = (page.locator(".chart", has_text=title) for title in ("Throughput", "Backlog"))
        expect(throughput.locator(".legend")).to_contain_text(f"Live {new['live']:,}")
        expect(throughput.locator("rect.first").first).to_be_visible()
        throughput.locator(".reader").press("ArrowLeft")
        expect(throughput.locator(".times b")).to_be_visible()
        backlog.locator(".plot").tap()
        expect(backlog.locator(".times b")).to_be_visible()


def test_a_dead_letter_that_fails_again_comes_back_and_a_double_click_retries_one(keyed_stack, ana, admin, page):
    sign_in(page, "overview", admin)
    expect(page.get_by_text("Nothing has failed")).to_be_visible()
    send_malformed(keyed_stack, admin, 2)
    before, rows = letters(admin), page.locator("tbody tr")
    expect(rows).to_have_count(2)
    chat(ana, *(f"I bought {n} stamps." for n in range(10)), wait=None)
    button(rows.first, "Retry").dblclick(delay=60)
    eventually(lambda: len(now := letters(admin)) == 2 and now != before)
    (again,) = set(letters(admin).values()) - set(before.values())
    expect(page.locator(f"[data-key='Retry {again}']")).to_be_visible()
    assert page.evaluate("document.activeElement.closest('main') !== null")
    for left in (1, 0):
        button(rows.first, "Discard").click()
        button(page.get_by_role("dialog"), "Discard").click()
        expect(rows).to_have_count(left)


def test_many_dead_letters_are_counted_in_the_header_told_apart_and_opened(keyed_stack, admin, page):
    send_malformed(keyed_stack, admin, 46)
    sign_in(page, "people", admin)
    expect(page.locator(".health")).to_have_text("46 dead letters")
    page.get_by_text("46 dead letters").click()
    expect(page.locator("tbody tr")).to_have_count(20)
    assert len(set(page.locator("tbody b").all_inner_texts())) == 20
    button(page, "Open").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("wizard")
    for letter in letters(admin).values():
        admin.delete(f"/v1/dead/{letter}").raise_for_status()
    expect(page.locator(".health")).to_have_text("All parts up")


@pytest.mark.parametrize(
    ("part", "words"), [("learning", "Down: Learning worker"), ("gateway", "The gateway does not answer")]
)
def test_the_header_names_a_part_that_is_paused(keyed_stack, admin, page, part, words):
    sign_in(page, "playground", admin)
    expect(page.locator(".health")).to_have_text("All parts up")
    with paused(keyed_stack, part):
        expect(page.locator(".health")).to_have_text(words)
    expect(page.locator(".health")).to_have_text("All parts up")
    expected(page, "ERR_")


def test_a_version_is_rolled_back(keyed_stack, admin, page):
    async def promote(database):
        policies, tenant = Policies(database.mongo), admin.key["tenant"]
        version = Version(version="ranker-1", model="ranker", active=True, parent="ranker-0", weights={"words": 2})
        await policies.add(tenant, tenant, version, {})
        await policies.swap(Head(tenant).promoting("ranker", tenant))

    in_mongo(keyed_stack, promote)
    sign_in(page, "learning", admin)
    expect(page.locator(".serving b")).to_have_text(["ranker-1", "router-0"])
    button(page, "Roll back").click()
    button(page.get_by_role("dialog"), "Roll back").click()
    expect(page.locator(".serving b")).to_have_text(["ranker-0", "router-0"])
    assert admin.get("/v1/learning").json()["active"]["ranker"] == "ranker-0"


def test_a_cycle_is_followed_after_leaving_the_page_and_all_its_reasons_show(keyed_stack, admin, page):
    def with_users_set_aside(route):
        found = route.fetch().json()
        for evidence in (one for report in found["reports"] for one in report["evidence"].values()):
            evidence["users_set_aside"] = 2
        route.fulfill(json=found)

    sign_in(page, "learning", admin)
    with paused(keyed_stack, "learning"):
        button(page, "Run a cycle").click()
        page.get_by_role("link", name="People").click()
        page.go_back()
        expect(page.locator(".report summary")).to_have_text(re.compile("^(queued|running)"))
    expect(page.locator(".report summary")).to_contain_text("not promoted")
    for decision in ok(admin.get("/v1/learning"))["last_report"]["decision"].values():
        for reason in decision["reasons"]:
            expect(page.locator(".report")).to_contain_text(reason.replace("`", ""))
    page.route("**/v1/learning/reports?*", with_users_set_aside)
    expect(page.locator(".report")).to_contain_text("2 users set aside")
    page.unroute_all(behavior="ignoreErrors")
