"""Filters and lifetimes, on every route."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.person import Person, ok, refused, texts, with_word
from tests.support.stack import eventually

VALUES = [0, 3, 5, 5.0, 7.5, -2, "3", "web", "sms", True, None, [5], [5.0], {"a": 1}]
NOUNS = "heron otter badger kestrel marten plover newt stoat wren vole adder pike lark toad".split()  # noqa: SIM905
ORDERS = {"gt": "__gt__", "gte": "__ge__", "lt": "__lt__", "lte": "__le__"}

_BOUNDS = st.sampled_from([0, 3, 5.0, 6, "4", "t"])
_TESTS = st.one_of(
    st.fixed_dictionaries({"eq": st.sampled_from(VALUES)}),
    st.fixed_dictionaries({"in": st.lists(st.sampled_from(VALUES), max_size=3)}),
    st.dictionaries(st.sampled_from(list(ORDERS)), _BOUNDS, min_size=1, max_size=2),
)
FILTERS = st.recursive(
    st.dictionaries(st.sampled_from(["rank", "a.$b", "none"]), _TESTS, min_size=1, max_size=2),
    lambda inner: st.one_of(
        inner.map(lambda one: {"not": one}),
        st.dictionaries(
            st.sampled_from(["and", "or"]), st.lists(inner, min_size=1, max_size=2), min_size=1, max_size=1
        ),
    ),
    max_leaves=3,
)
DAYS = st.none() | st.integers(1, len(VALUES)).map(lambda day: f"2026-03-{day:02}T09:00:00Z")


def passes(metadata, condition):
    """The rules of docs/filters.md, written out apart from the product's."""

    def same(one, other):
        return one == other and isinstance(one, bool) == isinstance(other, bool)

    def holds(value, name, operand):
        if name not in ORDERS:
            return any(same(value, one) for one in (operand if name == "in" else [operand]))
        kinds = {type(value), type(operand)}
        if kinds <= {int, float}:
            return getattr(float(value), ORDERS[name])(float(operand))
        return kinds == {str} and getattr(value, ORDERS[name])(operand)

    return all(
        not passes(metadata, inner)
        if key == "not"
        else (all if key == "and" else any)(passes(metadata, one) for one in inner)
        if key in ("and", "or")
        else key in metadata and all(holds(metadata[key], *test) for test in inner.items())
        for key, inner in condition.items()
    )


@pytest.fixture(scope="module")
def keeper(api):
    person = Person(api)
    person.written = [
        person.write(
            f"The {noun} lives by the pond.",
            type=("note", "sighting")[n % 2],
            metadata={"rank": VALUES[n]} | ({"a.$b": VALUES[n * 5 % len(VALUES)]} if n % 3 else {}) if n else {},
            created_at=f"2026-03-{n + 1:02}T09:00:00Z",
        )
        for n, noun in enumerate(NOUNS)
    ]
    person.open()
    return person


@settings(max_examples=120, deadline=None, derandomize=True)
@given(FILTERS, DAYS, DAYS, st.sampled_from([None, ["sighting"]]))
def test_any_filter_gives_the_same_set_warm_cold_and_listed(keeper, condition, after, before, types):
    narrowing = {name: value for name, value in {"after": after, "before": before, "types": types}.items() if value}
    wanted = {
        one["id"]
        for one in keeper.written
        if passes(one["metadata"], condition) and (after or "") <= one["valid_from"] < (before or "z")
        if one["type"] in (types or [one["type"]])
    }
    asked = {"query": "what lives by the pond?", "filter": condition} | narrowing
    found = [keeper.search(route=route, limit=50, **asked) for route in ("auto", "recall")]
    assert [result["route"] for result in found] == ["warm", "recall"]
    listed = keeper.memories(filter=json.dumps(condition), limit=3, **narrowing)
    for memories in (*(result["memories"] for result in found), listed):
        assert {one["id"] for one in memories} == wanted
    for route in ("auto", "recall"):
        shown = {one["id"] for one in keeper.context(route=route, **asked)["memories"]}
        assert shown <= wanted and bool(shown) == bool(wanted)


def test_qdrant_applies_the_filter_before_it_takes_the_nearest(with_key):
    ana = Person(with_key())
    ana.say(*({"role": "user", "content": f"Pond {n} has herons.", "metadata": {"rank": 1}} for n in range(150)))
    far = ana.write("Invoices are due monthly.", metadata={"rank": 9})
    for condition in ({"rank": {"gt": 5}}, {"not": {"rank": 1.0}}):
        assert [one["id"] for one in ana.search("herons on the pond", filter=condition)["memories"]] == [far["id"]]


def test_metadata_is_equality_in_which_five_is_five_and_an_operator_is_named(keeper):
    assert len(keeper.found("pond", metadata={"rank": 5.0})) == len(keeper.memories(metadata='{"rank": 5}')) == 2
    mistaken = {"rank": {"gte": 3}}
    for reply in (
        keeper.search("pond", metadata=mistaken),
        keeper.context("pond", metadata=mistaken),
        ok(keeper.call("GET", "/v1/memories", metadata=json.dumps(mistaken))),
    ):
        assert not reply["memories"] and "gte" in reply["warnings"][0] and "filter" in reply["warnings"][0]


def test_a_fact_is_found_under_the_metadata_of_each_time_that_it_was_said(ana):
    for channel in ("web", "sms"):
        ana.say({"role": "user", "content": "I prefer green tea.", "metadata": {"channel": channel}})
    for channel, count in (("web", 1), ("sms", 1), ("fax", 0)):
        assert len(ana.found("tea", kind="fact", metadata={"channel": channel})) == count
        assert len(ana.facts(filter=json.dumps({"channel": {"gte": channel, "lte": channel}}))) == count


def nested(levels):
    return json.loads('{"not":' * levels + '{"a": 1}' + "}" * levels)


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        (nested(9), "8 levels"),
        (nested(150), "8 levels"),
        ({"or": [{"a": n} for n in range(65)]}, "64 comparisons"),
        ({"a": {"in": list(range(201))}}, "200 values"),
        ({"a": "x" * 17_000}, "16 KiB"),
        ({"a": {"$gte": 1}}, "$gte"),
        ({"AND": [{"a": 1}]}, "write and"),
        ({"a": {"gt": None}}, "a number or a text"),
        ({"or": []}, "at least one"),
        ({"and": [5]}, "not an object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_filter_that_is_wrong_or_past_a_limit_is_refused(ana, condition, cause):
    refused(ana.post("/v1/context", query="a", filter=condition), 422, "filter", cause)
    refused(ana.call("GET", "/v1/memories", filter=json.dumps(condition)), 422, "filter", cause)


@pytest.mark.slow
def test_a_memory_is_not_recalled_once_it_has_expired(ana):
    ends = datetime.now(UTC) + timedelta(seconds=4)
    usual = {"expires_at": ends.isoformat(), "created_at": "2026-01-05T10:00:00Z", "type": "profile", "importance": 1}
    short, renewed = (ana.write(text, **usual) for text in ("The gate code is heron.", "The gate is by the pond."))
    ana.write("The gate is painted. " * 100, **usual)
    ok(ana.api.patch(f"/v1/memories/{renewed['id']}", json={"user_id": ana.id, "expires_at": None}))
    ana.found("gate")
    eventually(lambda: datetime.now(UTC) > ends)
    contexts = [ana.context("what is the gate code?", route=route)["memories"] for route in ("auto", "recall")]
    for memories in (ana.found("gate"), ana.memories(), *contexts):
        assert texts(memories) == [renewed["text"]]
    assert with_word("heron", ana.found("gate", as_of="2026-02-01T00:00:00Z"))
    events = lambda: ok(ana.call("GET", "/v1/changes"))["changes"]  # noqa: E731
    eventually(lambda: ("ended", short["id"]) in [(one["type"], one["memory_id"]) for one in events()])
    copy = Person(ana.api)
    ok(ana.api.post(f"{copy.path}/import", content=ana.export()))
    assert texts(copy.found("gate")) == [renewed["text"]]
    refused(ana.post("/v1/memories", text="No.", created_at="2026-02-01", expires_at="2026-01-01"), 422, "expires_at")
