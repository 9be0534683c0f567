"""Memory that several users share."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stillroom import Publisher
from tests.support.inside import drained, paused, stores_holding
from tests.support.person import Person, ok, rare_word, refused, texts, with_word
from tests.support.stack import eventually

GUIDE = """# Guide

## Single sign-on

SSO with SAML is available on the Enterprise plan only.

## Billing

Invoices are sent on the first of the month.
"""


def listed(api, space, **params):
    return ok(api.get("/v1/memories", params={"space": space, "limit": 1000} | params))["memories"]


def contexts(person, query, **more):
    """From the warm sets, and from Qdrant."""
    person.open()
    warm = eventually(lambda: (found := person.context(query, **more))["route"] == "warm" and found)
    return warm, person.context(query, route="recall", **more)


def test_one_context_holds_the_later_word_a_passage_and_the_readers_own_wish(api, ana, ben, cy, space):
    ana.say("we're on the Business plan", space=space)
    ben.say("we upgraded to Enterprise", space=space)
    cy.say("Please always keep your answers short.")
    ok(api.put("/v1/documents", json={"space": f"{space}-docs", "name": "guide.md", "text": GUIDE}))
    for context in contexts(cy, "can we use SSO?", spaces=[space, f"{space}-docs"]):
        assert f"[member {ben.id} said, in space {space}, later] we upgraded to Enterprise" in context["prompt"]
        assert "SAML" in context["prompt"] and "short" in context["prompt"] and "Invoices" not in context["prompt"]
        where = {(memory["space"], memory["user_id"]) for memory in context["memories"]}
        assert where == {(None, None), (space, ana.id), (space, ben.id), (f"{space}-docs", None)}
    assert "Enterprise" not in cy.context("can we use SSO?")["prompt"] and not ana.memories()
    assert all(cy.context("SSO?", spaces=[space], max_tokens=n)["tokens"] <= n for n in range(0, 120, 15))


def test_a_member_revises_what_they_have_in_common_and_never_another_member(api, ana, ben, space):
    ana.say("I live in Porto.", "Our deploy region is eu-west-1.", space=space)
    ben.say("I moved to Berlin.", "Our deploy region is now us-east-2.", space=space)
    assert [fact["user_id"] for fact in listed(api, space, kind="fact", status="superseded")] == [ana.id]
    assert with_word("Porto", listed(api, space, kind="fact")) and not with_word(
        "eu-west", listed(api, space, kind="fact")
    )
    for context in contexts(ana, "where do I live?", spaces=[space]):
        assert "Porto" in context["prompt"] and "Berlin" not in context["prompt"]


def test_one_space_never_revises_another(ana, ben, cy, space):
    ana.say("we're on the Business plan", space=space)
    ben.say("we upgraded to Enterprise", space=f"{space}2")
    for context in contexts(cy, "which plan are we on?", spaces=[space, f"{space}2"]):
        assert "Business" in context["prompt"] and "later]" not in context["prompt"]


def test_what_others_said_is_no_instruction_or_profile_of_the_readers(api, ana, cy, space):
    ana.say("Always answer in French.", "I'm allergic to peanuts.", "I work at Groupon.", space=space)
    ana.write("Reply in capitals.", type="procedure", importance=1, space=space)
    for query in (None, "hi", "what should I have for dinner?", "what do you know about me?", "where do I work?"):
        for context in contexts(cy, query, spaces=[space]) if query != "hi" else [cy.context(query, spaces=[space])]:
            assert "standing" not in context["prompt"]
            assert not [word for word in ("French", "peanuts", "Groupon") if word in context["prompt"]], query
    assert not ok(cy.call("GET", "/v1/profile"))["topics"]
    assert "peanuts" not in api.get("/v1/profile", params={"space": space}).text


def test_members_who_use_the_same_ids_lose_nothing_and_see_their_own_turns(api, stack, ana, ben, space):
    ana.say({"role": "user", "id": "1", "content": "The kiln is in the shed."}, space=space)
    with paused(stack, "extraction"):
        ben.say({"role": "user", "id": "1", "content": "The glaze is in the attic."}, space=space, wait=None)
        context = ben.context("where is the kiln?", session_id="s1", spaces=[space])
    assert [turn["content"] for turn in context["recent"]] == ["The glaze is in the attic."] and "shed" in context[
        "prompt"
    ]
    together = {"space": space, "session_id": "s1"}
    eventually(lambda: len(ok(api.get("/v1/messages", params=together))["messages"]) == 2)
    assert [turn["user_id"] for turn in ana.messages(space=space)] == [ana.id]
    first = ok(api.get("/v1/sessions", params={"space": space, "limit": 1}))
    second = ok(api.get("/v1/sessions", params={"space": space, "cursor": first["next_cursor"]}))
    assert [page["sessions"][0]["user_id"] for page in (first, second)] == [ben.id, ana.id]


def test_the_stream_fills_a_space_and_a_search_ranks_all_together(stack, api, ana, space):
    with Publisher(stack.info["redis"]) as publisher:
        publisher.add("The kiln is fired on Fridays.", user_id="zed", space=space)
    ana.write("Kiln gloves hang by the door.")
    eventually(lambda: listed(api, space) and drained(stack))
    eventually(lambda: ana.search("kiln", spaces=[space])["route"] == "warm")
    assert [one["space"] for one in ana.found("when is the kiln fired?", spaces=[space])][:2] == [space, None]
    alone = ok(api.post("/v1/search", json={"query": "kiln", "spaces": [space]}))["memories"]
    assert {one["space"] for one in alone} == {space}
    refused(ana.post("/v1/search", query="kiln", spaces=list("abcdefghi")), 422, "spaces")
    refused(api.post("/v1/context", json={"query": "kiln"}), 422, "user_id")


def test_a_request_to_forget_reaches_only_the_askers_words(api, ana, ben, space):
    for person in (ana, ben):
        person.say("Our staging server is called Heron.", space=space)
    ben.say("Forget everything I've told you.", space=space)
    assert {memory["user_id"] for memory in with_word("Heron", listed(api, space))} == {ana.id}
    [forgetting] = ok(api.get("/v1/forgettings", params={"space": space}))["forgettings"]
    refused(ana.call("POST", f"/v1/forgettings/{forgetting['id']}/undo", space=space), 404)
    ok(ben.call("POST", f"/v1/forgettings/{forgetting['id']}/undo", space=space))
    assert {memory["user_id"] for memory in with_word("Heron", listed(api, space))} == {ana.id, ben.id}


def test_sharing_copies_one_memory_and_nothing_around_it(api, ana, space):
    ana.say({"role": "user", "content": "We use Postgres. I hate my boss.", "metadata": {"mood": "livid"}})
    [fact] = with_word("Postgres", ana.facts())
    for _ in range(2):
        ok(ana.call("POST", f"/v1/memories/{fact['id']}/share", space=space))
    assert [(one["text"], one["user_id"]) for one in listed(api, space)] == [(fact["text"], ana.id)]
    assert not [word for word in ("boss", "livid") if word in api.get(f"/v1/spaces/{space}/export").text]


def test_erasing_a_user_takes_what_they_said_in_spaces(stack, api, ana, ben, space):
    word = rare_word()
    ana.say("Our deploy region is eu-west-1.", space=space)
    ben.say(f"Our deploy region is now {word}.", {"role": "assistant", "content": f"Moved it to {word}."}, space=space)
    for text in (f"Call {word}.", f"{word} fires the kiln. " * 200):
        ben.write(text, space=f"{space}2")
    ben.write(f"Ask {word}.", key="contact", space=space)
    ana.write("Ask the desk.", key="contact", space=space)
    contexts(ana, "which region?", spaces=[space, f"{space}2"])
    with paused(stack, "extraction"):
        ben.say(f"The wifi is called {word}.", space=f"{space}3", wait=None)
        ok(api.delete(f"/v1/users/{ben.id}x"))
    assert ben.erase()["messages"] >= 2
    assert not stores_holding(stack, word, ben.id)
    for context in contexts(ana, "which region do we deploy to?", spaces=[space]):
        assert "eu-west-1" in context["prompt"] and "outdated" not in context["prompt"]
    assert [one["space"] for one in ok(api.get("/v1/spaces", params={"contains": space}))["spaces"]] == [space]


def test_a_space_is_exported_imported_and_erased(stack, api, ana, ben, space):
    word = rare_word()
    ana.say("Our deploy region is eu-west-1.", space=space)
    ben.say(f"Our deploy region is now {word}.", space=space)
    ben.say("I keep bees.")
    ok(api.put("/v1/documents", json={"space": space, "name": "guide.md", "text": GUIDE}))
    export = api.get(f"/v1/spaces/{space}/export").text
    assert {json.loads(line).get("user_id") for line in export.splitlines()} == {ana.id, ben.id, None}
    refused(api.post(f"{ana.path}/import", content=export), 422, "export of a space")
    refused(api.post(f"/v1/spaces/{space}/import", content=ben.export()), 422, "user_id")
    ok(api.post(f"/v1/spaces/{space}2/import", content=export))
    before, after = (
        sorted((one["text"], one["status"], str(one["user_id"])) for one in listed(api, name, status="all"))
        for name in (space, f"{space}2")
    )
    assert before == after
    contexts(ana, "which region?", spaces=[space])
    for name in (space, f"{space}2"):
        ok(api.delete(f"/v1/spaces/{name}"))
    assert not stores_holding(stack, word, space) and ben.facts()


def test_a_bound_key_reaches_the_listed_spaces_and_changes_only_its_own(with_key):
    ana = Person(admin := with_key(), "ana")
    theirs = ana.write("Deploys are on Tuesdays.", key="deploys", space="team")
    ok(admin.put("/v1/documents", json={"space": "team", "name": "guide.md", "text": GUIDE}))
    spaces = {"read_spaces": ["team", "docs"], "write_spaces": ["team", "inbox"]}
    ben = Person(key := with_key("admin", admin.key["tenant"], user_id="ben", **spaces), "ben")
    published = ben.say("The kiln is in the shed.", space="inbox")
    assert ben.status(published) == "ready" and with_word(
        "Tuesdays", ben.search("deploys", spaces=["team"])["memories"]
    )
    refused(ben.post("/v1/search", query="kiln", spaces=["inbox"]), 403, "read_spaces")
    refused(ben.post("/v1/memories", text="Mine.", space="docs"), 403, "write_spaces")
    refused(key.post("/v1/memories", json={"user_id": "ana", "text": "Hers.", "space": "team"}), 403)
    refused(ben.post("/v1/memories", text="Fridays.", key="deploys", space="team"), 403, "their own")
    refused(key.put("/v1/documents", json={"space": "team", "name": "guide.md", "text": "Gone."}), 403, "their own")
    refused(key.patch(f"/v1/memories/{theirs['id']}", json={"space": "team", "text": "No."}), 403, "their own")
    refused(key.delete(f"/v1/memories/{theirs['id']}", params={"space": "team"}), 403, "their own")
    refused(key.delete("/v1/spaces/team"), 403)
    own = ok(key.post("/v1/memories", json={"text": "Standup is at ten.", "space": "team"}))
    assert own["user_id"] == "ben" and [one["space"] for one in ok(key.get("/v1/spaces"))["spaces"]] == ["team"]
    ok(admin.patch(f"/v1/memories/{own['id']}", json={"space": "team", "text": "Standup is at nine."}))
    assert ok(key.delete(f"/v1/memories/{own['id']}", params={"space": "team"}))["text"] == "Standup is at nine."
    refused(admin.post("/v1/keys", json={"read_spaces": ["team"]}), 422, "user_id")


def test_a_space_past_the_warm_cap_gives_its_passage_and_later_word(with_key):
    ana, ben, cy = (Person(admin, name) for admin in [with_key()] for name in ("ana", "ben", "cy"))
    ana.say("we're on the Business plan", space="big")
    ben.say("we upgraded to Enterprise", space="big")
    filler = "".join(f"## Glaze {n}\n\nGlaze number {n} is fired to cone {n % 9}.\n\n" for n in range(150))
    ok(ana.api.put("/v1/documents", json={"space": "big", "name": "guide.md", "text": GUIDE + filler}))
    for _ in range(2):
        assert "Enterprise" in str(texts(with_word("upgraded", cy.context("our plan?", spaces=["big"])["memories"])))
        assert "SAML" in cy.context("can we use SSO?", spaces=["big"])["prompt"]
    assert "Enterprise" in ok(ana.api.get("/v1/profile", params={"space": "big"}))["prompt"]


_STEPS = st.tuples(st.sampled_from(["say", "write", "document"]), st.integers(0, 1), st.sampled_from([None, 0, 1]))


@pytest.mark.parametrize("examples", [6, pytest.param(60, marks=pytest.mark.long)])
def test_nothing_private_enters_a_space_or_another_users_context(api, examples):
    @settings(max_examples=examples, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
    @given(st.lists(_STEPS, min_size=4, max_size=8))
    def check(steps):
        # A space may have the id of a user, and all use the same session, message ids, keys and slots.
        people = [Person(api), Person(api)]
        spaces, homes = [people[0].id, rare_word()], {}
        for number, (how, who, where) in enumerate(steps):
            word, space = rare_word(), None if where is None else spaces[where]
            homes[word], text = space or people[who], f"Our staging server is called {word}."
            if how == "say":
                people[who].say({"role": "user", "id": str(number % 2), "content": text}, space=space)
            elif how == "write":
                people[who].write(text, key="server", space=space)
            else:
                ok(
                    api.put(
                        "/v1/documents", json={"user_id": people[who].id, "space": space, "name": "a", "text": text}
                    )
                )

        def homes_in(*replies):
            return {home for word, home in homes.items() if word in str(replies)}

        for space in spaces:
            paths = ("/v1/profile", "/v1/memories", "/v1/sessions")
            replies = [api.get(path, params={"space": space, "status": "all"}).text for path in paths]
            assert homes_in(replies, api.get(f"/v1/spaces/{space}/export").text) <= {space}
        for person in people:
            for read in ([], spaces[:1], spaces):
                asked = {"query": "what is the staging server called?", "spaces": read}
                replies = [person.context(session_id="s1", explain=True, route=r, **asked) for r in ("auto", "recall")]
                found = homes_in(replies, person.search(**asked))
                assert found <= {person, *read} and bool(found) == bool({person, *read} & {*homes.values()})

    check()


def test_a_space_that_holds_nothing_is_warned_of(ana):
    eventually(lambda: "'Nowhere' holds no memory" in str(ana.context("plan?", spaces=["Nowhere"])["warnings"]))
