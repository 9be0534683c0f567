"""Rebuilding the index from MongoDB, on real stores."""

import uuid
from dataclasses import dataclass, field

import numpy as np
import pytest

from stillroom.bus.versions import Versions
from stillroom.errors import SetupError, Unavailable
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.index import open_index
from stillroom.stores.redis import RedisLink
from stillroom.stores.vectors import VectorStore
from stillroom_embedding.reindex import reindex
from stillroom_embedding.reindex_lock import ReindexLock
from tests.support.vectors import item, texts, vector_of

pytestmark = pytest.mark.slow

ANA, BEN = Owner("default", "ana"), Owner("other", "ben")


@dataclass
class Words:
    """An embedder that runs `before[n]` ahead of its nth batch, which is how a test acts in the middle of a run."""

    name: str = "first"
    dimension: int = 48
    before: dict = field(default_factory=dict)
    calls: int = 0

    async def embed(self, texts):
        if texts:
            self.calls += 1
            if step := self.before.get(self.calls):
                await step()
        return np.array([vector_of(text, self.dimension) for text in texts])


def raising(error):
    async def step():
        raise error

    return step


class Stores:
    def __init__(self, settings):
        self.settings, self.database, self.vectors = settings, Database(settings), VectorStore(settings)

    async def keep(self, items):
        """As the workers do: MongoDB, then Qdrant."""
        await self.database.memories.put([each.record for each in items])
        await self.vectors.write(items)

    async def holds(self, owner):
        return texts(await self.vectors.scan(owner, 9999))


@pytest.fixture
async def stores(redis_url, mongo_url, qdrant_url):
    name = f"test{uuid.uuid4().hex}"
    urls = {"redis_url": redis_url, "mongo_url": mongo_url, "qdrant_url": qdrant_url}
    stores = Stores(Settings(mongo_database=name, qdrant_collection=name, **urls))
    await open_index(stores.vectors, stores.database, Words())
    yield stores
    for collection in await stores.vectors.catalogue.generations():
        await stores.vectors.catalogue.drop(collection)
    await stores.vectors.close()
    stores.database.mongo.close()


def notes(count):
    """In the order in which a run meets them. More than 256 make a second batch."""
    return [item(ANA, f"note {number:03d}", id=f"{number:03d}") for number in range(count)]


async def test_a_new_embedder_takes_over_with_progress_and_no_old_warm_set(stores):
    old = item(BEN, "old studio", status="superseded", valid_to="2026-06-01T00:00:00Z")
    await stores.keep([*notes(3), old, item(BEN, "not approved", status="staged")])
    bus, told, second = RedisLink(stores.settings.redis_url, "bus"), [], Words("second", 96)
    await Versions(bus).begin(ANA)
    with pytest.raises(SetupError, match="stillroom reindex"):
        await open_index(stores.vectors, stores.database, second)

    done = await reindex(stores.settings, second, lambda *progress: told.append(progress))

    assert (done.memories, done.embedded, done.resumed) == (4, 4, False)
    assert told[:2] == [("Building", 0, 5), ("Building", 5, 5)]
    await open_index(stores.vectors, stores.database, second)
    assert texts(await stores.vectors.search(View.recall(ANA), vector_of("note 001", 96), ([], []), 1, 0)) == [
        "note 001"
    ]
    assert await stores.holds(BEN) == ["old studio"]
    assert list(await stores.vectors.catalogue.generations()) == [done.collection]
    assert await Versions(bus).changes(ANA) is None
    await bus.close()


async def test_a_stopped_run_leaves_the_old_index_serving_and_the_next_goes_on(stores):
    items = notes(300)
    await stores.keep(items)
    with pytest.raises(InterruptedError):
        await reindex(stores.settings, Words("second", before={2: raising(InterruptedError())}))
    await open_index(stores.vectors, stores.database, Words())
    await stores.keep([item(ANA, "edited meanwhile", id="000")])
    assert len(await stores.vectors.scan(ANA, 9999)) == 300

    rate_limited = {1: raising(Unavailable("embedder", retry_after=0))}
    done = await reindex(stores.settings, Words("second", before=rate_limited))

    assert (done.resumed, done.embedded) == (True, 300 - 256 + 1)
    assert await stores.holds(ANA) == ["edited meanwhile", *texts(items[1:])]


async def test_a_half_built_index_of_another_embedder_is_not_resumed(stores):
    await stores.keep(notes(2))
    with pytest.raises(InterruptedError):
        await reindex(stores.settings, Words("second", before={1: raising(InterruptedError())}))
    done = await reindex(stores.settings, Words("third"))
    assert (done.resumed, done.embedded) == (False, 2)
    assert list(await stores.vectors.catalogue.generations()) == [done.collection]


@pytest.mark.parametrize("name", ["first", "second"])
async def test_writes_edits_and_erases_during_a_run_are_not_undone(stores, name):
    await stores.keep([*notes(3), item(BEN, "to be erased")])

    async def meanwhile():
        await stores.keep([item(ANA, "edited", id="000"), item(ANA, "added", id="0")])
        await stores.database.memories.stub({"001": ANA})
        await stores.vectors.write([], [(ANA, "001")])
        await stores.database.mongo.collection("memories").delete({"owner": BEN.key})
        await stores.vectors.erase(BEN)

    await reindex(stores.settings, Words(name, before={1: meanwhile}))
    assert await stores.holds(ANA) == ["added", "edited", "note 002"]
    assert await stores.holds(BEN) == []


async def test_a_write_just_before_the_switch_is_there_just_after_it(stores, monkeypatch):
    confirm, seen = ReindexLock.confirm, []

    async def write_then_confirm(claim):
        await stores.keep([] if seen else [item(ANA, "last moment")])
        await confirm(claim)

    async def look(_versions):
        seen.append(await stores.holds(ANA))

    monkeypatch.setattr(ReindexLock, "confirm", write_then_confirm)
    monkeypatch.setattr("stillroom_embedding.reindex.Versions.retire_all", look)
    await reindex(stores.settings, Words())
    assert seen[0] == ["last moment"]


async def test_a_lost_index_is_refused_at_start_and_rebuilt(stores):
    await stores.keep(notes(2))
    await stores.vectors.catalogue.drop(await stores.vectors.catalogue.current())
    with pytest.raises(SetupError, match=r"MongoDB holds memories.*stillroom reindex"):
        await open_index(stores.vectors, stores.database, Words())
    await reindex(stores.settings, Words())
    assert await stores.holds(ANA) == texts(notes(2))


async def test_a_second_run_is_refused_while_the_first_lives_and_goes_on_once_it_is_dead(stores, monkeypatch):
    monkeypatch.setattr(ReindexLock, "LEASE_SECONDS", 0.2)
    meta = stores.database.mongo.collection("meta")
    await meta.insert_new([{"_id": "reindex", "holder": "another", "until": 2**40}])
    with pytest.raises(SetupError, match="Another `stillroom reindex` is running"):
        await reindex(stores.settings, Words())
    await meta.update({"_id": "reindex"}, {"$set": {"until": 1}})
    assert (await reindex(stores.settings, Words())).collection == await stores.vectors.catalogue.current()


async def test_a_run_that_lost_its_lease_switches_nothing(stores):
    await stores.keep(notes(1))

    async def overtaken():
        await stores.database.mongo.collection("meta").update({"_id": "reindex"}, {"$set": {"holder": "another"}})

    with pytest.raises(SetupError, match="Another"):
        await reindex(stores.settings, Words("second", before={1: overtaken}))
    await stores.vectors.check_embedder()
