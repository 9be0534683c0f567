import pytest

from tests.support.person import texts, with_word

JANUARY = ("2026-01-10", "My studio is on Alder Quay.")
JUNE = ("2026-06-10", "I moved my studio to Flint Row.")


def test_junk_and_echoes_leave_no_memory(ana):
    claims = [{"role": "assistant", "content": "As I recall, you own a sailboat."}] * 20
    system = {"role": "system", "content": "I am a helpful assistant."}
    ana.say(system, "ok ta", *claims, "I fire stoneware on Sundays.")
    assert texts(ana.facts()) == ["Fires stoneware on Sundays."]

    before = ana.memories()
    block = ana.context("When do I fire stoneware?", session_id="s1")["prompt"]
    assert "I fire stoneware" in block
    ana.say(block, session_id="s2")
    assert ana.memories() == before


@pytest.mark.parametrize("delivery", [(JANUARY, JUNE), (JUNE, JANUARY)], ids=["in order", "reversed"])
def test_a_new_value_ends_the_old_whichever_arrives_first(ana, delivery):
    for day, text in delivery:
        ana.said_on(day, text, session_id=day)
    assert texts(ana.facts()) == ["Moved their studio to Flint Row."]
    in_march = ana.found("Where is my studio?", kind="fact", as_of="2026-03-01T00:00:00Z")
    assert texts(in_march) == ["The user's studio is on Alder Quay."]
    [episode] = with_word("Alder", ana.memories(kind="episode"))
    assert episode["outdated"] and episode["valid_from"].startswith("2026-01-10")


def test_only_what_was_given_up_is_retired_and_its_history_stays(ana):
    ana.say("I play the oboe.", "I also play the banjo.", "My cousin gave up the oboe.")
    ana.say("I quit the banjo.")
    assert sorted(texts(ana.facts())) == ["Plays the oboe.", "Quit the banjo.", "The user's cousin gave up the oboe."]
    [banjo] = ana.facts(status="superseded")
    assert banjo["text"] == "Plays the banjo." and banjo["valid_to"]
    history = ana.call("GET", f"/v1/memories/{banjo['id']}").json()["history"]
    assert texts(history) == ["Plays the banjo.", "Quit the banjo."]


def test_facts_that_share_a_word_do_not_merge_and_a_replay_changes_nothing(ana):
    said = ["I grow chillies.", "I grow chillies beside my telescope.", "My telescope needs a new mirror."]
    said.append("I sell antique mirrors.")
    messages = [{"id": f"m{at}", "role": "user", "content": text} for at, text in enumerate(said)]
    ana.say(*messages)
    memories = ana.memories()
    assert [[source["quote"] for source in fact["sources"]] for fact in with_word("antique", ana.facts())] == [said[3:]]
    assert with_word("chillies", memories) and not with_word("antique", with_word("chillies", memories))
    ana.say(*messages)
    assert ana.memories() == memories


def test_yesterday_is_the_senders_yesterday_also_after_a_replay(ana):
    message = {"id": "m", "role": "user", "content": "I repotted the fig yesterday."}
    for _ in range(2):
        ana.say(message | {"created_at": "2024-03-01T00:30:00+09:00"})
        [fact] = ana.facts()
        assert (fact["text"], fact["event_date"]) == ("Repotted the fig on 29 February 2024.", "2024-02-29")


def test_a_secret_enters_no_memory_and_the_fact_beside_it_does(ana):
    ana.say("I bank with Triodos and my password is Tr0ub4dor&3. My card is 4111 1111 1111 1111.")
    assert texts(ana.facts()) == ["Banks with Triodos."]
    everything = str(ana.memories(status="all"))
    assert "Tr0ub4dor" not in everything and "4111 1111" not in everything


def test_a_new_job_ends_the_old_on_the_day_that_it_starts(ana):
    ana.said_on("2025-06-10", "I work at Volvo.", session_id="june")
    ana.said_on("2025-12-10", "Starting in February, I work at Scania.", session_id="december")
    [volvo] = with_word("Volvo", ana.facts(status="all"))
    assert (volvo["status"], volvo["valid_to"][:10]) == ("superseded", "2026-02-01")
