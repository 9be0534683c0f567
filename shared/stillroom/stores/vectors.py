"""The durable layer in Qdrant. Every read names its owners, and returns whole items without asking for vectors."""

from collections.abc import AsyncIterator, Awaitable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple, TypeVar

from qdrant_client import AsyncQdrantClient
from qdrant_client.http import models as m

from stillroom.errors import SetupError, Unavailable
from stillroom.model.memories import MemoryRecord
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.recall.item import Item, Vector
from stillroom.recall.labelling import wording_tag
from stillroom.recall.repeats import crowding
from stillroom.settings import Settings
from stillroom.stores.qdrant import points
from stillroom.stores.qdrant.catalogue import Catalogue, VectorSpace
from stillroom.stores.qdrant.connection import WRITE_SECONDS, Refused, answer, connect
from stillroom.stores.vector_settings import VectorSettings

T = TypeVar("T")

_READ_PAGE = 500
_WRITE_PAGE = 128
_WRITE_PAGE_CHARACTERS = 2_000_000
"""Qdrant refuses a request past 32 MiB, and a character can take several bytes of JSON."""
_MOST_NEIGHBOURS = 120
"""One long turn can be hundreds of passages."""

_MOST_LOOKS_PAST_REPEATS = 5

_CHECK_SECONDS = 0.25

_UNION = m.FusionQuery(fusion=m.Fusion.RRF)
_NEWEST_FIRST = m.OrderBy(key="since", direction=m.Direction.DESC)
_MOST_IMPORTANT_FIRST = m.OrderBy(key="standing", direction=m.Direction.DESC)


class Probe(NamedTuple):
    """One search among those of a round trip."""

    near: Vector | tuple[list[int], list[float]]
    """A vector, or terms and their weights."""
    limit: int
    tags: Sequence[str] = ()
    """Only memories that have one of these; see `labelling.search_tags`."""
    since: datetime | None = None
    until: datetime | None = None


class IndexReplaced(Unavailable):
    """Another embedder has rebuilt the index since this process started."""


def _pages(written: Iterable[m.PointStruct]) -> Iterable[list[m.PointStruct]]:
    page: list[m.PointStruct] = []
    size = 0
    for point in written:
        page.append(point)
        size += len(point.payload["record"]) if point.payload else 0
        if len(page) == _WRITE_PAGE or size > _WRITE_PAGE_CHARACTERS:
            yield page
            page, size = [], 0
    if page:
        yield page


class VectorStore:
    def __init__(self, settings: Settings, client: AsyncQdrantClient | None = None) -> None:
        own = VectorSettings.load()
        self._client = client or connect(settings)
        self._read_seconds = own.qdrant_read_timeout_seconds
        self._collection = settings.qdrant_collection
        self._space: VectorSpace | None = None
        self._vector_name = ""
        self.catalogue = Catalogue(self._client, settings.qdrant_collection, own)

    async def prepare(self, embedder_name: str, dimension: int) -> None:
        """Create the index if there is none, and refuse one that another embedder built. Needed to write or search."""
        space = VectorSpace(embedder_name, dimension)
        try:
            if await self.catalogue.current() is None:
                await self.catalogue.create(self.catalogue.name(0), space)
                await self.catalogue.switch(self.catalogue.name(0))
            other = await self.catalogue.other_space(self._collection, space)
        except Refused as error:
            raise SetupError(f"{error} STILLROOM_QDRANT_URL must name its REST address.") from None
        if other:
            raise SetupError(
                f"The index was built by {other}, but the settings name {space}. "
                "Put the earlier embedder back, or run `stillroom reindex` to rebuild the index with the new one."
            )
        self.use(self._collection, space)

    def use(self, collection: str, space: VectorSpace) -> None:
        """Work on this collection from now on. Reindexing does, while the alias still names another."""
        self._collection, self._space, self._vector_name = collection, space, space.vector_name

    async def ping(self) -> None:
        """Raises `Unavailable` unless Qdrant answers, with an index that fits the embedder if one was named."""
        if self._space is None:
            await self._ask(self._client.get_aliases(), self._read_seconds)
        else:
            await answer(self._check(), self._read_seconds)

    async def check_embedder(self) -> None:
        """Raises `IndexReplaced`, and nothing for an outage. For a reader that takes vectors from a warm set."""
        try:
            await answer(self._check(), _CHECK_SECONDS)
        except Unavailable as error:
            if isinstance(error, IndexReplaced):
                raise

    async def close(self) -> None:
        await self._client.close()

    async def write(self, items: Sequence[Item], removed: Sequence[tuple[Owner, str]] = ()) -> None:
        """Returns once all is searchable. An item that does not belong in the index is removed from it.

        It also reaches a collection that is being built, so that a reindex switches to one that lacks nothing.
        """
        known: dict[Owner, Owner] = {}
        owned = [(known.setdefault(item.record.owner, item.record.owner), item) for item in items]
        kept = (points.point_of(owner, item, self._dense()) for owner, item in owned if item.record.indexed)
        others = await self._being_built() if owned else set()
        for page in _pages(kept):
            await self._ask(self._client.upsert(self._collection, page, wait=True), WRITE_SECONDS)
            for other in others:
                with suppress(Refused):  # It is for another embedder, or has just been dropped.
                    await answer(self._client.upsert(other, page, wait=True))
        gone = [*removed, *((owner, item.record.id) for owner, item in owned if not item.record.indexed)]
        if gone:
            selector = m.PointIdsList(points=[points.point_id(owner, memory_id) for owner, memory_id in gone])
            await self._delete_everywhere(selector)

    async def fetch(self, ids: Mapping[str, Owner]) -> list[Item]:
        """Those that exist, in no set order."""
        wanted = [points.point_id(owner, memory_id) for memory_id, owner in ids.items()]
        items: list[Item] = []
        for start in range(0, len(wanted), _READ_PAGE):
            request = self._client.retrieve(self._collection, wanted[start : start + _READ_PAGE], points.ITEM_FIELDS)
            items += points.items_of(await self._ask(request, self._read_seconds))
        return items

    async def everyone(self) -> AsyncIterator[list[MemoryRecord]]:
        """Every owner's records, for checking the index against MongoDB."""
        offset = None
        while True:
            request = self._client.scroll(self._collection, limit=_READ_PAGE, offset=offset, with_payload=["record"])
            page, offset = await self._ask(request, WRITE_SECONDS)
            yield [MemoryRecord.model_validate_json(point.payload["record"]) for point in page if point.payload]
            if offset is None:
                return

    async def scan(self, owner: Owner, limit: int) -> list[Item]:
        """The owner's newest, whoever may read them, superseded facts included."""
        items: list[Item] = []
        where = points.of_owner(owner)
        while (wanted := min(limit - len(items), _READ_PAGE)) > 0:
            page = await self._scroll(where, wanted, _NEWEST_FIRST)
            items += page
            if len(page) < wanted:
                break
            # An ordered scroll has no cursor, and times tie.
            since = points.milliseconds(page[-1].record.valid_from)
            tied = (item.record.id for item in items if points.milliseconds(item.record.valid_from) == since)
            where = points.older(owner, since, but=tied)
        return items

    async def search(
        self,
        view: View,
        vector: Vector,
        sparse: tuple[list[int], list[float]],
        dense_limit: int,
        sparse_limit: int,
    ) -> list[Item]:
        """The union of the nearest by meaning and the best by words, in one round trip."""
        return await self.probe(view, [Probe(vector, dense_limit), Probe(sparse, sparse_limit)])

    async def probe(self, view: View, probes: Sequence[Probe]) -> list[Item]:
        """The union of what the probes find, in one round trip. Where repeats crowd out the rest, it takes more."""
        where, passed_over = points.visible(view), set[int]()
        items = found = await self._probe(view, where, probes)
        for _ in range(_MOST_LOOKS_PAST_REPEATS):
            if not (repeated := crowding(item.record for item in found) - passed_over):
                break
            passed_over |= repeated
            found = await self._probe(view, points.without(where, map(wording_tag, passed_over)), probes)
            items = list({item.record.id: item for item in (*items, *found)}.values())
        return items

    async def _probe(self, view: View, where: m.Filter, probes: Iterable[Probe]) -> list[Item]:
        lists = []
        for probe in probes:
            if probe.limit < 1 or (isinstance(probe.near, tuple) and not probe.near[0]):
                continue
            near: m.SparseVector | list[float]
            if isinstance(probe.near, tuple):
                near, using = m.SparseVector(indices=probe.near[0], values=probe.near[1]), points.SPARSE
            else:
                near, using = points.dense_of(probe.near), self._dense()
            among = points.narrowed(where, probe.tags, probe.since, probe.until)
            query = m.NearestQuery.model_construct(nearest=near)
            lists.append(m.Prefetch.model_construct(query=query, using=using, filter=among, limit=probe.limit))
        if not lists:
            return []
        most = sum(each.limit or 0 for each in lists)
        request = self._client.query_points(
            self._collection, _UNION, prefetch=lists, limit=most, with_payload=points.ITEM_FIELDS
        )
        found = await self._ask(request, self._read_seconds)
        return [item for item in points.items_of(found.points) if view.admits(item.record)]

    async def newest(self, view: View, limit: int, but_type: str | None = None) -> list[Item]:
        """One that the view does not admit may be among them."""
        return await self._scroll(points.visible(view, but_type), limit, _NEWEST_FIRST)

    async def neighbours(self, view: View, hits: Sequence[Item], skip_ids: Iterable[str]) -> list[Item]:
        """Episodes of the turns just before and after the hits, in one round trip."""
        where = points.beside(view, hits, skip_ids)
        if where is None:
            return []
        return [item for item in await self._scroll(where, _MOST_NEIGHBOURS) if view.admits(item.record)]

    async def standing(self, view: View, limit: int) -> list[Item]:
        """The facts that may stand in every context, most important first. No other has the key to order by."""
        found = await self._scroll(points.visible(view), limit, _MOST_IMPORTANT_FIRST) if limit > 0 else []
        return [item for item in found if view.admits(item.record)]

    async def erase(self, owner: Owner) -> None:
        await self._delete_everywhere(m.FilterSelector(filter=points.of_owner(owner)))

    async def erase_tenant(self, tenant: str) -> None:
        await self._delete_everywhere(m.FilterSelector(filter=points.of_tenant(tenant)))

    async def _being_built(self) -> set[str]:
        """Ask before writing through the alias: if it moves in between, the new collection is written twice."""
        if self._collection != self.catalogue.alias or len(names := await self.catalogue.generations()) < 2:
            return set()
        return set(names) - {await self.catalogue.current()}

    async def _delete_everywhere(self, selector: m.PointsSelector) -> None:
        for collection in await self.catalogue.generations():
            try:
                await answer(self._client.delete(collection, selector, wait=True))
            except Refused as error:
                if error.status != 404:  # A reindex has just dropped it.
                    raise

    def _dense(self) -> str:
        if not self._vector_name:
            raise RuntimeError("call VectorStore.prepare before writing or searching")
        return self._vector_name

    async def _scroll(self, where: m.Filter, limit: int, order: m.OrderBy | None = None) -> list[Item]:
        request = self._client.scroll(self._collection, where, limit, order, with_payload=points.ITEM_FIELDS)
        return points.items_of((await self._ask(request, self._read_seconds))[0])

    async def _ask(self, request: Awaitable[T], seconds: float) -> T:
        """A refusal that comes from a lost or replaced index is an outage: the request itself was sound."""
        try:
            return await answer(request, seconds)
        except Refused as error:
            await answer(self._check(), seconds)
            if error.status == 404:
                raise Unavailable("qdrant", "its index was missing a moment ago") from None
            raise

    async def _check(self) -> None:
        try:
            other = await self.catalogue.other_space(self._collection, self._space or VectorSpace("", 0))
        except Refused:
            raise Unavailable("qdrant", "it holds no index; if its data was lost, run `stillroom reindex`") from None
        if other and self._space:
            raise IndexReplaced(
                "qdrant",
                f"its index was rebuilt by {other}, but this service runs {self._space}; "
                "restart the service with the settings that `stillroom reindex` had",
            )
