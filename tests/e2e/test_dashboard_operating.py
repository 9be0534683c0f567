"""Keys, the Overview, Review and Learning in a real browser, on a stack that has keys."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import redis
from playwright.sync_api import expect

from stillroom.learning.versions import Head, Policies
from stillroom.model.learning import Version
from stillroom.model.memories import MemoryRecord
from stillroom.settings import Settings
from stillroom.stores.database import Database
from tests.support.browser import button, open_page, start_browser
from tests.support.stack import eventually


@pytest.fixture(scope="module")
def browser():
    with start_browser() as running:
        yield running


@pytest.fixture
def page(browser, keyed_stack):
    with open_page(browser, keyed_stack.url) as opened:
        yield opened


def sign_in(page, place, client):
    page.goto(f"/#/{place}")
    page.get_by_label("Key", exact=True).fill(client.headers["authorization"].removeprefix("Bearer "))
    page.keyboard.press("Enter")


def in_mongo(stack, work):
    async def run():
        database = Database(Settings(mongo_url=stack.info["mongo"]))
        await work(database)
        database.mongo.close()

    with ThreadPoolExecutor() as thread:  # Playwright has this thread's event loop
        thread.submit(asyncio.run, run()).result()


def test_it_asks_for_a_key_and_another_tenant_sees_only_empty_pages(operator, with_key, user, page):
    operator.post("/v1/memories", json={"user_id": user, "text": "Not theirs."}).raise_for_status()
    other = with_key()
    page.goto("/")
    page.get_by_label("Key", exact=True).fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That key is unknown or revoked.")
    sign_in(page, "overview", other)
    expect(page.locator(".empty h3")).to_have_text(["These charts are for the operator", "Nothing has failed"])
    assert other.get("/v1/activity").status_code == 403
    for digit, words in enumerate(["Nobody yet", "Nothing to review", "Ask as your user", "No cycle has run"], start=2):
        page.keyboard.press(str(digit))
        expect(page.locator(".empty h3")).to_have_count(1)  # the overview has two until the next page replaces it
        expect(page.locator(".empty h3")).to_contain_text(words)
    assert page.errors == []

    operator.delete(f"/v1/keys/{other.key['id']}", params={"tenant": other.key["tenant"]}).raise_for_status()
    page.keyboard.press("2")
    expect(page.get_by_role("alert")).to_have_text("That key is unknown or revoked.")
    assert "401" in page.errors.pop()


def test_a_key_that_reads_one_user_opens_on_them_and_offers_no_changes(operator, with_key, user, page):
    operator.post("/v1/memories", json={"user_id": user, "text": "Mine alone."}).raise_for_status()
    sign_in(page, "", with_key("read", "default", user_id=user))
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


def test_the_overview_counts_reads_and_messages_that_pass_the_gateway_by(keyed_stack, operator, user, page):
    def totals():
        return [operator.get("/v1/activity", params={"window": each}).json()["total"] for each in ("1h", "24h")]

    before = totals()
    with redis.from_url(keyed_stack.info["redis"]) as bus:
        bus.xadd("stillroom:messages", {"user_id": user, "session_id": "s", "role": "user", "content": "Hello"})
    operator.post("/v1/context", json={"user_id": user, "query": "thanks!"}).raise_for_status()
    for old, new in zip(before, totals(), strict=True):
        assert (new["live"], new["session"]) == (old["live"] + 1, old["session"] + 1)
        assert 0 < new["p50_ms"] <= new["p95_ms"]

    sign_in(page, "overview?window=24h", operator)
    throughput = page.locator(".chart", has_text="Throughput")
    expect(throughput.locator(".legend")).to_contain_text(f"Live {new['live']:,}")
    expect(throughput.locator("rect.first").first).to_be_visible()
    throughput.locator(".reader").press("ArrowLeft")
    expect(throughput.locator(".times b")).to_be_visible()


def test_a_dead_letter_is_retried_and_discarded(keyed_stack, with_key, page):
    def letters():
        return [letter["id"] for letter in admin.get("/v1/dead").json()["dead_letters"]]

    admin = with_key()
    entry = {"tenant": admin.key["tenant"], "user_id": "ana", "session_id": "s", "role": "wizard", "content": "Hello"}
    with redis.from_url(keyed_stack.info["redis"]) as bus:
        bus.xadd("stillroom:messages", entry)
    first = eventually(letters)
    sign_in(page, "overview", admin)
    expect(page.locator("tbody tr")).to_contain_text("role")
    button(page, "Retry").click()
    eventually(lambda: letters() not in ([], first))  # it is still malformed, so it fails anew
    page.reload()
    button(page, "Discard").click()
    button(page.get_by_role("dialog"), "Discard").click()
    expect(page.get_by_text("Nothing has failed")).to_be_visible()


def test_staged_facts_are_decided_from_the_keyboard(with_key, page):
    def facts(status):
        listed = admin.get("/v1/memories", params={"user_id": "copy", "kind": "fact", "status": status})
        return " ".join(memory["text"] for memory in listed.json()["memories"])

    admin = with_key()
    messages = [{"role": "user", "content": text} for text in ("I live in Oslo.", "I work as a vet.", "I love rowing.")]
    admin.post("/v1/messages", json={"user_id": "ana", "session_id": "s", "messages": messages, "wait": "ready"})
    # An import stages facts on a stack that has review off.
    staged = admin.get("/v1/users/ana/export").text.replace('"accepted"', '"staged"')
    admin.post("/v1/users/copy/import", content=staged).raise_for_status()
    sign_in(page, "review", admin)
    expect(page.locator(".row")).to_have_count(3)
    page.keyboard.press("j")
    expect(page.locator("mark")).to_contain_text("I work as a vet")
    page.keyboard.type("rka")
    expect(page.locator(".row")).to_have_text([re.compile("rowing")])
    eventually(lambda: "Oslo" in facts("active") and "vet" in facts("rejected"))
    button(page, "Approve").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert "rowing" in facts("active")


def test_a_version_is_rolled_back_and_a_cycle_leaves_its_report(keyed_stack, with_key, page):
    async def promote(database):
        policies, tenant = Policies(database.mongo), admin.key["tenant"]
        version = Version(version="ranker-1", model="ranker", active=True, parent="ranker-0", weights={"words": 2})
        await policies.add(tenant, tenant, version, {})
        await policies.swap(Head(tenant).promoting("ranker", tenant))

    admin = with_key()
    in_mongo(keyed_stack, promote)
    sign_in(page, "learning", admin)
    expect(page.locator(".serving b")).to_have_text(["ranker-1", "router-0"])
    button(page, "Roll back").click()
    button(page.get_by_role("dialog"), "Roll back").click()
    expect(page.locator(".serving b")).to_have_text(["ranker-0", "router-0"])
    assert admin.get("/v1/learning").json()["active"]["ranker"] == "ranker-0"
    button(page, "Run a cycle").click()
    expect(page.locator(".report")).to_contain_text("not promoted")
    expect(page.locator(".reasons").first).to_contain_text("not met")


@pytest.mark.parametrize("size", [120, pytest.param(20_000, marks=pytest.mark.long)])
def test_a_long_list_is_paged_with_a_small_document(keyed_stack, with_key, user, page, size):
    admin, start = with_key(), datetime(2025, 1, 1, tzinfo=UTC)
    same = {"tenant": admin.key["tenant"], "user_id": user, "kind": "fact", "type": "note", "importance": 0.5}
    notes = [
        MemoryRecord(id=f"{user}-{n}", text=f"Note {n}", valid_from=start + timedelta(minutes=n), **same)
        for n in range(size)
    ]
    in_mongo(keyed_stack, lambda database: database.memories.add(notes))
    sign_in(page, f"people?user={user}", admin)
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
