"""The first minute and the Playground, in a real browser."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.e2e.dashboard.steps import chat, sign_in
from tests.support.browser import button
from tests.support.programs import MACHINE_PATH
from tests.support.stack import eventually

pytestmark = pytest.mark.slow


def ask(page, query, **fields):
    for label, value in fields.items():
        page.locator("main").get_by_label(label.replace("_", " ").capitalize(), exact=True).fill(value)
    page.get_by_label("Query").fill(query)
    with page.expect_response("**/v1/context") as reply:
        page.keyboard.press("Enter")
    return reply.value.json()


def test_an_empty_tenant_takes_a_first_message_and_its_snippet_works_as_shown(admin, page):
    sign_in(page, "", admin)
    button(page, "Send, and get the context").click()
    expect(page.locator(".prompt")).to_contain_text("peanuts")
    page.get_by_label("User", exact=True).fill("o'brien")
    page.get_by_label("They say").fill("I'm allergic to $(shellfish) and `prawns`.")
    env = {"STILLROOM_API_KEY": admin.key["key"], "PATH": MACHINE_PATH}
    ran = subprocess.run(["sh", "-c", page.locator("details[open] pre").inner_text()], env=env, capture_output=True)
    assert b"$(shellfish)" in ran.stdout, ran


def test_a_context_is_explained_in_parts_that_add_up_and_takes_feedback(ana, admin, page):
    kayak = ana.write("The kayak is kept at the north jetty.")["id"]
    sign_in(page, "playground?user=ana", admin)
    context = ask(page, "Where is the kayak kept?")
    expect(page.locator(".prompt")).to_have_text(context["prompt"])
    expect(page.locator(".ranked .reason")).to_have_text(re.compile("^It (matches|may help with) what was asked"))
    page.get_by_text("Why it scored").click()
    *parts, score = map(float, (text.replace("−", "-") for text in page.locator(".why b").all_inner_texts()))
    assert sum(parts) == pytest.approx(score) and score == round(context["memories"][0]["score"], 2)
    button(page, "Useful").click()
    button(page, "Send feedback").click()
    expect(page.get_by_text("Feedback recorded")).to_be_visible()
    feedback = eventually(lambda: admin.get(f"/v1/traces/{context['trace_id']}").json().get("feedback"))
    assert feedback["useful"] == [kayak]


def test_an_empty_context_gives_its_true_reason(ana, admin, page):
    chat(ana, "I keep my kayak at the north jetty.")
    sign_in(page, "playground?user=ana", admin)
    ask(page, "Where do I keep my kayak?", max_tokens="30")
    expect(page.locator(".empty")).to_contain_text("none fits in 30 tokens")
    expect(page.locator(".lines li").first).to_have_text(re.compile("jetty.*no room"))
    ask(page, "Where do I keep my kayak?", max_tokens="1500", user="anna")
    expect(page.locator(".empty h3")).to_have_text("No such person")


def test_it_takes_live_turns_an_agent_a_project_spaces_and_a_date(ana, admin, page):
    chat(ana, "I live in Porto.", "My brother Tiago is allergic to sesame.")
    chat(ana, "I moved to Bergen.", day="2025-06-01", session_id="later")
    ana.write("The launch codename is Heron.", agent_id="diary", project="launch")
    ana.write("The launch is on 3 May.", space="acme")
    sign_in(page, "playground?user=ana", admin)
    page.get_by_text("Live turns, session").click()
    ask(page, "what should I cook for him?", live_turns="user: Tiago is visiting.\nassistant: How nice!")
    expect(page.locator(".prompt")).to_contain_text("sesame")
    ask(page, "tell me about the launch", live_turns="", agent="diary", project="launch", spaces="acme")
    expect(page.locator(".prompt")).to_contain_text("Heron")
    expect(page.locator(".prompt")).to_contain_text("3 May")
    ask(page, "where do I live?", as_of="2025-04-01")
    expect(page.locator(".prompt")).to_contain_text("Porto")
    expect(page.locator(".prompt")).not_to_contain_text("Bergen")
