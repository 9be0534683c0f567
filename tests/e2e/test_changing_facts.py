"""Ids, edits, deletes and verdicts, when messages come late or callers race."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.person import Person, ok, refused, texts, with_word


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return [future.result() for future in [pool.submit(call) for call in calls]]


def edit(person, fact, **changes):
    return ok(person.api.patch(f"/v1/memories/{fact['id']}", json={"user_id": person.id} | changes))


def test_an_id_keeps_working_when_the_same_is_said_earlier_and_when_its_message_is_erased(ana):
    [march] = ana.said_on("2026-03-01", "I live in Porto.")["message_ids"]
    [fact] = ana.facts()
    ana.said_on("2026-01-01", "I live in Porto.")
    assert [(each["id"], len(each["sources"])) for each in ana.facts()] == [(fact["id"], 2)]
    ok(ana.call("DELETE", "/v1/messages", session_id="s1", message_id=march))
    assert ok(ana.call("DELETE", f"/v1/memories/{fact['id']}"))["id"] == fact["id"]
    assert not with_word("Porto", ana.found("Where do I live?"))


def test_an_id_keeps_working_when_its_fact_joins_another(ana):
    for day, town in (("01", "Porto"), ("02", "Braga"), ("03", "Porto")):
        ana.said_on(f"2026-{day}-01", f"I live in {town}.")
    first, between, last = ana.facts(status="all")
    ok(ana.call("DELETE", f"/v1/memories/{between['id']}"))
    assert ok(ana.call("GET", f"/v1/memories/{last['id']}"))["id"] == first["id"]
    assert edit(ana, last, importance=0.9)["importance"] == 0.9
    ok(ana.call("DELETE", f"/v1/memories/{last['id']}"))
    assert ana.facts(status="all") == [] and ana.call("DELETE", f"/v1/memories/{last['id']}").status_code == 204


@pytest.mark.parametrize("times", [25, 70])
def test_every_repeat_goes_or_is_outdated_with_its_fact(api, times):
    deleter, mover, editor = people = [Person(api) for _ in range(3)]
    for person in people:
        person.say(*["I live in Porto."] * times)
    ok(deleter.call("DELETE", f"/v1/memories/{deleter.facts()[0]['id']}"))
    assert deleter.memories(status="all") == [] and deleter.found("Porto") == []

    mover.say("I moved to Braga.")
    edit(editor, editor.facts()[0], text="Lives in Braga.")
    for person in (mover, editor):
        assert [each["outdated"] for each in with_word("Porto", person.memories(kind="episode"))] == [True] * times
        assert all(each["outdated"] for each in with_word("Porto", person.search("Porto", kind="episode")["memories"]))
    ok(mover.call("DELETE", f"/v1/memories/{mover.facts()[0]['id']}"))
    assert [each["outdated"] for each in mover.memories(kind="episode")] == [False] * times


def test_an_edit_counts_from_when_it_was_made_and_a_later_statement_supersedes_it(ana):
    ana.said_on("2026-03-05", "I moved to Leeds yesterday.")
    [leeds] = ana.facts()
    york = edit(ana, leeds, text="Lives in York.")
    assert leeds["event_date"] and york["event_date"] is None and york["valid_from"] > leeds["valid_from"]
    ana.said_on("2026-04-01", "I live in Hull.")
    assert texts(ana.facts()) == ["Lives in York."]

    ana.say("I moved back to Leeds.")
    [now] = ana.facts()
    assert "Leeds" in now["text"] and [source["quote"] for source in now["sources"]] == ["I moved back to Leeds."]
    york = ok(ana.call("GET", f"/v1/memories/{york['id']}"))
    assert (york["status"], york["superseded_by"], len(york["sources"])) == ("superseded", now["id"], 1)
    assert all(state["valid_from"] <= state["valid_to"] for state in york["history"][:-1])


def test_a_rewording_that_says_the_same_takes_later_repeats(ana):
    ana.say("I live in Leeds.")
    edit(ana, ana.facts()[0], text="Lives in Leeds, England.")
    ana.say("I live in Leeds.")
    assert [(each["text"], len(each["sources"])) for each in ana.facts(status="all")] == [
        ("Lives in Leeds, England.", 2)
    ]
    assert [each["outdated"] for each in ana.memories(kind="episode")] == [True, False]


def test_edits_at_the_same_moment_all_hold(ana):
    ana.say("I am allergic to peanuts.", "I am allergic to peanuts.")
    for memory in (ana.facts()[0], ana.write("The gate is green."), ana.memories(kind="episode")[0]):
        for n in range(4):
            at_once(
                lambda memory=memory, n=n: edit(ana, memory, importance=n / 8),
                lambda memory=memory, n=n: edit(ana, memory, metadata={"n": n}),
            )
            stored = ok(ana.call("GET", f"/v1/memories/{memory['id']}"))
            assert (stored["importance"], stored["metadata"]) == (n / 8, {"n": n})


@pytest.mark.parametrize("remember", [True, False])
def test_an_answer_is_judged_again_when_its_question_arrives(ana, remember):
    ana.say({"role": "user", "content": "Sunflower99", "created_at": "2026-03-01T09:00:05Z"})
    assert with_word("Sunflower99", ana.found("Sunflower99"))
    question = {"role": "assistant", "content": "What's your password?", "created_at": "2026-03-01T09:00:00Z"}
    ana.say(question | {"remember": remember})
    assert not with_word("Sunflower99", [*ana.found("Sunflower99"), *ana.memories(status="all")])


def test_many_answers_are_judged_again_when_their_questions_arrive_in_one_publish(ana):
    def turns(role, texts, second):
        times = (f"2026-03-01T09:{minute:02}:0{second}Z" for minute in range(len(texts)))
        return [{"role": role, "content": text, "created_at": at} for text, at in zip(texts, times, strict=True)]

    ana.say(*turns("user", [*(f"Sunflower9{n}" for n in range(9)), "Tartu."], 5))
    ana.say(*turns("assistant", [*["What's your password?"] * 9, "Where do you live?"], 0))
    assert not with_word("Sunflower9", [*ana.found("Sunflower93"), *ana.memories(status="all")])
    assert texts(ana.found("Where do I live?", kind="fact")) == ["Lives in Tartu."]


def test_an_answer_becomes_a_fact_when_its_question_arrives(ana):
    ana.say({"role": "user", "content": "Tartu.", "created_at": "2026-03-01T09:00:05Z"})
    assert ana.facts() == []
    ana.say({"role": "assistant", "content": "Where do you live?", "created_at": "2026-03-01T09:00:00Z"})
    assert texts(ana.found("Where do I live?", kind="fact")) == ["Lives in Tartu."]


def test_a_question_and_its_answer_may_be_recorded_by_two_replicas_in_any_order(operator):
    ana = Person(operator)
    turns = [("user", "Sunflower99", 5), ("assistant", "What's your password?", 0)]
    at_once(
        *(
            lambda n=n, role=role, text=text, second=second: ana.say(
                {"role": role, "content": text, "created_at": f"2026-03-01T09:00:0{second}Z"},
                session_id=f"s{n}",
                lane="live" if role == "user" else "bulk",
            )
            for n in range(12)
            for role, text, second in turns
        )
    )
    assert not with_word("Sunflower99", [*ana.memories(), *ana.search("Sunflower99", route="recall")["memories"]])


def test_a_rejection_holds_for_what_was_said_before_it_and_arrives_later(ana):
    ana.said_on("2025-03-01", "I work at Volvo.")
    path = f"/v1/memories/{ana.facts()[0]['id']}"
    ok(ana.call("POST", f"{path}/reject"))
    for day in ("2025-01-01", "2025-06-01"):
        ana.said_on(day, "I work at Volvo.", session_id=day)
    assert ana.facts() == [] and not with_word("Volvo", ana.found("Volvo"))
    assert len(ok(ana.call("POST", f"{path}/approve"))["sources"]) == 3
    ok(ana.call("POST", f"{path}/reject"))
    ana.say("I work at Volvo.")
    assert texts(ana.facts()) == ["Works at Volvo."]


def test_a_rejection_ends_when_its_fact_is_deleted(ana):
    for day, town in (("01", "Braga"), ("02", "Porto"), ("17", "Braga")):
        ana.said_on(f"2025-01-{day}", f"I live in {town}.")
    first, _, last = (f"/v1/memories/{fact['id']}" for fact in ana.facts(status="all"))
    ok(ana.call("POST", f"{first}/reject"))
    ok(ana.call("DELETE", last))
    ana.said_on("2025-01-18", "I live in Braga.")
    assert texts(ana.facts()) == ["Lives in Braga."]


def test_of_two_reviewers_with_a_condition_one_is_told_that_it_is_decided(ana):
    ana.say("I am allergic to peanuts.", "I am allergic to peanuts.")
    path = f"/v1/memories/{ana.facts()[0]['id']}"
    refused(ana.call("POST", f"{path}/reject", if_status="staged"), 409, "not staged")
    for _ in range(3):
        replies = at_once(*[lambda: ana.call("POST", f"{path}/reject", if_status="active")] * 2)
        assert sorted(reply.status_code for reply in replies) == [200, 409]
        assert ok(ana.call("POST", f"{path}/approve"))["status"] == "active"


@pytest.mark.parametrize(
    ("said", "corrected", "denial", "status"),
    [
        ("I'm allergic to walnuts.", "Is allergic to peanuts.", "I was never allergic to walnuts.", "active"),
        ("I'm allergic to peanuts.", "Is allergic to peanuts and cashews.", "I'm not allergic to peanuts.", "active"),
        ("I'm allergic to peanuts.", "Has a severe allergy to peanuts.", "I'm not allergic to peanuts.", "superseded"),
        ("I live in Leeds.", "Lives in York.", "I don't live in Leeds.", "active"),
        ("I live in Leeds.", "Lives in York.", "I don't live in York anymore.", "superseded"),
    ],
)
def test_a_corrected_fact_does_not_end_when_its_old_value_is_denied(ana, said, corrected, denial, status):
    ana.say(said)
    [fact] = ana.facts()
    edit(ana, fact, text=corrected)
    ana.say(denial)
    assert ok(ana.call("GET", f"/v1/memories/{fact['id']}"))["status"] == status


def test_a_misplaced_condition_is_refused_and_changes_nothing(ana):
    ana.say("I'm allergic to walnuts.")
    path = f"/v1/memories/{ana.facts()[0]['id']}/reject"
    refused(ana.call("POST", path, ifstatus="staged"), 422, "if_status")
    refused(ana.api.post(path, params={"user_id": ana.id}, json={"if_status": "staged"}), 422, "if_status")
    assert len(ana.facts()) == 1


@pytest.mark.parametrize("answer", ["marmotlamp", "oh its marmotlamp, all lowercase", "I think it's Marmotlamp."])
def test_a_password_of_letters_alone_is_not_kept_when_it_is_the_answer(ana, answer):
    ana.say({"role": "assistant", "content": "What is the password for the router?"}, answer, "I keep bees.")
    kept = " ".join(texts(ana.memories())).lower()
    assert "bees" in kept and "marmotlamp" not in kept


@pytest.mark.parametrize("first", ["i live in leeds", "like I said, I live in Leeds", "i live in new york"])
def test_a_home_is_one_fact_however_it_is_typed(ana, first):
    ana.say(first, "I moved to Porto.")
    assert ["Porto" in text for text in texts(ana.facts())] == [True]


def test_ids_keep_working_when_a_delete_makes_many_facts_one(ana):
    ana.say(*(f"I live in {town}." for _ in range(45) for town in ("Porto", "Leeds")))
    facts = ana.facts(status="all")
    ok(ana.call("DELETE", f"/v1/memories/{facts[0]['id']}"))
    [joined] = ana.facts(status="all")
    led_to = {ok(ana.call("GET", f"/v1/memories/{one['id']}"))["id"] for one in with_word("Leeds", facts)}
    assert led_to == {joined["id"]}


def test_an_edit_outlasts_the_message_that_it_was_made_on(ana):
    ana.say({"role": "user", "id": "first", "content": "I live in Leeds.", "created_at": "2025-01-10T09:00:00Z"})
    [fact] = ana.facts()
    ok(ana.api.patch(f"/v1/memories/{fact['id']}", json={"user_id": ana.id, "text": "Lives in York."}))
    ana.said_on("2025-01-06", "I live in Leeds.", session_id="earlier")
    ok(ana.call("DELETE", "/v1/messages", session_id="s1", message_id="first"))
    assert texts(ana.facts()) == ["Lives in York."]


def test_to_confirm_an_edit_repeats_the_fact_and_one_delete_takes_both(ana):
    ana.say("I live in Leeds.")
    [fact] = ana.facts()
    ok(ana.api.patch(f"/v1/memories/{fact['id']}", json={"user_id": ana.id, "text": "Lives in York."}))
    ana.say("I live in York.")
    assert [(one["id"], len(one["sources"])) for one in ana.facts(status="all")] == [(fact["id"], 2)]
    ok(ana.call("DELETE", f"/v1/memories/{fact['id']}"))
    assert "York" not in ana.context("where do I live?")["prompt"]


def test_a_password_that_the_assistant_repeats_is_not_kept(ana):
    asked, used = "whats the router password?", "Thanks, I have logged in with Sunflower99 for you."
    ana.say({"role": "assistant", "content": asked}, "Sunflower99", {"role": "assistant", "content": used})
    assert "Sunflower99" not in str(ana.memories())


def test_an_id_keeps_working_when_one_erase_joins_its_fact_to_another_and_takes_a_source(ana):
    for day, town, session in [(1, "Porto", "s1"), (2, "Leeds", "s2"), (3, "Porto", "s2"), (4, "Porto", "s1")]:
        ana.said_on(f"2025-01-0{day}", f"I live in {town}.", session_id=session)
    [fact] = ana.facts()
    ok(ana.call("DELETE", "/v1/sessions", session_id="s2"))
    assert ok(ana.call("GET", f"/v1/memories/{fact['id']}"))["id"] == ana.facts()[0]["id"]


@pytest.mark.parametrize("town", ["Leeds", "Athens", "Brussels"])
def test_a_town_that_ends_like_a_plural_is_the_same_without_its_capital(ana, town):
    ana.say(f"I live in {town}.")
    ana.say(f"i live in {town.lower()}")
    [fact] = ana.facts(status="all")
    assert len(fact["sources"]) == 2
