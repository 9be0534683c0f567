"""Nothing of one tenant or user reaches another. The routes come from the OpenAPI document, so none can be missed."""

import copy
import json
from unittest.mock import Mock

import pytest

from stillroom.settings import Settings
from stillroom_gateway.http.access import GUARDED
from stillroom_gateway.settings import GatewaySettings
from stillroom_gateway.wiring import wire
from tests.support.inside import bus_of, stores_holding
from tests.support.person import Person, ok, rare_word, refused
from tests.support.stack import eventually

DOCUMENT = wire(Settings(), GatewaySettings(), embedder=Mock(), classifier=Mock(), counter=Mock()).app.openapi()
ROUTES = [
    (method.upper(), path)
    for path, operations in DOCUMENT["paths"].items()
    for method in operations
    if path.startswith(GUARDED)
]
READS_BY_POST = ("context", "search", "route", "lookup", "sift", "remembered", "mcp", "ask")
_AS_ANA = {"X-Stillroom-User": "ana", "Accept": "application/json, text/event-stream"}


def resolved(schema):
    return DOCUMENT["components"]["schemas"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


class Victim:
    """A user with one of everything, each holding a rare word."""

    def __init__(self, stack, client):
        self.word, self.client, ana = rare_word(), client, Person(client, "ana")
        self.ana = ana
        receipt = ana.say({"role": "user", "id": "m1", "content": f"My parrot is called {self.word}."}, title=self.word)
        ana.say(f"Our parrot is called {self.word}.", space="club", title=self.word)
        ok(client.put("/v1/documents", json={"space": "club", "name": "a" * 32, "text": self.word}))
        ok(client.put("/v1/policy", json={"guidance": self.word}))
        self.headers = _AS_ANA
        ana.open("s1")
        trace_id = ana.search(f"parrot {self.word}")["trace_id"]
        with bus_of(stack) as bus:
            bus.xadd("stillroom:messages", {"tenant": client.key["tenant"], "user_id": "ana", "content": self.word})
        [letter] = eventually(lambda: ok(client.get("/v1/dead"))["dead_letters"])
        self.values = {
            "user_id": "ana",
            "user": "ana",
            "session_id": "s1",
            "message_id": "m1",
            "tenant": client.key["tenant"],
            "key_id": client.key["id"],
            "receipt_id": receipt["receipt_id"],
            "memory_id": ana.facts()[0]["id"],
            "letter_id": letter["id"],
            "trace_id": trace_id,
            "query": "What is the parrot called?",
            "task": "What is the parrot called?",
            "text": "An intruder was here.",
            "messages": [{"role": "user", "content": "An intruder was here."}],
            "wait": None,
        }
        eventually(lambda: client.get(f"/v1/traces/{trace_id}").is_success)
        self.before = self.state()

    def state(self):
        lists = [ok(self.client.get(path)) for path in ("/v1/dead", "/v1/keys", "/v1/users", "/v1/policy")]
        return self.ana.export(), self.client.get("/v1/spaces/club/export").text, lists

    def value_for(self, name, schema):
        schema = resolved(schema)
        if name == "space":
            return "club"
        if name in self.values and schema.get("type") != "integer":
            return self.values[name]
        if "anyOf" in schema or "enum" in schema:
            return schema["enum"][0] if "enum" in schema else self.value_for(name, schema["anyOf"][0])
        if "properties" in schema:
            return self.body_for(schema)
        if schema.get("format") == "date-time":
            return "2026-01-01T00:00:00Z"
        if schema.get("type") == "array":
            return [self.value_for("", schema["items"])]
        return {"object": {}, "integer": 1, "number": 1, "boolean": True}.get(schema.get("type"), "a" * 32)

    def body_for(self, schema):
        fields, required = schema.get("properties", {}), schema.get("required", ())
        wanted = [name for name in fields if name in required or self.values.get(name)]
        return {name: self.value_for(name, fields[name]) for name in wanted}

    def attack(self, client, method, path):
        """Call a route with the victim's own ids wherever it takes any."""
        operation = DOCUMENT["paths"][path][method.lower()]
        given = {"path": {}, "query": {}, "header": {}}
        for parameter in operation.get("parameters", ()):
            if parameter.get("required") or parameter["name"] in self.values.keys() - {"tenant"}:
                given[parameter["in"]][parameter["name"]] = self.value_for(parameter["name"], parameter["schema"])
        content = operation.get("requestBody", {}).get("content", {})
        if path == "/mcp":
            call = {"name": "search_memories", "arguments": {"query": self.values["query"]}}
            body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
        elif "application/json" in content:
            body = json.dumps(self.body_for(resolved(content["application/json"]["schema"])))
        else:
            body = self.before[0].replace(self.word, "intruder").replace('"m1"', '"m2"') if content else None
        if path.endswith("{space}/import"):
            given["query"]["user_id"] = self.values["user_id"]
        response = client.request(
            method, path.format(**given["path"]), params=given["query"], content=body, headers=self.headers
        )
        assert response.status_code != 422, f"the test must learn to call this route: {response.text}"
        return response


@pytest.fixture(scope="module")
def parties(keyed_stack, operator):
    def client(tenant, **more):
        key = ok(operator.post("/v1/keys", json={"scope": "admin", "tenant": tenant} | more), 201)
        made = keyed_stack.client(headers={"Authorization": f"Bearer {key['key']}"})
        made.key = key
        return made

    tenant = rare_word()
    with client(tenant) as owner, client(f"{tenant}:x") as other_tenant, client(tenant, user_id="ben") as other_user:
        yield Victim(keyed_stack, owner), other_tenant, other_user


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_another_tenant_can_neither_read_nor_change_anything(parties, method, path):
    victim, other_tenant, _ = parties
    response = victim.attack(other_tenant, method, path)
    assert victim.word not in response.text and victim.values["key_id"] not in response.text
    if "{" in path and "{user_id}" not in path and "{space}" not in path:
        assert not response.is_success
    assert victim.state() == victim.before


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_a_key_bound_to_another_user_can_neither_read_nor_change_anything(parties, method, path):
    victim, _, other_user = parties
    response = victim.attack(other_user, method, path)
    assert victim.word not in response.text and '"ana"' not in response.text
    if "{" in path or method != "GET":
        assert not response.is_success
    assert victim.state() == victim.before


@pytest.fixture(scope="module")
def in_the_space(parties):
    """The victim's space, with Ben's id wherever a call takes a user's."""
    victim = copy.copy(parties[0])
    [fact] = victim.ana.facts(space="club")
    victim.values = victim.values | {"user_id": "ben", "space": "club", "spaces": ["club"], "memory_id": fact["id"]}
    victim.headers = _AS_ANA | {"X-Stillroom-User": "ben", "X-Stillroom-Spaces": "club", "X-Stillroom-Space": "club"}
    return victim


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_whoever_is_no_member_can_neither_read_nor_change_a_space(parties, in_the_space, method, path):
    victim, operation = in_the_space, DOCUMENT["paths"][path][method.lower()]
    before = victim.state()[1]
    for client in parties[1:]:
        response = victim.attack(client, method, path)
        assert victim.word not in response.text
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    names = {*resolved(body).get("properties", ()), *(one["name"] for one in operation.get("parameters", ()))}
    if names & {"space", "spaces"} or path == "/mcp":
        assert response.status_code == 403
    assert victim.state()[1] == before


@pytest.mark.parametrize("path", ["/v1/context", "/v1/search", "/v1/memories/{memory_id}", "/mcp"])
def test_the_same_calls_by_a_member_do_reach_the_space(in_the_space, with_key, path):
    victim, spaces = in_the_space, {"read_spaces": ["club"], "write_spaces": ["club"]}
    member = with_key("write", victim.values["tenant"], user_id="ben", **spaces)
    assert victim.word in victim.attack(member, "GET" if ("GET", path) in ROUTES else "POST", path).text


@pytest.mark.parametrize("path", ["/v1/context", "/v1/search", "/v1/memories", "/v1/dead/{letter_id}", "/mcp"])
def test_the_same_calls_with_the_owners_key_do_reach_the_data(parties, path):
    victim = parties[0]
    method = "GET" if ("GET", path) in ROUTES else "POST"
    assert victim.word in victim.attack(victim.client, method, path).text


def test_every_route_needs_a_key(keyed_stack, parties):
    with keyed_stack.client() as nobody, keyed_stack.client(headers={"Authorization": "Bearer wrong"}) as stranger:
        for method, path in ROUTES:
            for client in (nobody, stranger):
                refused(parties[0].attack(client, method, path), 401)


def test_a_read_key_changes_nothing(parties, with_key):
    victim = parties[0]
    reader = with_key("read", victim.values["tenant"])
    victim.before = victim.state()
    for method, path in ROUTES:
        if method != "GET" and path.rpartition("/")[2] not in READS_BY_POST:
            refused(victim.attack(reader, method, path), 403, "scope")
    assert victim.word in victim.attack(reader, "POST", "/v1/search").text


def test_users_with_like_names_and_one_session_id_stay_apart_in_two_tenants(with_key):
    people = {
        rare_word(): Person(client, name) for client in (with_key(), with_key()) for name in ("u1", "u10", "u1:x")
    }
    for person in people.values():
        person.open("s1")
    for template in ("My parrot is called {}.", "I work at {} Mills."):
        published = [(person, person.say(template.format(word), wait=None)) for word, person in people.items()]
        for person, one in published:
            person.until_ready(one)
    for word, person in people.items():
        seen = str([person.found("parrot"), person.context("parrot", session_id="s1"), person.export()])
        assert [other for other in people if other in seen] == [word]


def test_a_key_is_stored_hashed_and_stops_when_it_is_revoked(keyed_stack, operator, with_key):
    client = with_key("write")
    Person(client).say("I keep bees.")
    refused(client.get("/v1/users"), 403, "admin")
    assert client.key["key"] not in operator.get("/v1/keys").text + keyed_stack.logs()
    assert not stores_holding(keyed_stack, client.key["key"])
    ok(operator.delete(f"/v1/keys/{client.key['id']}"))
    refused(client.get("/v1/status"), 401, "revoked")
