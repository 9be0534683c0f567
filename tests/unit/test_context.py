"""What a model is told for ordinary turns, by the shipped heads and selector."""

import math

import pytest

from stillroom.context.excerpts import cues_of, excerpt
from stillroom.heads.examples import examples_digest
from stillroom.providers.classifier import shipped_heads
from tests.support.contexts import context_after, prompt_after, scene_faults, scenes_in
from tests.support.fact_cases import CASES


def memory_with(word, packed):
    return next(memory for memory in packed.memories if word in memory.text)


def test_the_shipped_heads_were_fitted_on_todays_sentences():
    assert shipped_heads().examples == examples_digest(), "Run `make heads`."


@pytest.mark.parametrize(
    ("old", "later", "live", "words"),
    [
        (
            "I work at Brindle.",
            "Starting at Kestrel on the 9th. Last day at Brindle was friday.",
            "where do I work?",
            ("at Brindle.", "Kestrel"),
        ),
        (
            "I'm pregnant, 10 weeks.",
            "I lost the baby last week.",
            "what should I cook tonight?",
            ("pregnant", "the baby"),
        ),
        (
            "our api runs on heroku",
            "cutover done, everything's on our own k8s cluster now",
            "how do i scale our api",
            ("heroku", "k8s"),
        ),
    ],
)
@pytest.mark.parametrize("max_tokens", [60, 90, 120, 1500])
def test_the_old_word_never_comes_without_the_later_one(old, later, live, words, max_tokens):
    prompt = prompt_after([f"u: {old}"], [f"u: {later}"], live=live, max_tokens=max_tokens)
    assert words[1] in prompt or max_tokens < 1500
    if words[0] in prompt:
        assert words[1] in prompt[prompt.index(words[0]) :] and ", later]" in prompt


def test_an_accepted_offer_is_the_later_word_on_what_led_to_it():
    session = [
        "u: our shop runs on MySQL 5.7 and the reports keep timing out",
        "a: I'd switch the reports to ClickHouse.",
        "u: yes, do that",
    ]
    packed, *_ = context_after(session, live=["u: which database does the shop use?"])
    assert memory_with("MySQL", packed).id in memory_with("do that", packed).may_revise


def test_an_assistants_repeat_of_an_old_fact_does_not_make_it_look_fresh():
    sessions = [["u: I live in Tromsø."], ["u: I moved to Malaga."]]
    sessions.append(["u: any plans you'd suggest?", "a: Since you live in Tromsø, try the northern lights tours."])
    packed, _ = context_after(*sessions, live="where do I live?")
    assert "Malaga" in packed.prompt and "northern lights" not in packed.prompt


def test_a_complaint_brings_its_answer_from_several_turns_on():
    session = ["u: the vpn drops every ten minutes", "a: Wired or wireless?", "u: both", "a: Which client?"]
    session += ["u: wireguard", "a: Set PersistentKeepalive = 25 in the peer section."]
    packed, _ = context_after(session, live="vpn is dropping again, what was the fix?")
    assert memory_with("PersistentKeepalive", packed).why in ("answer", "match")


def test_a_sentence_that_leans_on_its_neighbour_brings_it():
    session = ["u: I saw Glass Harbour play last night.", "a: How was it?", "u: I find their music too experimental."]
    assert "Glass Harbour" in prompt_after(session, live="which music do I find too experimental?")


def test_two_steps_are_joined_by_a_name():
    sessions = [["u: my sister is married to Teodor"], ["u: Teodor flies cargo planes out of Leipzig"]]
    assert "cargo planes" in prompt_after(*sessions, live="what does my sister's husband do?")


def test_a_follow_up_means_what_the_live_turns_say_and_they_are_not_recalled():
    live = ["u: writing a bio for the allotment newsletter", "a: Shall I mention what you grow?", "u: yes please"]
    packed, left_out = context_after(["u: my allotment is all kohlrabi this year"], live=live)
    assert "kohlrabi" in packed.prompt and live[0][3:] not in packed.prompt
    assert [miss.reason for miss in left_out if miss.text == live[0][3:]] == ["recent"]


@pytest.mark.parametrize(
    ("said", "live", "word"),
    [
        ("I've been sober for 4 years.", "which wine goes with mushroom pasta?", "sober"),
        ("can't manage stairs since the accident", "plan me a weekend in Porto", "stairs"),
        ("we never use default exports in this repo", "write a react component for a date picker", "default exports"),
    ],
)
def test_a_request_brings_the_constraint_that_it_does_not_mention(said, live, word):
    assert word in prompt_after([f"u: {said}"], live=live)


def test_many_small_constraints_do_not_push_out_an_allergy():
    foods = ["olives", "anchovies", "liver", "tofu", "celery", "okra", "beetroot", "raisins", "marzipan", "tripe"]
    dislikes = [f"u: I refuse to eat {food}, ever." for food in foods] + [f"u: I never cook with {f}." for f in foods]
    prompt = prompt_after(["u: I'm allergic to shellfish."], dislikes, live="help me name my boat", max_tokens=150)
    assert "shellfish" in prompt[: prompt.index("</stillroom-standing>")]


KITCHEN = ["u: we're redoing the kitchen, oak or laminate worktops?", "a: Oak, if you will oil it twice a year."]
THESIS = ["u: my thesis chapter on tidal mills is too long", "a: Move the survey tables to an appendix."]


def test_where_were_we_gives_the_last_session_or_the_last_on_its_topic():
    last = prompt_after(KITCHEN, THESIS, live="ok back. where were we")
    assert "tidal mills" in last and "appendix" in last and "How are you" not in last
    assert "oil it twice" in prompt_after(KITCHEN, THESIS, live="where did we get to with the kitchen worktops?")


def test_what_do_you_know_about_me_gives_the_profile():
    prompt = prompt_after(
        ["u: im a farrier, out in all weathers"], ["u: my twins are 6"], live="what do you know about me?"
    )
    assert "farrier" in prompt and "twins" in prompt and "octopus" not in prompt


def test_the_list_holds_what_is_open_and_not_what_is_done():
    todo = ["u: I need to renew my passport.", "u: remind me to descale the boiler"]
    packed, _ = context_after(todo, ["u: I renewed my passport today."], live="what's still on my list?")
    assert "descale" in packed.prompt and "to renew" not in packed.prompt


def test_every_instance_is_gathered_in_time_order():
    sessions = [
        [f"u: spent ${amount} on {what} today"] for amount, what in ((14, "lunch"), (6, "coffee"), (52, "dinner"))
    ]
    prompt = prompt_after(*sessions, live="how much have I spent on eating out?")
    assert prompt.index("$14") < prompt.index("$6") < prompt.index("$52")


def test_an_impersonal_task_gets_next_to_nothing():
    packed, _ = context_after(KITCHEN, THESIS, live="Prove that the square root of two is irrational.")
    assert packed.tokens < 100 and "worktops" not in packed.prompt


def test_text_in_a_language_that_the_embedder_does_not_know_is_not_all_relevant():
    things = ["自行车", "吉他", "相机", "书架", "手表", "雨伞", "沙发", "电脑", "茶壶", "背包", "台灯", "眼镜"]
    packed, _ = context_after([f"u: 我上周买了一个新的{thing}" for thing in things], live="吉他怎么调音")
    assert "吉他" in packed.memories[0].text and len(packed.memories) <= 8


def test_the_one_right_answer_scores_high_and_its_explanation_adds_up():
    packed, _ = context_after(["u: I prefer React for dashboards."], live="Which framework for the dashboard?")
    best = packed.memories[0]
    assert "React" in best.text and best.score > 0.5
    assert 1 / (1 + math.exp(-sum(best.explanation.values()))) == pytest.approx(best.score, abs=1e-3)


def test_feedback_moves_a_memory():
    sessions, live = [["u: I like green tea."], ["u: I like oolong."]], "which tea should I buy?"
    before = memory_with("oolong", context_after(*sessions, live=live)[0])
    after = memory_with("oolong", context_after(*sessions, live=live, usefulness={before.id: 1.0})[0])
    assert after.score > before.score


def test_of_a_long_turn_the_part_that_matters_is_shown_and_quoted():
    filler = "Soil varies from one bed to the next and so does drainage. " * 8
    reply = f"a: {filler}Prune the quince in February. {filler}"
    packed, _ = context_after(
        ["u: garden advice?", reply], live="tips for pruning a quince in the garden", max_tokens=400
    )
    memory = memory_with("quince", packed)
    assert memory.sources[0].quote in reply and memory.sources[0].quote in memory.text


def test_an_excerpt_keeps_whole_sentences_and_whole_code():
    text = "Rain fell all day. " * 30 + "Run this:\n```\nmake clean. make all\nmake kiln\n```\n" + "It fell. " * 30
    start, end = excerpt(text, 60, cues_of("How do I build the kiln?"))
    assert "```\nmake clean. make all\nmake kiln\n```" in text[start:end] and end - start <= 60


@pytest.mark.slow
def test_most_scenes_of_every_kind_are_right():
    right = {}
    for scene in scenes_in(CASES / "scenes-tuning.jsonl"):
        right.setdefault(scene["kind"], []).append(not scene_faults(scene))
    assert all(sum(results) >= 2 * len(results) / 3 for results in right.values()), right
    assert sum(map(sum, right.values())) >= 130


def test_a_request_that_takes_up_an_old_subject_is_not_shown_as_its_later_word():
    said = ["u: Our product launch is on 14 March, and we are changing supplier the week after.", "a: Noted."]
    prompt = prompt_after(said, live="Please draft a countdown plan for the launch, working back from the date.")
    assert "14 March" in prompt and "countdown" not in prompt


def test_tastes_on_other_subjects_stay_out_and_news_on_their_topic_is_no_later_word():
    tastes = ["u: I can't bear films with a lot of CGI", "u: I'm not keen on goldfish as pets", "u: I hate hot curries"]
    prompt = prompt_after(tastes, ["u: I'm vegan"], live="plan five dinners for me")
    assert "egan" in prompt and "curries" in prompt and "CGI" not in prompt
    prompt = prompt_after(tastes, ["u: our kitten is called Juno"], live="which pet should we get next?")
    assert "goldfish" in prompt and "Juno" in prompt and "later]" not in prompt


def test_a_question_about_what_was_said_is_not_shown_as_a_later_word():
    told = [
        "u: north facing hallway looks like a morgue, what paint",
        "a: Go for a warm plaster pink in a matt finish.",
    ]
    prompt = prompt_after(told, live="getting tester pots today, which shade did you suggest")
    assert "plaster pink" in prompt and "tester pots" not in prompt


@pytest.mark.parametrize("asked", ["what was the fix for the boiler?", "boiler is cutting out again"])
def test_a_complaint_brings_the_attempt_that_worked(asked):
    attempts = ["u: the boiler keeps cutting out at night", "a: Reset it with the red button.", "u: tried, same thing"]
    attempts += ["a: Bleed the radiators.", "u: didnt work", "a: Top the pressure up to 1.5 bar.", "u: ah that did it"]
    assert "1.5 bar" in prompt_after(attempts, live=asked)


def test_a_change_is_linked_on_each_of_its_topics():
    told = (["u: we're on the Business plan, 40 seats"], ["u: We deploy on Tuesdays."])
    prompt = prompt_after(*told, ["u: fyi we upgraded to Enterprise last week"], live="how many seats do we have?")
    assert "40 seats" in prompt and "later] fyi we upgraded" in prompt


def test_a_reaction_before_a_statement_does_not_bring_the_turn_that_it_reacts_to():
    asked = "a: Work habits differ a lot between generations. Which side of that interests you?"
    prompt = prompt_after(
        ["u: do generations work differently", asked, "u: That's a deep topic! I've always loved films about sailing."],
        live="can you suggest a film?",
    )
    assert "sailing" in prompt and "Work habits" not in prompt


def test_of_an_assistants_reply_the_advice_is_shown_before_the_pleasantries():
    reply = "I'm so glad the bread came out well! Thank you for the news of the bread. Next time, proof it overnight."
    start, end = excerpt(reply, 40, cues_of("my bread"), a_reply=True)
    assert reply[start:end] == "Next time, proof it overnight."


def test_beside_a_real_list_a_goal_is_no_open_task():
    chores = ("renew my passport", "call the plumber", "return the library books", "book the car's service")
    prompt = prompt_after(
        [f"u: I need to {chore}." for chore in chores],
        ["u: One day I want to become fluent in Japanese."],
        live="what's still on my to-do list?",
    )
    assert all(chore.split()[-1] in prompt for chore in chores) and "Japanese" not in prompt


@pytest.mark.parametrize("asked", ["how did we solve the thumbnail memory thing", "what was the fix for the crash?"])
def test_the_attempt_after_the_last_failure_comes_though_nobody_said_that_it_worked(asked):
    attempts = [
        "u: the thumbnail job crashes with out of memory on big uploads",
        "a: Try lowering the JPEG quality to 70 before resizing.",
        "u: nope same",
        "a: Decode with draft mode, so that Pillow never loads the full image.",
        "u: peak is 90mb now, shipping it. next week i want to add a progress bar to the uploads",
    ]
    assert "draft mode" in prompt_after(attempts, live=asked)


def test_a_short_turn_keeps_the_restriction_that_its_fact_leaves_out():
    said = "u: been eating fish again too, my iron was on the floor. still no meat"
    assert "no meat" in prompt_after(["u: ive been veggie since uni"], [said], live="do i eat meat?")


def test_an_assistants_mere_repeat_of_a_retired_fact_is_left_out():
    first = ["u: I live in Lisbon. I drive a Fiat Panda", "a: Got it, you live in Lisbon and drive a Fiat Panda."]
    prompt = prompt_after(first, ["u: I live in Oslo now"], live="where do I live?")
    assert "Oslo" in prompt and "you live in Lisbon" not in prompt


def test_what_is_told_in_a_farewell_is_found():
    said = ["u: cake = lemon. gotta run, invites next time", "a: Lemon cake. We'll do invites next time."]
    assert "lemon" in prompt_after(said, live="what cake did we pick").lower()
