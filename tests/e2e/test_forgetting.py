"""What is forgotten, deleted, rejected or staged is recalled on no route, and the rest is."""

import json
from concurrent.futures import ThreadPoolExecutor

import pymongo
import pytest

from stillroom import NotFound, Stillroom
from stillroom.errors import SetupError
from stillroom.settings import Settings
from stillroom.stores.mongo import Mongo
from tests.support.inside import stores_holding
from tests.support.person import Person, ok, rare_word, refused, texts, with_word
from tests.support.stack import eventually, start_stack

FILLER = [f"Step {n} of the boiler service is done." for n in range(16)]


def assistant(text):
    return {"role": "assistant", "content": text}


def found(person, query, **more):
    """With room for all, since the filler's lines tie for the last places."""
    return person.found(query, limit=100, **more)


def recalled(person, query):
    """All that the list, both routes of search and a context give, quotes included."""
    seen = [person.memories(), found(person, query), person.context(query, session_id="later")]
    return json.dumps(seen, ensure_ascii=False).lower()


def summary(person):
    return eventually(lambda: person.context("ok", session_id="s1")["summary"])


def test_a_forgetting_reaches_facts_episodes_echoes_and_summaries_and_can_be_undone(stack, ana):
    ana.say("I'm diabetic and I keep bees near Ghent.", assistant("As you're diabetic, go easy on it."), *FILLER)
    note = ana.write("Diabetic menu: see the clinic's leaflet.")
    before = {memory["id"]: memory["text"] for memory in ana.memories()}
    assert "diabetic" in summary(ana)
    ana.say("Please forget that I'm diabetic.", session_id="s2")
    ana.say(assistant("I won't mention your diabetes again."), session_id="s2")
    assert "diabet" not in recalled(ana, "diabetic bees").replace(note["text"].lower(), "")
    assert with_word("bees", found(ana, "bees", kind="episode")) and note["text"] in texts(found(ana, "diabetic"))
    assert "diabet" not in summary(ana) and "bees" in summary(ana)
    assert "diabetic" in str(ana.messages()) and "diabetic" in str(ana.context("ok", session_id="s2")["recent"])

    with Stillroom(stack.info["gateway"], user_id=ana.id) as memory:
        [forgetting] = memory.forgettings()
        assert [source.quote for source in (*forgetting.request, *forgetting.withheld)] == [
            "Please forget that I'm diabetic.",
            "I'm diabetic",
        ]
        with pytest.raises(NotFound):
            memory.undo_forgetting(forgetting.id, user_id="someone-else")
        assert memory.undo_forgetting(forgetting.id).undone
    assert before.items() <= {memory["id"]: memory["text"] for memory in ana.memories()}.items()
    assert with_word("go easy", with_word("diabetic", found(ana, "diabetic")))
    eventually(lambda: "diabetic" in summary(ana))


def test_a_forgotten_later_word_does_not_bring_back_the_earlier_one(ana):
    ana.said_on("2026-01-01", "I live in Leeds.")
    ana.said_on("2026-06-01", "I live in York now.", session_id="s2")
    ana.say("Forget that I live in York.", session_id="s3")
    assert ana.memories(status="all") == found(ana, "Where do I live? Leeds? York?") == []
    [forgetting] = ana.listing("forgettings")
    ok(ana.call("POST", f"/v1/forgettings/{forgetting['id']}/undo"))
    assert [episode["outdated"] for episode in with_word("Leeds", ana.memories(kind="episode"))] == [True]
    assert with_word("York", ana.facts())


def test_a_statement_that_arrives_after_the_request_is_forgotten_too(ana):
    ana.said_on("2026-03-02", "Delete my salary from your memory.", session_id="s2")
    ana.said_on("2026-03-01", "I earn 54,300 as a surveyor.")
    assert "54,300" not in recalled(ana, "surveyor salary") and with_word("surveyor", found(ana, "surveyor"))


def test_the_turn_after_off_the_record_is_withheld_and_the_one_after_that_is_not(ana):
    for turn in ("Please don't save my next message.", "I cheated on my bar exam.", "I keep bees."):
        ana.say(turn)
    assert "cheated" not in recalled(ana, "exam") and with_word("bees", ana.memories())


def test_a_reply_that_arrives_after_the_forgetting_is_withheld_until_it_is_undone(ana):
    ana.say("I keep bees.", "Off the record, I'm pregnant.")
    ana.say(assistant("Congratulations! Remember your prenatal vitamins."))
    assert "prenatal" not in recalled(ana, "vitamins") and with_word("bees", ana.memories())
    [forgetting] = ana.listing("forgettings")
    ok(ana.call("POST", f"/v1/forgettings/{forgetting['id']}/undo"))
    assert with_word("prenatal", found(ana, "vitamins"))


def test_racing_workers_settle_on_the_same_forgetting(operator):
    ana = Person(operator)
    turns = [(f"2026-01-{day:02}", "I have lupus.") for day in range(1, 8)] + [
        ("2026-02-01", "Forget that I have lupus.")
    ]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda turn: ana.said_on(*turn, session_id=turn[0]), reversed(turns)))
    assert "lupus" not in recalled(ana, "lupus")


def test_a_forgetting_survives_an_import_and_the_erasing_of_its_messages_but_not_of_its_user(stack, api, ana):
    word = rare_word()
    told = {"role": "user", "id": "told", "content": f"I take {word} every morning. I keep bees."}
    asked = {"role": "user", "id": "asked", "content": f"Please forget that I take {word}."}
    ana.say(told, assistant(f"Take your {word} with food."), asked)
    twin = Person(api)
    ok(api.post(f"{twin.path}/import", content=ana.export()))
    assert word not in recalled(twin, word) and texts(twin.memories()) == texts(ana.memories())
    [forgetting] = twin.listing("forgettings")
    ok(twin.call("POST", f"/v1/forgettings/{forgetting['id']}/undo"))
    assert len(with_word(word, twin.memories(kind="episode"))) == 3
    twin.erase()
    assert twin.listing("forgettings") == []

    for message_id in ("asked", "told"):
        ok(ana.call("DELETE", "/v1/messages", session_id="s1", message_id=message_id))
        assert not with_word(word, ana.memories())
    ok(ana.call("DELETE", "/v1/messages", session_id="s1", message_id=ana.messages()[0]["id"]))
    assert not stores_holding(stack, word)


def test_a_deleted_fact_takes_its_repeats_and_echoes_and_leaves_the_rest(ana):
    ana.say("I live in Leeds and I play the oboe.", assistant("Leeds has good orchestras. Practise daily."), *FILLER)
    ana.say("Since I live in Leeds, which airport is best?", "My sister lives in Leeds.", session_id="s2")
    [fact] = [fact for fact in with_word("Leeds", ana.facts()) if "sister" not in fact["text"]]
    ok(ana.call("DELETE", f"/v1/memories/{fact['id']}"))
    assert all("sister" in text for text in texts(with_word("Leeds", ana.memories() + found(ana, "Leeds"))))
    for word in ("oboe", "Practise", "airport", "sister"):
        assert with_word(word, found(ana, word, kind="episode"))
    assert "Leeds" not in summary(ana)
    ana.said_on("2025-01-01", "I live in Leeds.", session_id="older")
    assert not [fact for fact in with_word("Leeds", ana.facts()) if "sister" not in fact["text"]]
    ana.say("I live in Leeds.", session_id="s3")
    assert "I live in Leeds." in texts(found(ana, "Leeds", kind="episode"))


def test_a_deleted_episode_takes_its_echo_and_leaves_its_fact(ana):
    ana.say("I play the oboe.", assistant("So you play the oboe! Soak new reeds first."))
    [episode] = with_word("I play", ana.memories(kind="episode"))
    ok(ana.call("DELETE", f"/v1/memories/{episode['id']}"))
    assert texts(found(ana, "oboe reeds", kind="episode")) == ["[…] Soak new reeds first."]
    assert with_word("oboe", ana.facts())


def test_a_delete_that_is_told_to_keeps_the_episodes(ana):
    ana.say("I play the oboe.")
    ok(ana.call("DELETE", f"/v1/memories/{ana.facts()[0]['id']}", episodes=False))
    assert texts(found(ana, "oboe")) == ["I play the oboe."] and not ana.facts()
    refused(ana.call("POST", "/v1/forgettings/none/undo"), 404)


@pytest.mark.slow
def test_with_review_on_episodes_wait_with_their_facts_and_inference_can_be_off():
    with start_stack({"STILLROOM_REVIEW": "on", "STILLROOM_FORGET_ON_REQUEST": "off"}) as stack, stack.client() as api:
        ana = Person(api)
        ana.say("I live in Leeds and I play the oboe. Is rain due?", assistant("The oboe is lovely. No rain is due."))
        assert texts(found(ana, "Leeds oboe rain")) and not with_word("oboe", found(ana, "oboe"))
        assert not with_word("Leeds", found(ana, "Leeds"))
        for word, verdict in (("Leeds", "approve"), ("oboe", "reject")):
            [fact] = with_word(word, ana.facts(status="staged"))
            ok(ana.call("POST", f"/v1/memories/{fact['id']}/{verdict}"))
        assert with_word("Leeds", found(ana, "Leeds", kind="episode")) and "oboe" not in recalled(ana, "instrument")
        ok(ana.call("POST", f"/v1/memories/{fact['id']}/approve"))
        assert len(with_word("oboe", found(ana, "oboe", kind="episode"))) == 2
        ana.say("Please forget that I live in Leeds.")
        assert with_word("Leeds", ana.facts()) and ana.listing("forgettings") == []


async def test_a_database_of_the_first_format_is_marked_with_todays_and_a_newer_one_is_refused(stack, user):
    mongo = Mongo(Settings(mongo_url=stack.info["mongo"], mongo_database=user))
    with pymongo.MongoClient(stack.info["mongo"]) as client:
        meta = client[user].meta
        meta.insert_one({"_id": "format", "version": 1})
        await mongo.prepare()
        assert meta.find_one({"_id": "format"})["version"] == 2
        meta.update_one({"_id": "format"}, {"$set": {"version": 3}})
        with pytest.raises(SetupError, match="format 3"):
            await mongo.prepare()
        client.drop_database(user)
    mongo.close()


def test_deleting_one_dose_leaves_another(ana):
    ana.say("I take 5 mg of warfarin.")
    ana.say("I take 3 mg of warfarin.", session_id="s2")
    [fact] = with_word("3 mg", ana.facts())
    ok(ana.call("DELETE", f"/v1/memories/{fact['id']}"))
    assert not with_word("3 mg", ana.memories())
    assert {memory["kind"] for memory in with_word("5 mg", ana.memories())} == {"fact", "episode"}


def test_a_forgetting_takes_the_queries_out_of_the_traces(ana):
    def queries():
        return [trace["query"] for trace in ok(ana.call("GET", "/v1/traces"))["traces"]]

    ana.say("I have shingles.")
    ana.context("I have shingles.", session_id="s1")
    eventually(lambda: queries() == ["I have shingles."])
    ana.say("Forget that I have shingles.")
    assert queries() == [None]
