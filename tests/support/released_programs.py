"""Programs written for the released SDK, which `Release.run` runs on it. They may use nothing that came later."""

import json
import sys
from itertools import product
from pathlib import Path

from pydantic_core import to_jsonable_python

from stillroom import Publisher, Stillroom
from stillroom.recall.weights import Weights

TOPICS = ("bees", "sailing", "chess", "bread", "pottery", "cycling")
ASKED = ("What do I know about {}?", "my notes on {}", "{} advice", "anything about {} lately")
ADVICE = {"first": "start early", "second": "rest", "third": "keep a log", "fourth": "ask"}
LONG = ", and the club's teacher went over it again at some length on a wet evening in the hall behind the station"


def said(text, day, role="user", **more):
    return {"role": role, "content": text, "created_at": f"2025-{day}T09:00:00Z"} | more


def say(memory, *messages, **more):
    published = memory.add(messages, wait="ready", **more)
    assert published.status == "ready", published
    return published


def only(word, memories):
    [found] = [memory for memory in memories if word in memory.text]
    return found


def write_weights(path):
    """A file as `stillroom fit` writes it, which can be told from the shipped one."""
    weights = Weights.named(Weights.shipped().by_name | {"bias": -5.5, "importance": 0.75})
    Path(path).write_text(weights.dumps())
    return weights.by_name


def fill(url, key):
    """Use a gateway that stages facts for review, and return what the tests need to know of that."""
    with Stillroom(url, api_key=key, user_id="ana") as ana:
        ids = _live_a_while(ana)
        say(ana, "I keep quokkas.", user_id="erased")
        ana.erase_user("erased")

        say(ana, "I am allergic to shellfish.", "I play the oboe.", user_id="rita")
        ids["staged"] = only("shellfish", ana.staged(user_id="rita")).id
        ids["rejected"] = ana.reject(only("oboe", ana.staged(user_id="rita")).id, user_id="rita").id

        keys = {
            "reader": ana.create_key("read", user_id="ana"),
            "revoked": ana.create_key("write"),
            "club": ana.create_key("admin", tenant="club"),
        }
        ana.revoke_key(keys["revoked"].id)
        export = list(ana.export_user())
    with Stillroom(url, api_key=keys["club"].key) as club:
        promoted = _teach_a_taste(club)
    return {"ids": ids, "keys": {name: made.key for name, made in keys.items()}, "export": export, "promoted": promoted}


def _live_a_while(ana):
    say(
        ana,
        said("I live in Leeds.", "01-10"),
        said("I am allergic to peanuts.", "01-11"),
        said("My sister Maria is a nurse.", "01-12"),
        said("I prefer React for dashboards.", "01-13"),
        said("I have a ferret named Zorro.", "01-14", id="ferret"),
        said("The kiln's settings are in docs/kiln.md and at https://example.org/kiln for now.", "01-15"),
        said("Fire the stoneware slowly, and hold it at the top for twenty minutes.", "01-16", "assistant"),
        said("I collect axolotls.", "01-17", id="erased"),
        session_id="winter",
        title="Getting to know each other",
    )
    say(ana, said("I moved to York.", "04-01"), session_id="spring")
    say(ana, said("I am afraid of geese.", "04-02"), session_id="diary", agent_id="diary", visibility="private")
    for staged in list(ana.staged()):
        ana.approve(staged.id)

    facts = list(ana.memories(kind="fact"))
    edited = ana.edit(only("React", facts).id, text="Prefers Svelte for dashboards.", metadata={"checked": True})
    deleted = ana.forget(only("Zorro", facts).id)
    ana.erase_message("erased", session_id="winter")
    ana.remember("We deploy on Mondays.", key="deploys")
    keyed = ana.remember("We deploy on Tuesdays.", key="deploys", metadata={"team": "kiln"})
    ana.forget(ana.remember("The gate code is kept under the gnome.").id)
    return {"edited": edited.id, "deleted": deleted.id, "keyed": keyed.id}


def _teach_a_taste(club):
    """Three users mark the longest results as useful, until a ranker that prefers those is promoted."""
    notes = [
        f"My {place} note on {topic} says to {advice}{LONG * (number % 3)}."
        for topic in TOPICS
        for number, (place, advice) in enumerate(ADVICE.items())
    ]
    for user in ("tom", "una", "vic"):
        say(club, *notes, user_id=user)
        club.open_session("now", user_id=user)
        for wording, topic in product(ASKED, TOPICS):
            found = club.search(wording.format(topic), user_id=user, limit=8)
            longest = sorted(found, key=lambda memory: -len(memory.text))[:2]
            club.feedback(found.trace_id, useful=[memory.id for memory in longest])
    report = club.learn()
    assert report.promoted, report
    return next(version for version in club.versions() if version.version == "ranker-1")


def publish(url, key, user, texts, **options):
    """One request for each text. Returns the receipts' ids."""
    with Stillroom(url, api_key=key, user_id=user) as memory:
        return [memory.add(text, **options).receipt_id for text in texts]


def publish_to_the_bus(url, user, text):
    with Publisher(url) as publisher:
        return publisher.add(text, user_id=user, session_id="default")


def holdings(url, key, user):
    """A user's memories, each with its history, and their sessions and messages."""
    with Stillroom(url, api_key=key, user_id=user) as memory:
        sessions = list(memory.sessions(page_size=2))
        return {
            "memories": {each.id: memory.get(each.id) for each in memory.memories(status="all", page_size=5)},
            "sessions": {each.session_id: each for each in sessions},
            "messages": {each.session_id: list(memory.messages(each.session_id)) for each in sessions},
        }


def chat(url, key, user):
    """Say the kinds of thing for which a later gateway might think up a new status, kind, role or origin."""
    with Stillroom(url, api_key=key, user_id=user) as memory:
        published = say(
            memory,
            said("I live in Leeds, and I am allergic to peanuts.", "01-10", name="Sam"),
            said("my wheelchair rims get so slippy, and dad's had a fall", "01-11"),
            said("I'm vegetarian. My sister Maria works at Acme in Porto.", "01-12"),
            said("From now on, always answer in short sentences.", "01-13"),
            said("I need to renew my passport. See docs/visa.md and https://example.org/visa first.", "01-14"),
            said("I recommend the Hotel Aurora, and I have booked it for you.", "01-15", "assistant"),
            said("From: Bob <bob@example.org>\nSubject: Hello\n\nI live in Oslo now.", "01-16"),
            said("I have been seeing a therapist on Mondays.", "01-17"),
            said("Please forget what I said about the therapist.", "01-18"),
            session_id="winter",
        )
        assert memory.receipt(published.receipt_id).status == "ready"
        note = memory.remember("Lives in Denver.", key="home", type="profile")
        say(
            memory,
            said("I moved to York. Had a steak last night, first in six years.", "04-01"),
            said("I renewed my passport. Next year I'm moving to Lisbon.", "04-02"),
            session_id="spring",
            project="kiln",
        )
        say(memory, "I am afraid of geese.", session_id="diary", agent_id="diary", visibility="private")
        assert memory.edit(note.id, importance=0.9).importance == 0.9
        assert memory.forget(memory.remember("A passing thought.").id).text == "A passing thought."


def read_everything(url, key, user):
    """Make every kind of read, since the SDK refuses a reply that its models do not allow. Returns some replies."""
    questions = ("Where do I live?", "What can I eat?", "What did you recommend?", "Who is Maria?", "thanks!", None)
    ways = ({}, {"route": "recall"}, {"as_of": "2025-02-01T00:00:00Z"}, {"agent_id": "diary", "project": "kiln"})
    with Stillroom(url, api_key=key, user_id=user) as memory:
        memory.open_session("now")
        for question, way in product(questions, ways):
            context = memory.context(question, session_id="spring", max_tokens=600, explain=True, **way)
            assert context.tokens <= 600 and not context.degraded
            assert context.to_openai("And now?") and context.to_anthropic("And now?")["messages"]
            if question:
                found = memory.search(question, limit=50, explain=True, **way)
                assert found and all(each.explanation for each in found)
        memory.feedback(found.trace_id, useful=[found[0].id])
        assert memory.trace(found.trace_id).candidates and list(memory.traces())

        for status in ("active", "staged", "superseded", "rejected"):
            assert all(each.status == status for each in memory.memories(status=status))
        for kind in ("fact", "episode"):
            assert {each.kind for each in memory.search("Where do I live?", kind=kind)} == {kind}
        entities = {entity.name for each in memory.memories() for entity in each.entities}
        assert entities and all(list(memory.memories(entity=name)) for name in entities)
        list(memory.staged(everyone=True))
        assert all(json.loads(line)["format"] for line in memory.export_user())
        context = memory.context("Am I allergic to anything?", session_id="now")
    return holdings(url, key, user) | {"context": context}


def operate(url, key, user):
    """An operator's and an agent's calls. It ends by erasing the user."""
    with Stillroom(url, api_key=key, user_id=user) as memory:
        say(memory, said("I keep bees.", "01-10", id="m1"), session_id="s1")
        assert memory.status().parts and user in {each.user_id for each in memory.users()}
        made = memory.create_key("read")
        revoked = memory.revoke_key(made.id)
        listed = list(memory.keys())
        assert revoked.revoked_at and made.id in {each.id for each in listed}
        assert all(memory.dead_letter(letter.id).fields for letter in memory.dead_letters())
        assert memory.learning_status().active and list(memory.versions())
        assert memory.learn(dry_run=True).status == "done" and list(memory.learning_reports())

        memory.declare(tools=[{"name": "weather", "description": "Gives the forecast for a city."}])
        memory.record_trajectory("Will it rain in Oslo?", [{"action": "tool", "name": "weather"}], "success")
        assert memory.route("Will it rain in Bergen?") and list(memory.trajectories())

        assert memory.import_user(list(memory.export_user()), user_id=f"{user}-copy").messages == 1
        assert memory.erase_message("m1", session_id="s1").messages == 1
        memory.erase_session("s1")
        memory.erase_user(user)


if __name__ == "__main__":
    print(json.dumps(to_jsonable_python(globals()[sys.argv[1]](**json.loads(sys.argv[2])))))
