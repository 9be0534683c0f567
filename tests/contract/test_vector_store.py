"""One contract for the vector store. STILLROOM_TEST_QDRANT_URL adds a Qdrant server to what it runs against."""

import asyncio
import itertools
import os
import uuid
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta

import pytest
import pytest_asyncio
from qdrant_client import AsyncQdrantClient

from stillroom.errors import SetupError, Unavailable
from stillroom.model.memories import Entity
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.settings import Settings
from stillroom.stores.qdrant.catalogue import VectorSpace
from stillroom.stores.vectors import IndexReplaced, VectorStore
from tests.support.vectors import DIMENSION, START, item, sparse_query, texts, vector_of

SERVER = os.environ.get("STILLROOM_TEST_QDRANT_URL")
DAY = timedelta(days=1)

pytestmark = [
    pytest.mark.asyncio(loop_scope="module"),
    pytest.mark.filterwarnings("ignore:Payload indexes have no effect"),
]


@pytest.fixture(scope="module", params=["local process", "client's local mode", *(["server"] if SERVER else [])])
def backend(request):
    """The address and the client to build a store with. One of them is None."""
    if request.param == "client's local mode":
        return None, AsyncQdrantClient(":memory:")
    return SERVER if request.param == "server" else request.getfixturevalue("qdrant_url"), None


@asynccontextmanager
async def stores(backend, count=1):
    """Stores over one index that does not exist yet, as several processes would have."""
    url, client = backend
    settings = Settings(
        qdrant_collection=f"test-{uuid.uuid4().hex}",
        qdrant_api_key=os.environ.get("STILLROOM_TEST_QDRANT_API_KEY"),
        **{"qdrant_url": url} if url else {},
    )
    opened = [VectorStore(settings, client) for _ in range(count)]
    yield opened
    for collection in await opened[0].catalogue.generations():
        await opened[0].catalogue.drop(collection)
    for each in [] if client else opened:
        await each.close()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def store(backend):
    async with stores(backend) as (opened,):
        await opened.prepare("words", DIMENSION)
        yield opened


@pytest.fixture
def owner(user):
    return Owner("default", user)


def find(store, owner, query, view=None, dense=50, sparse=50):
    return store.search(replace(view or View(), owners=(owner,)), vector_of(query), sparse_query(query), dense, sparse)


def turn(owner, number, **fields):
    follows = [f"m{number - 1}", f"m{number - 2}"]
    return item(owner, f"turn {number}", kind="episode", messages=[f"m{number}"], follows=follows, **fields)


async def test_an_item_comes_back_as_it_was_written(store, owner):
    written = item(owner, '我每周六去陶艺教室 "glaze" \x00 🏺', metadata={"a.$b": [1, None, {"c": 2**70}]})
    await store.write([written])
    (read,) = await store.fetch(dict.fromkeys([written.record.id, "no such id"], owner))
    assert read.record == written.record
    assert read.terms.tolist() == written.terms.tolist()
    assert read.vector @ written.vector == pytest.approx(1, abs=0.01)


async def test_search_joins_the_nearest_by_meaning_and_the_best_by_words(store, owner):
    await store.write([item(owner, text) for text in ("green canoe", "stoneware kiln", "oboe reeds")])
    canoe, kiln = vector_of("green canoe"), sparse_query("kilns")
    assert texts(await store.search(View.recall(owner), canoe, kiln, 1, 0)) == ["green canoe"]
    assert texts(await store.search(View.recall(owner), canoe, kiln, 0, 5)) == ["stoneware kiln"]
    assert texts(await store.search(View.recall(owner), canoe, kiln, 1, 5)) == ["green canoe", "stoneware kiln"]
    assert await store.search(View.recall(owner), canoe, ([], []), 0, 5) == []


async def test_a_search_by_meaning_alone_gives_the_nearest_first(store, owner):
    nearest_first = ["red clay bowl", "red clay jug", "red tin mug", "oboe"]
    await store.write([item(owner, text) for text in reversed(nearest_first)])
    assert [hit.record.text for hit in await find(store, owner, "red clay bowl", sparse=0)] == nearest_first


async def test_a_text_with_no_words_is_stored_and_found(store, owner):
    await store.write([item(owner, "…", undated=True)])
    assert texts(await find(store, owner, "…")) == ["…"]


async def test_writing_again_replaces_text_words_and_filters(store, owner):
    await store.write([item(owner, "Alder Quay", id="studio", type="profile", project="old")])
    await store.write([item(owner, "Flint Row", id="studio")])
    assert texts(await find(store, owner, "Flint", View.recall(project="new"))) == ["Flint Row"]
    assert await find(store, owner, "Alder", dense=0) == []
    assert await store.standing(View.recall(owner), 5) == []
    assert len(await store.scan(owner, 9999)) == 1


async def test_removed_staged_and_rejected_memories_leave_the_index(store, owner):
    await store.write([item(owner, text, id=text) for text in ("kept", "removed", "staged", "rejected")])
    changed = [item(owner, status, id=status, status=status) for status in ("staged", "rejected")]
    await store.write(changed, removed=[(owner, "removed"), (owner, "never written")])
    assert texts(await store.scan(owner, 10)) == ["kept"]


async def test_users_and_tenants_never_cross(store, user):
    owners = [Owner(f"{user}{tenant}", name) for tenant in ("", "2") for name in ("u1", "u10", "u1:x")]
    owners.append(Owner(f"{user}:u1", "x"))
    # The same ids, words and message keys for everyone.
    await store.write([turn(each, number, id=f"t{number}") for number in (1, 2) for each in owners])
    await store.write([item(each, "turn to clay", id="fact", type="profile") for each in owners])
    for each, view in itertools.product(owners, (View(), View.recall(agent_id="a"), View.recall(as_of=START + DAY))):
        for size, found in (
            (3, await find(store, each, "turn", view, sparse=0)),
            (3, await find(store, each, "turn", view, dense=0)),
            (1, await store.neighbours(replace(view, owners=(each,)), [turn(owners[0], 1)], [])),
            (1, await store.standing(replace(view, owners=(each,)), 50)),
            (3, await store.scan(each, 50)),
            (2, await store.fetch(dict.fromkeys(["t1", "fact"], each))),
        ):
            assert [hit.record.owner for hit in found] == [each] * size

    await store.write([], removed=[(owners[1], "fact")])
    await store.erase(owners[0])
    assert [len(await store.scan(each, 9999)) for each in owners] == [0, 2, 3, 3, 3, 3, 3]
    await store.erase_tenant(user)
    assert [len(await store.scan(each, 9999)) for each in owners] == [0, 0, 0, 3, 3, 3, 3]


@pytest.mark.parametrize(
    "view",
    [
        View(),
        View.recall(agent_id="scout"),
        View.recall(agent_id="shared"),
        View.recall(project="kiln"),
        View.recall(project="no project"),
        View.recall(kind="episode"),
        View.recall(types=("goal", "fact")),
        View.recall(metadata={"a": 1, "b": [2]}),
        View.recall(entity="MIRA"),
        View.recall(as_of=START - DAY),
        View.recall(as_of=START + 2 * DAY),
        View.recall(as_of=START + 6 * DAY, agent_id="scout", project="kiln", kind="fact"),
    ],
)
async def test_a_view_is_applied_before_the_limit(store, owner, view):
    variants = [
        {},
        {"visibility": "private", "agent_id": "scout"},
        {"visibility": "private", "agent_id": "other"},
        {"agent_id": "other"},
        {"project": "kiln"},
        {"project": "canoe"},
        {"kind": "episode"},
        {"type": "goal"},
        {"metadata": {"a": 1, "b": [2], "c": 3}},
        {"metadata": {"a": 1}},
        {"entities": [Entity(kind="person", name="Mira")]},
        {"status": "superseded", "valid_to": START + 5 * DAY},
        {"valid_from": START + 5 * DAY},
        {"valid_from": START - 30_000 * DAY},
    ]
    # Those that the view refuses match the query best, so they would use up the limit.
    refused = [not view.admits(item(owner, "", **fields).record) for fields in variants]
    items = [
        item(owner, "clay" if out else f"clay and other things {n}", id=str(n), **fields)
        for n, (fields, out) in enumerate(zip(variants, refused, strict=True))
    ]
    await store.write(items)
    view = replace(view, stored_metadata=tuple(each.record.metadata for each in items))
    wanted = texts(each for each in items if view.admits(each.record))
    assert wanted
    assert texts(await find(store, owner, "clay", view, dense=len(wanted), sparse=0)) == wanted
    assert texts(await find(store, owner, "clay", view, dense=0, sparse=len(wanted))) == wanted


async def test_a_view_may_span_owners(store, user):
    owners = [Owner("default", f"{user}{n}") for n in range(3)]
    await store.write([item(owner, "clay", id="same") for owner in owners])
    for as_of in (None, START + DAY):
        found = await store.search(View.recall(*owners[:2], as_of=as_of), vector_of("clay"), ([], []), 9, 0)
        assert {hit.record.owner for hit in found} == set(owners[:2])


async def test_a_fact_ends_at_the_moment_that_its_successor_begins(store, owner):
    moment = START + DAY + timedelta(microseconds=500)
    await store.write([item(owner, "old", status="superseded", valid_to=moment), item(owner, "new", valid_from=moment)])
    assert texts(await find(store, owner, "old", View.recall(as_of=moment))) == ["new"]
    assert texts(await find(store, owner, "old", View.recall(as_of=moment - timedelta(microseconds=1)))) == ["old"]


async def test_neighbours_are_the_two_turns_on_each_side_that_the_reader_may_see(store, owner):
    turns = [
        turn(owner, number, agent_id="scout", visibility="private" if number == 7 else "shared") for number in range(10)
    ]
    await store.write(turns)
    assert texts(await store.neighbours(View.recall(owner), [turns[5]], [turns[4].record.id])) == ["turn 3", "turn 6"]
    assert await store.neighbours(View.recall(owner), [item(owner, "from no message")], []) == []


async def test_standing_facts_come_most_important_first(store, owner):
    await store.write(
        [
            item(owner, "third", type="procedure", importance=0.1),
            item(owner, "first", type="profile", importance=1),
            item(owner, "second", type="preference", importance=0.5),
            item(owner, "an event", importance=1),
            item(owner, "retired", type="profile", importance=0.9, status="superseded", valid_to=START + DAY),
        ]
    )
    assert [hit.record.text for hit in await store.standing(View.recall(owner), 2)] == ["first", "second"]
    assert len(await store.standing(View.recall(owner), 9)) == 3


async def test_a_scan_gives_the_newest_once_each_across_pages_of_tied_times(store, owner, monkeypatch):
    monkeypatch.setattr("stillroom.stores.vectors._READ_PAGE", 8)
    items = [item(owner, f"note {n:02d}", valid_from=START + n // 20 * DAY) for n in range(50)]
    await store.write(items)
    assert texts(await store.scan(owner, 30)) == texts(items[20:])
    assert texts(await store.scan(owner, 500)) == texts(items)
    assert texts(await store.fetch(dict.fromkeys([each.record.id for each in items], owner))) == texts(items)
    everyone = [record async for page in store.everyone() for record in page]
    assert sorted(record.text for record in everyone if record.owner == owner) == texts(items)


async def test_replicas_that_start_together_share_one_index_and_other_embedders_are_refused(backend, owner):
    async with stores(backend, 3) as replicas:
        await asyncio.gather(*(each.prepare("first", DIMENSION) for each in replicas))
        await replicas[0].write([item(owner, "canoe")])
        assert len(await replicas[2].scan(owner, 9)) == 1
        for name, dimension in (("first", 96), ("second", DIMENSION)):
            with pytest.raises(SetupError, match=rf"first with 48 .* {name} with {dimension} .*`stillroom reindex`"):
                await replicas[1].prepare(name, dimension)


async def test_writes_and_erases_reach_an_index_that_is_being_built(backend, owner):
    async with stores(backend, 2) as (live, builder):
        await live.prepare("words", DIMENSION)
        target, space = live.catalogue.name(1), VectorSpace("words", DIMENSION)
        await live.catalogue.create(target, space)
        builder.use(target, space)
        await live.write([item(owner, "canoe"), item(owner, "kiln", id="kiln")])
        await live.write([], removed=[(owner, "kiln")])
        assert texts(await builder.scan(owner, 9)) == ["canoe"]
        await live.erase(owner)
        assert len(await builder.scan(owner, 9999)) == 0


async def test_a_service_waits_rather_than_mixing_its_vectors_into_a_replaced_index(backend, owner):
    if backend[1]:
        pytest.skip("local mode raises its own errors where a server answers with a status")
    async with stores(backend) as (old,):
        await old.prepare("first", DIMENSION)
        target = old.catalogue.name(1)
        await old.catalogue.create(target, VectorSpace("second", DIMENSION))
        await old.write([item(owner, "while it is being built")])
        await old.catalogue.switch(target)
        for call in (old.write([item(owner, "canoe")]), find(old, owner, "canoe"), old.ping(), old.check_embedder()):
            with pytest.raises(IndexReplaced, match=r"second .* first"):
                await call
        assert len(await old.scan(owner, 9999)) == 0
        await old.catalogue.drop(target)
        with pytest.raises(Unavailable, match="stillroom reindex"):
            len(await old.scan(owner, 9999))
