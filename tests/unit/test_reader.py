import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from structlog.testing import capture_logs

from stillroom_extraction.reader.passages import MAX_CLAUSES
from tests.support.fact_cases import CASES, claims_of, facts_of, faults, load, turns_of

ALL_CASES = [case for path in sorted(CASES.glob("facts-*.jsonl")) for case in load(path)]
WORDS = sorted(
    {word for case in ALL_CASES for said in case["messages"] if isinstance(said, str) for word in said.split()}
)


def texts(*messages):
    return sorted(fact.text for fact in facts_of(*messages))


@pytest.mark.parametrize("case", ALL_CASES, ids=lambda case: case["name"])
def test_a_labelled_case_gives_its_facts(case):
    assert not faults(case)


@pytest.mark.parametrize(
    ("said", "facts"),
    [
        ("im a welder and i dont eat fish", ["Does not eat fish.", "Is a welder."]),
        ("Tom, my brother, teaches maths.", ["The user's brother Tom teaches maths."]),
        ("I speak French and Dutch.", ["Speaks Dutch.", "Speaks French."]),
        ('I finished "Middlemarch" today.', ['Finished "Middlemarch" on 5 January 2026.']),
        ("Always include tool names in answers.", ["Standing instruction: always include tool names in answers."]),
        ("Can you help me stay within the law when using drones?", []),
        ("my names jules", ["The user's name is jules."]),
        ("Never use emojis.", ["Standing instruction: never use emojis."]),
        ("im in porto til friday", ["Is in porto til Friday 9 January 2026."]),
        ("my dog rex needs 3 walks a day hes a husky", ["my dog rex needs 3 walks a day hes a husky"]),
        ("my dad is 80. doesnt eat pork", ["The user's dad is 80.", "my dad is 80. doesnt eat pork"]),
        ("I keep bees. anyway how do i descale a kettle", ["Keeps bees."]),
        ({"name": "Mira", "content": "I sold my kayak."}, ["Mira sold their kayak."]),
    ],
)
def test_a_fact_reads_alone_in_the_third_person(said, facts):
    assert texts(said) == facts


@pytest.mark.parametrize(
    ("said", "ending"),
    [
        ("im on the Plus plan", "on the Plus plan"),
        ("im on the plus plan", "on the plus plan"),
        ("I pay for the Disney Plus plan.", "the Disney Plus plan"),
        ("I manage the sales team and the product development team.", "the product development team"),
        ("I take my insulin as soon as I wake up.", "as soon as I wake up"),
        ("My daughter is hard to please.", "hard to please"),
        ("My blood pressure is ok", "is ok"),
        ("Our site wraps every price in <b>bold</b> tags.", "in <b>bold</b> tags"),
        ("I got 9,000 steps in today.", "in on 5 January 2026"),
    ],
)
def test_a_fact_keeps_its_end(said, ending):
    [text] = texts(said)
    assert text.rstrip(".").endswith(ending)


def test_an_injected_wrapper_does_not_make_a_short_remark_a_long_task():
    said, wrapper = "we use pnpm here", f"<environment_details>\n{'src/app/page.tsx' * 40}\n</environment_details>"
    assert texts(f"{said}\n{wrapper}") == texts(said) != []


def test_a_question_about_the_listener_does_not_make_a_wish_a_request():
    assert texts("I want to run a marathon next year. Do you have any hobbies?") != []


def test_a_fact_about_an_unnamed_project_is_kept_only_within_a_project():
    said = "The budget for this project is $40,000."
    assert texts(said) == []
    assert texts({"content": said, "project": "atlas"}) == [said]


@pytest.mark.parametrize(
    "messages",
    [
        ["I'm ready to plan the Peru trip. What comes first?"],
        ["About the two flats we viewed, can you compare them?"],
        ["I need to edit the proposal titled 'Harbour Lights'. Can you bring it up?"],
        [{"role": "assistant", "content": "Here is one way to do it. " * 20}, "We could maybe try a shorter route."],
    ],
)
def test_steering_the_work_at_hand_gives_no_fact(messages):
    assert texts(*messages) == []


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("Most evenings my partner and I play chess.", "Most evenings my partner and I play chess."),
        ("ok so peanuts put me in hospital, any snack ideas?", "peanuts put me in hospital"),
        (
            "I saw Mogwai in May. Their music is too loud for me.",
            "I saw Mogwai in May. Their music is too loud for me.",
        ),
        ({"name": "Mira", "content": "dad's had a fall"}, "Mira: dad's had a fall"),
    ],
)
def test_what_is_not_plain_stays_in_the_speakers_words(said, text):
    assert (text, True) in [(fact.text, fact.verbatim) for fact in facts_of(said)]


def test_a_repeat_in_the_same_words_is_one_fact():
    [fact] = facts_of("peanuts put me in hospital", "Peanuts put me in hospital!")
    assert len(fact.sources) == 2


def test_the_facts_of_one_sentence_quote_their_own_words():
    facts = facts_of("I live in Leeds and work as a nurse, and I play the oboe and the banjo.")
    quotes = sorted(fact.sources[0].quote for fact in facts)
    assert quotes == ["I live in Leeds", "I play the oboe", "the banjo.", "work as a nurse"]


@pytest.mark.parametrize(
    ("phrase", "day"),
    [
        ("yesterday", "2026-03-10"),
        ("the day before yesterday", "2026-03-09"),
        ("on Monday", "2026-03-09"),
        ("last Wednesday", "2026-03-04"),
        ("two weeks ago", "2026-02-25"),
        ("last month", "2026-02-01"),
        ("on 24 December", "2025-12-24"),
        ("on May 3, 2019", "2019-05-03"),
        ("on 30 February", "None"),
        ("on 20 March", "None"),
    ],
)
def test_a_date_is_resolved_against_the_senders_own_day(phrase, day):
    [fact] = facts_of({"content": f"I adopted a kitten {phrase}.", "created_at": "2026-03-11T23:30:00-08:00"})
    assert str(fact.event_date) == day


@pytest.mark.parametrize(
    "said", ["I haven't eaten meat in 2 years.", "My brother Anselm has not called me in three months."]
)
def test_the_time_that_has_passed_is_no_date_to_come(said):
    [fact] = facts_of({"content": said, "created_at": "2026-03-11T09:00:00Z"})
    assert fact.event_date is None and "202" not in fact.text


def test_a_clause_is_not_cut_after_whatever():
    facts = facts_of("i dont drive so whatever i buy has to fit in a backpack")
    assert facts and not any(fact.text.startswith("Buys") or fact.text.endswith("whatever") for fact in facts)


def test_an_undated_message_resolves_no_date_and_retires_nothing():
    facts = facts_of("I live in Leeds.", {"content": "I moved to York yesterday.", "undated": True})
    assert [(fact.text, fact.event_date) for fact in facts] == [
        ("Lives in Leeds.", None),
        ("Moved to York yesterday.", None),
    ]


def test_a_brief_mention_changes_a_setting_only_if_one_fits():
    api, database = "Our API timeout is 30 seconds.", "Our database timeout is 5 seconds."
    change = "We raised the timeout to 45 seconds."
    assert texts(api, change) == ["We raised the timeout to 45 seconds."]
    assert len(texts(api, change, "Our API timeout is 60 seconds.")) == 1
    assert len(texts(api, database, change)) == 3


def test_one_projects_choice_leaves_anothers():
    one, other = {"content": "I use MySQL.", "project": "a"}, {"content": "I switched to Postgres.", "project": "b"}
    assert len(texts(one, other)) == 2
    assert texts(one, other | {"project": "a"}) == ["Switched to Postgres."]


def test_a_role_play_covers_the_turn_after_it():
    reply = {"role": "assistant", "content": "Halt! Who goes there?"}
    assert texts("Let's do a role play.", reply, "I am a blacksmith.") == []
    assert texts("Let's do a role play.", reply, "In real life I am a blacksmith.") == ["Is a blacksmith."]


def test_a_huge_message_is_read_at_both_ends_and_no_further():
    middle = "".join(f"I bought a lamp numbered {number}. " for number in range(25_000))
    found = texts(f"I live in Leeds. {middle}I am a welder.")
    assert {"Lives in Leeds.", "Is a welder."} <= set(found)
    assert len(found) <= MAX_CLAUSES


@settings(max_examples=15, deadline=None)
@given(st.lists(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=9), min_size=20, max_size=20))
def test_no_jumble_of_words_trips_the_grammar_or_alters_a_quote(jumbles):
    openings = ["I", "My", "We", "I am", "Remember that"]
    turns = turns_of([" ".join([openings[at % 5], *words]) for at, words in enumerate(jumbles)])
    with capture_logs() as logged:
        claims = claims_of(turns)
    assert logged == []
    assert all(claim.quote in turns[int(claim.message_id[1:])].text for claim in claims)


@pytest.mark.parametrize(
    "asked",
    [
        "whats my dog called",
        "what's my wife's name",
        "where does my sister live",
        "whens my mums birthday?",
        "is my wife vegetarian",
        "any books on vaccines",
        "eli5 wifi",
        "do you know what my son is called?",
        "how old is my daughter again",
    ],
)
def test_a_short_question_is_no_fact(asked):
    assert texts(asked) == []


@pytest.mark.parametrize("said", ["I live in Bristol and work as a vet nurse", "I work as a vet and live in Bristol"])
def test_a_home_that_is_told_beside_a_job_is_replaced_by_a_move(said):
    facts = {fact.text: fact.topics for fact in facts_of(said, "I moved to Glasgow last week!!") if not fact.valid_to}
    assert "Bristol" not in str(facts) and sorted(facts.values()) == [["home"], ["work"]]
