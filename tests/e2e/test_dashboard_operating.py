"""Keys, the Overview, Review and Learning in a real browser, on a stack that has keys and stages its facts."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import redis
from playwright.sync_api import expect

from stillroom.model.memories import MemoryRecord
from stillroom.settings import Settings
from stillroom.stores.record import Record
from tests.support.browser import button, open_page, start_browser
from tests.support.stack import eventually, start_stack

ADMIN_KEY = "an-admin-key-for-the-dashboard-tests"


@pytest.fixture(scope="module")
def browser():
    with start_browser() as running:
        yield running


@pytest.fixture(scope="module")
def stack():
    with start_stack({"STILLROOM_ADMIN_KEY": ADMIN_KEY, "STILLROOM_REVIEW": "on"}) as running:
        yield running


@pytest.fixture(scope="module")
def api(stack):
    with stack.client(headers={"Authorization": f"Bearer {ADMIN_KEY}"}) as client:
        yield client


@pytest.fixture
def page(browser, stack):
    with open_page(browser, stack.url) as opened:
        yield opened


def sign_in(page, place, key=ADMIN_KEY):
    page.goto(f"/#/{place}")
    page.get_by_label("Key", exact=True).fill(key)
    page.keyboard.press("Enter")


def new_key(api, **fields):
    return api.post("/v1/keys", json=fields).raise_for_status().json()


def test_it_asks_for_a_key_and_another_tenant_sees_only_empty_pages(api, user, page):
    api.post("/v1/memories", json={"user_id": user, "text": "Not theirs."}).raise_for_status()
    key = new_key(api, scope="admin", tenant=user)
    sign_in(page, "overview", "wrong")
    expect(page.get_by_role("alert")).to_have_text("That key is unknown or revoked.")
    sign_in(page, "overview", key["key"])
    expect(page.locator(".empty h3")).to_have_text(["These charts are for the operator", "Nothing has failed"])
    assert api.get("/v1/activity", headers={"Authorization": f"Bearer {key['key']}"}).status_code == 403
    for digit, words in enumerate(["Nobody yet", "Nothing to review", "Ask as your user", "No cycle has run"], start=2):
        page.keyboard.press(str(digit))
        expect(page.locator(".empty h3")).to_contain_text(words)
    assert page.errors == []

    api.delete(f"/v1/keys/{key['id']}", params={"tenant": user}).raise_for_status()
    page.keyboard.press("2")
    expect(page.get_by_role("alert")).to_have_text("That key is unknown or revoked.")
    assert "401" in page.errors.pop()


def test_a_key_that_reads_one_user_opens_on_them_and_offers_no_changes(api, user, page):
    api.post("/v1/memories", json={"user_id": user, "text": "Mine alone."}).raise_for_status()
    sign_in(page, "", new_key(api, scope="read", user_id=user)["key"])
    page.locator(".row", has_text="Mine alone.").click()
    expect(page.locator(".lead")).to_contain_text("Mine alone.")
    expect(page.get_by_role("button", name=re.compile("^(Edit|Delete|Erase)$"))).to_have_count(0)
    page.keyboard.press("Escape")
    for name in ("Overview", "Review", "Playground", "Learning"):
        page.get_by_role("link", name=name).click()
        expect(page.locator("h1")).to_have_text(name)
        expect(page.locator(".empty")).to_be_visible()
    button(page, "Sign out").click()
    expect(page.locator("h1")).to_have_text("Enter your key")
    assert page.evaluate("sessionStorage.length") == 0


def test_the_overview_counts_traffic_and_retries_a_dead_letter(stack, api, user, page):
    def letters():
        return [letter["id"] for letter in api.get("/v1/dead").json()["dead_letters"]]

    before = api.get("/v1/activity").json()["total"]
    with redis.from_url(stack.info["redis"]) as bus:
        bus.xadd("stillroom:messages", {"user_id": user, "session_id": "s", "role": "wizard", "content": "Hello"})
    api.post("/v1/context", json={"user_id": user, "query": "thanks!"}).raise_for_status()
    first = eventually(letters)
    for window in ("10m", "1h", "24h"):
        total = api.get("/v1/activity", params={"window": window}).json()["total"]
        assert (total["live"], total["session"]) == (before["live"] + 1, before["session"] + 1)
        assert 0 < total["p50_ms"] <= total["p95_ms"]

    sign_in(page, "overview")
    throughput = page.locator(".chart", has_text="Throughput")
    expect(throughput.locator(".figure")).to_have_text(f"{total['live']} messages in")
    expect(throughput.locator("rect.first").first).to_be_visible()
    throughput.locator(".reader").press("ArrowLeft")
    expect(throughput.locator(".times b")).to_be_visible()
    expect(page.locator("tbody tr")).to_contain_text("role")
    button(page, "Retry").click()
    eventually(lambda: letters() not in ([], first))  # it is still malformed, so it fails anew
    page.reload()
    button(page, "Discard").click()
    button(page.get_by_role("dialog"), "Discard").click()
    expect(page.get_by_text("Nothing has failed")).to_be_visible()


def test_staged_facts_are_decided_from_the_keyboard(api, user, page):
    def facts(status):
        listed = api.get("/v1/memories", params={"user_id": user, "kind": "fact", "status": status})
        return " ".join(memory["text"] for memory in listed.json()["memories"])

    messages = [{"role": "user", "content": text} for text in ("I live in Oslo.", "I work as a vet.", "I love rowing.")]
    api.post("/v1/messages", json={"user_id": user, "session_id": "s", "messages": messages, "wait": "ready"})
    sign_in(page, f"review?user={user}")
    expect(page.locator(".row")).to_have_count(3)
    page.keyboard.press("j")
    expect(page.locator("mark")).to_contain_text("I work as a vet")
    page.keyboard.type("rka")
    expect(page.locator(".row")).to_have_text([re.compile("rowing")])
    eventually(lambda: "Oslo" in facts("active") and "vet" in facts("rejected"))
    button(page, "Approve").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert "rowing" in facts("active")


@pytest.mark.parametrize("size", [120, pytest.param(20_000, marks=pytest.mark.long)])
def test_a_long_list_is_paged_with_a_small_document(stack, user, page, size):
    async def store():
        record, start = Record(Settings(mongo_url=stack.info["mongo"])), datetime(2025, 1, 1, tzinfo=UTC)
        same = {"tenant": "default", "user_id": user, "kind": "fact", "type": "note", "importance": 0.5}
        await record.memories.add(
            [
                MemoryRecord(id=f"{user}-{n}", text=f"Note {n}", valid_from=start + timedelta(minutes=n), **same)
                for n in range(size)
            ]
        )
        record.mongo.close()

    with ThreadPoolExecutor() as thread:  # Playwright has this thread's event loop
        thread.submit(asyncio.run, store()).result()
    sign_in(page, f"people?user={user}")
    expect(page.locator(".row .text").first).to_have_text(f"Note {size - 1}")
    button(page, "Next").focus()
    for newest in range(size - 51, -1, -50):
        page.keyboard.press("Enter")
        expect(page.locator(".row .text").first).to_have_text(f"Note {newest}")
    expect(page.locator(".row .text").last).to_have_text("Note 0")
    expect(button(page, "Next")).to_be_disabled()
    assert page.locator("*").count() < 600
    button(page, "Previous").click()
    expect(page.locator(".row .text").first).to_have_text(f"Note {newest + 50}")
