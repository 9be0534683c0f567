"""What the release wrote opens with today's code, and programs on the released SDK work with today's gateway.

One data folder is filled by the release and then opened by today's stack. What today's code extracts, and how it
lays out a prompt, are free to change.
"""

from types import SimpleNamespace

import pytest

from tests.support.inside import bus_of, drained, stores_holding
from tests.support.person import Person, ok, refused, texts, with_word
from tests.support.release import Release, hold_back, leave_in_flight
from tests.support.stack import eventually, start_stack

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

KEY = "an-admin-key-for-tests"
# For a user of its own, each stage's stream and what waits there. Later stages come first, so that work can reach them.
IN_FLIGHT = {
    "unembedded": ("stillroom:embed", ["I keep hens.", "I keep goats."], {"wait": "stored"}),
    "unextracted": ("stillroom:extract", ["I keep newts.", "I keep moths."], {"wait": "stored"}),
    "unrecorded": ("stillroom:messages", ["I keep snails.", "I keep ducks."], {}),
    "in-bulk": ("stillroom:messages:bulk", ["I keep carp.", "I keep doves."], {"lane": "bulk"}),
}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return Release.unpack(tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def before(release, tmp_path_factory):
    """The release's data folder and settings, and what the release said was in it."""
    folder = tmp_path_factory.mktemp("released")
    data, weights_file = folder / "data", str(folder / "weights.json")
    weights = release.run("write_weights", path=weights_file)
    env = {"STILLROOM_ADMIN_KEY": KEY, "STILLROOM_WEIGHTS": weights_file}
    with release.stack(data, env | {"STILLROOM_REVIEW": "on"}) as stack, bus_of(stack) as bus:
        filled = release.run("fill", url=stack.url, key=KEY)
        ana = release.run("holdings", url=stack.url, key=KEY, user="ana")
        bus.xadd("stillroom:messages", {"user_id": "dead", "session_id": "s1", "role": "nobody", "content": "Dodos."})
        eventually(lambda: drained(stack))
        receipts = {}
        for user, (stream, said, options) in IN_FLIGHT.items():
            hold_back(stack, stream)
            receipts[user] = release.run("publish", url=stack.url, key=KEY, user=user, texts=said, **options)
            eventually(lambda stream=stream: bus.xlen(stream) >= 2)
    leave_in_flight(data, [stream for stream, _, _ in IN_FLIGHT.values()], folder / "bus.log")
    return SimpleNamespace(data=data, env=env, weights=weights, ana=ana, receipts=receipts, **filled)


@pytest.fixture(scope="module")
def today(before):
    with start_stack(before.env, data=before.data) as stack:
        yield stack


def client(stack, key):
    return stack.client(headers={"Authorization": f"Bearer {key}"})


@pytest.fixture(scope="module")
def api(today):
    with client(today, KEY) as admin:
        yield admin


@pytest.fixture
def ana(api):
    return Person(api, "ana")


def recalled(person, query, **more):
    """All that a model could be shown in a new session, by either route."""
    person.open()
    shown = []
    for route in ("auto", "recall"):
        shown += texts(person.search(query, limit=50, route=route, **more)["memories"])
        shown.append(person.context(query, session_id="now", route=route, **more)["prompt"])
    return "\n".join(shown)


def assert_anas_choices_hold(ana):
    """Her edits, deletes and erases, her move, and what she told only her diary."""
    facts = texts(ana.facts())
    assert "Prefers Svelte for dashboards." in facts and not any("React" in text for text in facts)
    assert "Svelte" in recalled(ana, "Which framework for dashboards?")
    assert "Tuesdays" in (deploys := recalled(ana, "When do we deploy?")) and "Mondays" not in deploys
    for word, query in {"Zorro": "my ferret Zorro", "gnome": "the gate code", "axolotls": "I collect axolotls"}.items():
        assert word not in recalled(ana, query) and not with_word(word, ana.memories())

    now, then = (ana.search("Where do I live?", kind="fact", as_of=day) for day in (None, "2025-02-01T00:00:00Z"))
    assert with_word("York", now["memories"]) and not with_word("Leeds", now["memories"])
    assert with_word("Leeds", then["memories"]) and not with_word("York", then["memories"])
    assert "geese" not in recalled(ana, "geese") and "geese" in recalled(ana, "geese", agent_id="diary")


def test_memories_histories_sessions_and_messages_read_as_they_did(release, before, today):
    now = release.run("holdings", url=today.url, key=KEY, user="ana")
    assert (now["memories"], now["messages"]) == (before.ana["memories"], before.ana["messages"])
    assert {name: now["sessions"][name] for name in before.ana["sessions"]} == before.ana["sessions"]


def test_edits_deletes_and_erases_hold(before, today, api, ana):
    assert_anas_choices_hold(ana)
    assert "peanuts" in ana.context("Am I allergic to anything?")["prompt"]
    refused(ana.call("GET", f"/v1/memories/{before.ids['deleted']}"), 404)
    assert Person(api, "erased").memories(status="all") == [] and not stores_holding(today, "quokkas")


def test_verdicts_hold_and_a_staged_fact_can_still_be_approved(before, api):
    rita, staged, rejected = Person(api, "rita"), before.ids["staged"], before.ids["rejected"]
    assert {fact["id"]: fact["status"] for fact in rita.facts(status="all")} == {staged: "staged", rejected: "rejected"}
    assert rita.search("shellfish and the oboe", kind="fact")["memories"] == []
    ok(rita.call("POST", f"/v1/memories/{staged}/approve"))
    assert [fact["id"] for fact in rita.found("shellfish and the oboe", kind="fact")] == [staged]


def test_keys_keep_their_scope_user_and_tenant(before, today):
    with client(today, before.keys["reader"]) as reader:
        assert Person(reader, "ana").memories()
        refused(Person(reader, "ana").post("/v1/memories", text="Not allowed."), 403)
        refused(Person(reader, "rita").call("GET", "/v1/memories"), 403)
    with client(today, before.keys["club"]) as club:
        assert Person(club, "tom").memories() and not Person(club, "ana").memories()
    with client(today, before.keys["revoked"]) as revoked:
        refused(Person(revoked, "ana").call("GET", "/v1/memories"), 401)


def test_an_export_of_the_release_is_imported(before, api, user):
    copy = Person(api, user)
    imported = ok(api.post(f"{copy.path}/import", content="".join(before.export)))
    assert imported["messages"] == sum(map(len, before.ana["messages"].values()))

    def gist(memories):
        return sorted((each["kind"], each["status"], each["text"]) for each in memories)

    assert gist(copy.memories(status="all")) == gist(before.ana["memories"].values())
    assert_anas_choices_hold(copy)


def test_the_weights_file_is_served(before, api, ana):
    [first] = [each for each in ok(api.get("/v1/learning/versions"))["versions"] if each["version"] == "ranker-0"]
    assert first["active"] and before.weights.items() <= first["weights"].items()
    assert ana.search("peanuts", explain=True)["memories"][0]["explanation"]["bias"] == before.weights["bias"]


def test_a_promoted_ranker_still_serves_and_can_be_rolled_back(before, today):
    with client(today, before.keys["club"]) as club:
        tom = Person(club, "tom")

        def length_of_the_best():
            found = [tom.search(f"my notes on {topic}", limit=3) for topic in ("bees", "sailing", "chess", "bread")]
            version = ok(club.get(f"/v1/traces/{found[0]['trace_id']}"))["policy_version"]
            return version, sum(len(text) for each in found for text in texts(each["memories"]))

        versions = {each["version"]: each for each in ok(club.get("/v1/learning/versions"))["versions"]}
        assert versions["ranker-1"]["active"]
        assert before.promoted["weights"].items() <= versions["ranker-1"]["weights"].items()
        assert ok(club.get(f"/v1/learning/reports/{before.promoted['report_id']}"))["promoted"]
        tom.open()
        promoted, longer = length_of_the_best()
        ok(club.post("/v1/learning/rollback", json={"version": "ranker-0"}))
        first, shorter = length_of_the_best()
        assert (promoted, first) == ("ranker-1", "ranker-0") and longer > shorter


@pytest.mark.parametrize("name", IN_FLIGHT)
def test_work_in_flight_is_finished_once(before, api, name):
    person, (_, said, _) = Person(api, name), IN_FLIGHT[name]
    person.until_ready(*({"receipt_id": receipt} for receipt in before.receipts[name]))
    assert sorted(message["content"] for message in person.messages("default")) == sorted(said)
    assert sorted(texts(person.memories(kind="episode"))) == sorted(said)
    shown = recalled(person, "What do I keep?")
    assert all(text.split()[-1].rstrip(".") in shown for text in said)


def test_the_only_dead_letter_is_the_one_that_the_release_left(today, api):
    eventually(lambda: drained(today))
    [letter] = ok(api.get("/v1/dead"))["dead_letters"]
    assert ok(api.get(f"/v1/dead/{letter['id']}"))["fields"]["content"] == "Dodos."


def test_the_released_sdk_reads_what_the_release_wrote(release, today):
    assert "peanuts" in release.run("read_everything", url=today.url, key=KEY, user="ana")["context"]["prompt"]


def test_the_released_sdk_reads_what_todays_code_makes(release, today, user):
    release.run("chat", url=today.url, key=KEY, user=user)
    read = release.run("read_everything", url=today.url, key=KEY, user=user)
    assert "peanuts" in read["context"]["prompt"]
    assert {memory["origin"] for memory in read["memories"].values()} == {"extracted", "explicit"}


def test_the_released_sdk_operates_and_publishes_to_the_bus(release, today, api, user):
    release.run("operate", url=today.url, key=KEY, user=user)
    assert Person(api, user).memories(status="all") == []
    release.run("publish_to_the_bus", url=today.info["redis"], user=user, text="I keep wasps.")
    eventually(lambda: "wasps" in recalled(Person(api, user), "What do I keep?"))


# Last, since it changes what the tests above read.
def test_new_words_and_changes_join_the_old_data_and_undo_nothing(before, ana):
    [again] = [message for message in before.ana["messages"]["winter"] if message["id"] == "ferret"]
    ana.say({name: again[name] for name in ("id", "role", "content", "created_at")}, session_id="winter")
    ana.say("I am allergic to peanuts.", "I have started to learn the cello.", session_id="spring")
    assert_anas_choices_hold(ana)
    assert "cello" in recalled(ana, "Which instrument am I learning?")

    assert ana.write("We deploy on Fridays.", key="deploys")["id"] == before.ids["keyed"]
    ok(ana.call("DELETE", f"/v1/memories/{before.ids['edited']}"))
    assert "Svelte" not in recalled(ana, "Which framework for dashboards?")
    ana.say("I moved to Bristol.", session_id="summer")
    assert with_word("Bristol", ana.facts()) and not with_word("York", ana.facts())
    assert [episode["outdated"] for episode in with_word("York", ana.memories(kind="episode"))] == [True]
    ana.erase()
    assert ana.memories(status="all") == []
