"""Finding a person, and their profile, memories and sessions, in a real browser."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from stillroom.model.memories import MemoryRecord
from tests.e2e.dashboard.steps import chat, expected, in_mongo, sign_in
from tests.support.browser import button
from tests.support.inside import paused
from tests.support.person import Person, ok, rare_word, texts
from tests.support.stack import eventually

pytestmark = pytest.mark.slow

FACTS = "people?user=ana&tab=memories&kind=fact"


def test_a_person_opens_on_their_profile_with_what_changed_and_how(ana, admin, page):
    chat(ana, "I live in Porto.", "I'm allergic to peanuts.")
    chat(ana, "What a week. I moved to Bergen.", day="2025-06-01", session_id="later")
    sign_in(page, "people?user=ana", admin)
    expect(page.locator(".topics")).to_contain_text("peanuts")
    expect(page.locator(".topics")).not_to_contain_text("Porto")
    expect(page.locator(".revised")).to_have_text(re.compile("Porto.*replaced by.*Bergen"))

    page.locator(".topics").get_by_role("button", name=re.compile("Bergen")).press("Enter")
    expect(page.locator(".timeline li")).to_have_text([re.compile("Bergen.*current"), re.compile("Porto.*superseded")])
    expect(page.locator(".turn mark")).to_have_text(re.compile("^I moved to Bergen"))
    page.get_by_text("Open the whole conversation").click()
    expect(page.locator("main .turn")).to_have_count(2)
    button(page, "Erase session").click()
    button(page.get_by_role("dialog"), "Erase").click()
    expect(page.locator(".row .text")).to_have_text(["s1"])


def test_a_memory_is_added_and_a_forgetting_is_undone(ana, admin, page):
    chat(ana, "I play the cello.")
    ana.say("Please forget that I play the cello.")
    sign_in(page, "people?user=ana&tab=forgotten", admin)
    expect(page.locator(".forgetting")).to_contain_text("I play the cello")
    button(page, "Undo").click()
    button(page.get_by_role("dialog"), "Undo").click()
    expect(page.locator(".forgetting")).to_contain_text("undone")
    page.get_by_role("link", name="Profile").click()
    expect(page.locator(".topics")).to_contain_text("cello")

    button(page, "Add a memory").click()
    page.get_by_label("Text").fill("Is vegetarian.")
    button(page, "Save").click()
    expect(page.locator(".topics")).to_contain_text("Is vegetarian.")


def test_a_space_has_the_same_page(ana, admin, page):
    chat(ana, "We use Postgres for billing.", space="acme")
    sign_in(page, "spaces", admin)
    page.get_by_role("link", name=re.compile("acme")).click()
    page.get_by_role("button", name=re.compile("Postgres")).first.click()
    expect(page.locator(".turn mark")).to_contain_text("Postgres")
    page.keyboard.press("Escape")
    button(page, "Erase").click()
    page.keyboard.type("erase\n")
    expect(page.get_by_text("No spaces yet")).to_be_visible()


@pytest.mark.parametrize("typed", ["maya", "MAYA@Example.com", "Maya@example.com "])
def test_an_id_that_nobody_has_gives_the_matches_and_never_a_page(admin, page, typed):
    Person(admin, "maya@example.com").write("Likes tea.")
    sign_in(page, f"people?user={typed.replace(' ', '%20')}", admin)
    expect(page.locator("a.row .text")).to_have_text(["maya@example.com"])
    expect(button(page, "Erase")).to_have_count(0)
    page.get_by_label("User id").fill("zed")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No such person")).to_be_visible()
    page.get_by_label("User id").fill("maya@example.com ")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("maya@example.com")


def test_a_person_is_exported_and_erased(admin, page):
    odd = Person(admin, "a/é #?&")
    odd.write("Invoices go out on Fridays.")
    sign_in(page, "people", admin)
    page.locator("a.row").click()
    with page.expect_download() as download:
        button(page, "Export").click()
    assert "Fridays" in download.value.path().read_text()
    button(page, "Erase").click()
    expect(button(page.get_by_role("dialog"), "Erase")).to_be_disabled()
    page.keyboard.type("erase\n")
    expect(page.locator("h1")).to_have_text("People")
    assert odd.memories() == []


@pytest.mark.slow
def test_an_erase_that_is_incomplete_says_so_until_it_is_retried(keyed_stack, ana, admin, page):
    chat(ana, "I live in Porto.")
    sign_in(page, "people?user=ana", admin)
    warning = page.get_by_role("alert").filter(has_text="Erase incomplete")
    with paused(keyed_stack, "qdrant"):
        button(page, "Erase").click()
        page.keyboard.type("erase\n")
        expect(page.get_by_text("Erasing…")).to_be_visible()
        expect(warning).to_be_visible(timeout=180_000)
        page.get_by_role("link", name="← People").click()
        page.locator("a.row", has_text="erase incomplete").click()
        expect(warning).to_be_visible()
    button(page, "Retry the erase").click()
    expect(page.get_by_text("Nobody yet")).to_be_visible()
    assert ana.search("where do I live", route="recall")["memories"] == []
    expected(page, 503)


def test_an_erase_that_finishes_elsewhere_ends_its_warning(keyed_stack, ana, admin, page):
    chat(ana, "I live in Porto.")
    with ThreadPoolExecutor() as pool, paused(keyed_stack, "qdrant"):
        pool.submit(ana.erase)
        eventually(lambda: ok(admin.get("/v1/users"))["users"][0]["erasing"])
        sign_in(page, "people?user=ana&tab=sessions", admin)
        expect(page.get_by_role("alert").filter(has_text="Erase incomplete")).to_be_visible()
    expect(page.get_by_text("The erase has finished.")).to_be_visible()


def test_deleting_shows_what_else_goes_and_what_becomes_current(ana, admin, page):
    chat(ana, "I live in Porto.")
    chat(ana, "I moved to Bergen.", day="2025-06-01", session_id="later")
    sign_in(page, FACTS, admin)
    page.locator(".row", has_text="Bergen").click()
    button(page, "Delete").click()
    effects = page.locator(".question .effects")
    expect(effects).to_have_text(re.compile("go with it.*I moved to Bergen.*Current again.*Porto"))
    button(page.locator(".question"), "Delete").click()
    expect(page.locator(".row")).to_have_text([re.compile("Porto")])
    assert page.evaluate("document.activeElement.closest('main') !== null")
    assert "Bergen" not in str(ana.memories()) and "Porto" in str(texts(ana.facts()))


def test_a_search_finds_any_memory_keeps_its_filters_and_pages(keyed_stack, ana, admin, page):
    def search(words):
        page.get_by_label("Search memories").fill(words)
        page.keyboard.press("Enter")

    chat(ana, "I live in Porto.")
    chat(ana, "I moved to Bergen.", day="2025-06-01", session_id="later")
    ana.write("The diary's kayak is red.", agent_id="diary")
    ana.write("The club's kayak is blue.", project="club")
    add_notes(keyed_stack, admin, 60)
    sign_in(page, FACTS, admin)
    search("zzqxv")
    expect(page.get_by_text("No match")).to_be_visible()
    search("porto")
    expect(page.locator(".row")).to_have_text([re.compile("Porto.*superseded")])
    search("note")
    expect(page.locator(".row")).to_have_count(50)
    button(page, "Next").click()
    expect(page.locator(".row")).to_have_count(10)
    search("kayak")
    expect(page.locator(".row")).to_have_text([re.compile("blue"), re.compile("red.*private to diary")])
    page.get_by_label("Project").fill("club")
    page.keyboard.press("Enter")
    expect(page.locator(".row")).to_have_text([re.compile("blue")])


def test_the_conversation_opens_on_the_message_and_back_gives_the_earlier_view(ana, admin, page):
    said = [{"role": ("user", "assistant")[n % 2], "content": "ok"} for n in range(320)]
    said[260]["content"], said[261]["content"] = "I play the cello.", "So you play the cello."
    ana.say(*said)
    sign_in(page, FACTS, admin)
    page.get_by_label("Search memories").fill("cello")
    page.keyboard.press("Enter")
    page.locator(".row").click()
    assert f"memory={ana.facts()[0]['id']}" in page.url
    page.get_by_text("Open the whole conversation").click()
    expect(page.locator("main .turn[aria-current] .text")).to_have_text("I play the cello.")
    expect(page.locator("main .turn[aria-current]")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("dialog .lead")).to_contain_text("cello")
    expect(page.get_by_label("Search memories")).to_have_value("cello")


def test_an_edit_is_not_lost_is_tidied_and_is_refused_in_fitting_words(ana, admin, page):
    chat(ana, "I live in Porto.")
    chat(ana, "I moved to Bergen.", day="2025-06-01", session_id="later")
    sign_in(page, FACTS, admin)
    page.locator(".row", has_text="Porto").click()
    button(page, "Edit").click()
    page.get_by_label("Text").fill("  ")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("The text is empty")
    page.get_by_label("Text").fill("Lives in Braga.")
    page.mouse.click(20, 400)
    button(page.get_by_role("dialog", name="Discard your changes?"), "Cancel").click()
    page.locator("dialog").get_by_label("Type").fill("Preference ")
    button(page, "Save").click()
    expect(page.locator(".lead .text")).to_have_text("Lives in Braga.")
    assert texts(ana.facts(type="preference", status="all")) == ["Lives in Braga."]
    expect(page.locator(".timeline li", has_text="Braga")).not_to_contain_text(re.compile(r"202[6-9].*–.*2025"))


def add_notes(stack, admin, count):
    start = datetime(2025, 1, 1, tzinfo=UTC)
    same = {"tenant": admin.key["tenant"], "user_id": "ana", "kind": "fact", "type": "note", "importance": 0.5}
    notes = [
        MemoryRecord(id=rare_word(), text=f"Note {n}", valid_from=start + timedelta(minutes=n), **same)
        for n in range(count)
    ]
    in_mongo(stack, lambda database: database.memories.add(notes))


@pytest.mark.parametrize("size", [120, pytest.param(20_000, marks=pytest.mark.long)])
def test_a_long_list_is_paged_with_a_small_document(keyed_stack, ana, admin, page, size):
    ana.say("ok")
    add_notes(keyed_stack, admin, size)
    sign_in(page, FACTS, admin)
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


def test_the_policy_is_edited(admin, page):
    sign_in(page, "policy", admin)
    page.get_by_label("Health", exact=True).check()
    page.get_by_label(re.compile("^Fields")).fill("plan: what they pay for: monthly or yearly\n\n")
    button(page, "Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    policy = ok(admin.get("/v1/policy"))
    assert policy["never_remember"] == ["health"]
    assert policy["profile_fields"] == [{"name": "plan", "description": "what they pay for: monthly or yearly"}]


def test_a_policy_that_is_not_saved_comes_back_and_a_mended_error_goes(admin, page):
    sign_in(page, "policy", admin)
    page.get_by_label(re.compile("^Fields")).fill("plan: a\nplan: b")
    page.get_by_label("Pets", exact=True).check()
    page.get_by_role("link", name="People").click()
    expect(page.get_by_role("heading", name="People")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("not stored yet")).to_be_visible()
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("twice")
    page.get_by_label(re.compile("^Fields")).fill("plan: a")
    button(page, "Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert ok(admin.get("/v1/policy"))["never_remember"] == ["pets"]
    expected(page, 422)


def test_a_persons_tabs_lead_to_what_they_said_in_a_space(ana, admin, page):
    chat(ana, "We deploy on Tuesdays.", space="acme")
    sign_in(page, "people?user=ana&tab=sessions", admin)
    page.locator(".elsewhere").get_by_role("link", name="acme").click()
    expect(page.locator(".row")).to_have_count(1)


def test_a_stale_page_overwrites_neither_the_policy_nor_an_edit(ana, admin, page):
    memory = ana.write("Has a dog.")["id"]
    sign_in(page, "policy", admin)
    page.get_by_label("Guidance").fill("Keep ticket numbers.")
    ok(admin.put("/v1/policy", json={"never_remember": ["health"]}))
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("someone else has changed the policy")
    assert ok(admin.get("/v1/policy"))["never_remember"] == ["health"]

    page.goto(f"/#/people?user=ana&memory={memory}")
    button(page, "Edit").click()
    page.get_by_label("Text").fill("Has a puppy.")
    ok(admin.patch(f"/v1/memories/{memory}", json={"user_id": "ana", "text": "Has a cat."}))
    button(page, "Save").click()
    expect(page.locator("dialog").get_by_role("alert")).to_contain_text("changed it to “Has a cat.”")
    assert texts(ana.facts()) == ["Has a cat."]
