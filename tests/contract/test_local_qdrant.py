"""What the local Qdrant promises beyond the store's contract."""

import asyncio
import itertools
import subprocess
from contextlib import asynccontextmanager, suppress

import httpx
import pytest

from stillroom.errors import Unavailable
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.settings import Settings
from stillroom.stores.vectors import VectorStore
from stillroom_local.ports import answers_http, free_port
from stillroom_local.qdrant import routes
from stillroom_local.qdrant.storage import Storage
from stillroom_local.services import module_command
from tests.support.stack import eventually, start_process
from tests.support.vectors import DIMENSION, item, sparse_query, texts, vector_of

ANA, BEN = Owner("default", "ana"), Owner("default", "ben")
RARE = "zq7Xv9KwpR2m"


def command(folder, port, *options):
    return [*module_command("stillroom_local.qdrant"), "--port", str(port), "--data", str(folder / "data"), *options]


@asynccontextmanager
async def running(folder, *options):
    """Yields the process and a store on it. It ends by SIGKILL."""
    port = free_port()
    with start_process(
        command(folder, port, *options), lambda: answers_http(port, "/readyz"), folder / "log"
    ) as process:
        store = VectorStore(Settings(qdrant_url=f"http://127.0.0.1:{port}"))
        await store.prepare("words", DIMENSION)
        yield process, store
        process.kill()
        await store.close()


def files_holding(folder, word):
    found = subprocess.run(["grep", "-rlaF", word, folder], capture_output=True, text=True, check=False)
    return found.stdout.splitlines()


@pytest.mark.parametrize("kills", [2, pytest.param(12, marks=pytest.mark.long)])
async def test_no_acknowledged_write_is_lost_to_sigkill(tmp_path, kills):
    """With purges running all the while, so that kills also land in the middle of one."""
    kept, removed, numbers = set(), set(), itertools.count()

    async def write_until_killed(store):
        with suppress(Unavailable):
            while True:
                batch = [f"note{next(numbers)}" for _ in range(9)]
                await store.write([item(ANA, text, id=text) for text in batch])
                kept.update(batch[1:])
                await store.write([], removed=[(ANA, batch[0])])
                removed.add(batch[0])

    for kill in range(kills + 1):
        async with running(tmp_path, "--purge-seconds", "0") as (process, store):
            found = set(texts(await store.scan(ANA, 100_000)))
            assert kept <= found
            assert not removed & found
            for text in sorted(kept, key=lambda text: int(text[4:]))[-5:]:
                assert texts(await store.search(View.recall(ANA), vector_of(text), ([], []), 1, 0)) == [text]
                assert text in texts(await store.search(View.recall(ANA), vector_of(text), sparse_query(text), 0, 9999))
            if kill < kills:
                writers = asyncio.gather(*(write_until_killed(store) for _ in range(3)))
                enough = len(kept) + 200 + 150 * kill
                await asyncio.to_thread(eventually, lambda enough=enough: len(kept) > enough, every=0.003)
                process.kill()
                await writers


@pytest.mark.slow
async def test_erased_text_leaves_the_disk_when_it_is_due_even_across_a_restart(tmp_path):
    others = [item(BEN, f"note {number}") for number in range(200)]
    async with running(tmp_path, "--purge-seconds", "1") as (_, store):
        await store.write([*others, item(ANA, f"my word is {RARE}")])
        assert files_holding(tmp_path, RARE)
        await store.erase(ANA)
    async with running(tmp_path) as (_, store):
        assert len(await store.scan(ANA, 9999)) == 0
        eventually(lambda: not files_holding(tmp_path, RARE))
        assert texts(await store.scan(BEN, 999)) == texts(others)
        assert texts(await store.search(View.recall(BEN), vector_of("note 77"), sparse_query("77"), 1, 1)) == [
            "note 77"
        ]


def test_a_purge_goes_in_steps_and_keeps_what_changes_between_them(tmp_path):
    storage = Storage(tmp_path, purge_seconds=0)
    storage.create("c", {"vectors": {"v": {"size": 2, "distance": "Dot"}}})
    collection = storage.get("c")

    def put(ids, state):
        routes.upsert(storage, "c", {"points": [{"id": n, "vector": {"v": [1, 0]}, "payload": state} for n in ids]})

    put(range(1, 100), {"age": "old"})
    routes.delete(storage, "c", {"points": [50]})
    assert collection.copy_some() is None
    put([0, 1, 99, 100], {"age": "new"})
    routes.delete(storage, "c", {"points": [2, 98]})
    before = routes.scroll(storage, "c", {"limit": 200})
    while not (old := collection.copy_some()):
        assert routes.scroll(storage, "c", {"limit": 200}) == before
    assert routes.scroll(storage, "c", {"limit": 200}) == before
    assert collection.entry.purge_at is not None, "point 2 was copied before it was deleted"
    old.destroy()
    storage.close()


async def test_a_second_process_on_one_folder_is_refused(tmp_path):
    async with running(tmp_path):
        second = subprocess.run(command(tmp_path, free_port()), capture_output=True, text=True, check=False)
    assert second.returncode == 2
    assert "Another local Qdrant is using" in second.stderr


@pytest.fixture(scope="module")
def http(qdrant_url):
    async def fill():
        store = VectorStore(Settings(qdrant_url=qdrant_url, qdrant_collection="inspected"))
        await store.prepare("words", DIMENSION)
        await store.write([item(owner, f"note {number}") for owner in (ANA, BEN) for number in range(8)])
        await store.close()

    asyncio.run(fill())
    with httpx.Client(base_url=qdrant_url, trust_env=False) as client:
        yield client


def test_its_contents_can_be_listed_and_scrolled_with_no_filter(http):
    assert {"name": "inspected-index-0"} in http.get("/collections").json()["result"]["collections"]
    path = "/collections/inspected-index-0/points/scroll"
    first = http.post(path, json={}).json()["result"]
    rest = http.post(path, json={"offset": first["next_page_offset"], "with_vector": True}).json()["result"]
    assert len({point["id"] for point in first["points"] + rest["points"]}) == 16
    assert rest["next_page_offset"] is None
    assert "note" in first["points"][0]["payload"]["record"]


@pytest.mark.parametrize(
    ("route", "body", "status", "reason"),
    [
        ("scroll", '{"filter": {"min_should": {}}}', 400, "does not support the field 'min_should'"),
        ("scroll", '{"filter": {"must": [{"key": "owner", "match": {"text": "a"}}]}}', 400, "does not support"),
        ("scroll", '{"limit": -1}', 400, "wrong type"),
        ("scroll", '{"offset": "not an id"}', 400, "wrong type"),
        ("scroll", '{"order_by": "record"}', 400, "range index"),
        ("scroll", "[]", 400, "JSON object"),
        ("scroll", "{", 400, "not valid JSON"),
        ("query", '{"query": [1, 0], "using": "nothing"}', 400, "vector name"),
        ("delete", "{}", 400, "missing"),
        ("recommend", "{}", 404, "does not support this route"),
    ],
)
def test_what_it_does_not_understand_is_refused_and_not_ignored(http, route, body, status, reason):
    reply = http.post(f"/collections/inspected/points/{route}", content=body)
    assert reply.status_code == status
    assert reason in reply.json()["status"]["error"]


def test_a_batch_with_one_bad_point_writes_nothing(http):
    points = [{"id": 1, "vector": {"words": {"indices": [1], "values": [1]}}}, {"id": 2, "vector": {"other": [1]}}]
    assert http.put("/collections/inspected/points", json={"points": points}).status_code == 400
    assert http.post("/collections/inspected/points", json={"ids": [1]}).json()["result"] == []


@pytest.mark.parametrize("headers", [{"Host": "pages.example"}, {"Origin": "https://pages.example"}])
def test_a_web_page_cannot_call_it(http, headers):
    assert http.get("/collections", headers=headers).status_code == 403
