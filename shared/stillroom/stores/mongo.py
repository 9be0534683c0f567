"""The only module that knows Motor. Writes are journaled before they return, and outages are translated here."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl

from motor.motor_asyncio import AsyncIOMotorClient, AsyncIOMotorCollection
from pymongo import IndexModel, errors

from stillroom.errors import SetupError, Unavailable
from stillroom.model.owner import Owner
from stillroom.settings import FORMAT_VERSION, OLDER_FORMATS, Settings

Document = dict[str, Any]
Query = Mapping[str, Any]
Sort = Sequence[tuple[str, int]]

_DUPLICATE_KEY = 11000
_REFUSED_LOGIN = (13, 18)
_ATLAS_ERROR, _DISK_FULL = 8000, 14031
_TIMEOUTS = {"serverSelectionTimeoutMS": 2000, "connectTimeoutMS": 2000, "socketTimeoutMS": 60_000}
_TIMEOUTS |= {"heartbeatFrequencyMS": 3000}  # a silent primary holds its operations until a heartbeat is missed
# Shutting down, stepping down, a lost cursor or a full disk: no fault of the operation.
_PASSING_CODES = (6, 7, 43, 89, 91, 175, 189, 237, 262, 9001, 10107, 11600, 11601, 11602, 13435, 13436, 14031)


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (errors.ConnectionFailure, errors.WriteConcernError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise Unavailable("mongo", "its certificate is not trusted; add tlsCAFile to its URL") from None
        raise Unavailable("mongo", type(error).__name__) from None
    except errors.ConfigurationError as error:
        cause = "its name cannot be looked up, or its server does not fit its options; check STILLROOM_MONGO_URL"
        raise Unavailable("mongo", f"{cause} ({type(error).__name__})") from None
    except errors.OperationFailure as error:
        if error.code in _REFUSED_LOGIN or (error.code == _ATLAS_ERROR and "auth" in str(error).lower()):
            raise Unavailable("mongo", "it refused the user or password; correct STILLROOM_MONGO_URL") from None
        if error.code == _ATLAS_ERROR:
            raise Unavailable("mongo", "Atlas refused (error 8000); check the user's role and the quota") from None
        if error.code == _DISK_FULL:
            raise Unavailable("mongo", "its disk is full; free some space") from None
        if error.code in _PASSING_CODES:
            raise Unavailable("mongo", f"error {error.code}") from None
        raise


def owned(owner: Owner, **fields: Any) -> Document:
    """The start of a document, by which an erase finds it."""
    return {"tenant": owner.tenant, **own(owner), **({"space": owner.space} if owner.space else {}), **fields}


def own(owner: Owner) -> Document:
    """Matches an owner's documents. For a member of a space, only theirs."""
    return {"owner": owner.key, "member": owner.person.key} if owner.is_member else {"owner": owner.key}


def among(refs: Mapping[str, Owner], field: str = "_id") -> Document:
    """Matches keys of several owners. Every such key is a digest of its own owner, so none can match another's."""
    return {"owner": {"$in": list({owner.key for owner in refs.values()})}, field: {"$in": list(refs)}}


class Collection:
    def __init__(self, collection: AsyncIOMotorCollection[Document], indexes: Sequence[IndexModel]) -> None:
        self._collection, self._indexes = collection, list(indexes)

    async def prepare(self) -> None:
        if self._indexes:
            with _reaching():
                await self._collection.create_indexes(self._indexes)

    async def find(
        self, query: Query, fields: Sequence[str] | None = None, *, sort: Sort = (), limit: int = 0, skip: int = 0
    ) -> list[Document]:
        cursor = self._collection.find(
            query, fields, sort=list(sort) or None, limit=limit, skip=skip, batch_size=10_000
        )
        with _reaching():
            return await cursor.to_list(None)

    async def find_one(self, query: Query, fields: Sequence[str] | None = None) -> Document | None:
        with _reaching():
            return await self._collection.find_one(query, fields)

    async def pages(self, query: Query, by: str = "_id", size: int = 500) -> AsyncIterator[list[Document]]:
        """Everything that matches, in the order of a field that is unique among the matches."""
        after: Document = {}
        while page := await self.find({"$and": [query, after]}, sort=[(by, 1)], limit=size):
            yield page
            after = {by: {"$gt": page[-1][by]}}

    async def stream(self, query: Query, fields: Sequence[str], size: int = 500) -> AsyncIterator[list[Document]]:
        """Everything that matches, through one cursor, which needs no order and no index for one."""
        cursor = self._collection.find(query, fields, batch_size=size)
        with _reaching():
            while page := await cursor.to_list(size):
                yield page

    async def count(self, query: Query) -> int:
        with _reaching():
            return await self._collection.count_documents(query)

    async def aggregate(self, pipeline: Sequence[Query]) -> list[Document]:
        with _reaching():
            return await self._collection.aggregate(pipeline).to_list(None)

    async def insert_new(self, documents: Sequence[Document]) -> set[int]:
        """Insert what is not there yet: the first write wins. Returns the positions of those that were there."""
        try:
            with _reaching():
                if documents:
                    await self._collection.insert_many(documents, ordered=False)
        except errors.BulkWriteError as error:
            return _duplicates(error)
        return set()

    async def write(self, operations: Sequence[Any]) -> None:
        """Run PyMongo write operations. An upsert that loses a race to insert is run once more, as an update."""
        for _ in range(2):
            try:
                with _reaching():
                    if operations:
                        await self._collection.bulk_write(operations, ordered=False)
                    return
            except errors.BulkWriteError as error:
                operations = [operations[position] for position in _duplicates(error)]

    async def update(self, query: Query, change: Query | Sequence[Query], *, upsert: bool = False) -> int:
        """Change every match, and say how many there were."""
        with _reaching():
            try:
                return (await self._collection.update_many(query, change, upsert=upsert)).matched_count
            except errors.DuplicateKeyError:  # another writer's upsert came first
                return (await self._collection.update_many(query, change)).matched_count

    async def replace(self, query: Query, document: Document) -> bool:
        """Compare and swap: False if nothing matched."""
        with _reaching():
            return bool((await self._collection.replace_one(query, document)).matched_count)

    async def delete(self, query: Query) -> int:
        with _reaching():
            return (await self._collection.delete_many(query)).deleted_count


def _duplicates(error: errors.BulkWriteError) -> set[int]:
    faults = error.details["writeErrors"]
    if error.details.get("writeConcernErrors") or any(fault["code"] in _PASSING_CODES for fault in faults):
        raise Unavailable("mongo", "a write was not confirmed") from None
    if any(fault["code"] != _DUPLICATE_KEY for fault in faults):
        raise error
    return {fault["index"] for fault in faults}


def _options_in(url: str) -> dict[str, str]:
    return {name.lower(): value for name, value in parse_qsl(url.partition("?")[2].replace(";", "&"))}


def refuse_secondary_reads(url: str) -> None:
    if _options_in(url).get("readpreference", "primary") != "primary":
        raise SetupError(
            "STILLROOM_MONGO_URL has a readPreference other than primary. A secondary may still hold what was "
            "erased, and lack what was just written. Remove that option."
        )


class Mongo:
    def __init__(self, settings: Settings) -> None:
        refuse_secondary_reads(settings.mongo_url)
        given = _options_in(settings.mongo_url)
        options: Document = {name: value for name, value in _TIMEOUTS.items() if name.lower() not in given}
        try:
            # Reads are not `majority`: on a new primary those lack the last acknowledged writes for a moment.
            self._client: AsyncIOMotorClient[Document] = AsyncIOMotorClient(
                settings.mongo_url, tz_aware=True, w="majority", journal=True, **options
            )
            self._database = self._client[settings.mongo_database]
        except (errors.PyMongoError, ValueError, OSError) as error:
            raise SetupError(
                f"STILLROOM_MONGO_URL or STILLROOM_MONGO_DATABASE cannot be used ({type(error).__name__}). "
                "Write the URL as mongodb://[user:password@]host:port, with special characters percent-encoded."
            ) from None
        self._declared: list[Collection] = []

    def collection(self, name: str, *indexes: IndexModel) -> Collection:
        """A collection, whose indexes the next `prepare` creates."""
        collection = Collection(self._database[name], indexes)
        if indexes:
            self._declared.append(collection)
        return collection

    async def prepare(self) -> None:
        """Check or raise the stored format, and create the indexes declared since the last call."""
        meta = self.collection("meta")
        await meta.insert_new([{"_id": "format", "version": FORMAT_VERSION}])
        await meta.update({"_id": "format", "version": {"$in": OLDER_FORMATS}}, {"$set": {"version": FORMAT_VERSION}})
        stored = await meta.find_one({"_id": "format"})
        if stored and stored["version"] != FORMAT_VERSION:
            raise SetupError(
                f"MongoDB holds data of format {stored['version']}, and this Stillroom reads format {FORMAT_VERSION}. "
                "Install the release that wrote it, or a later one."
            )
        for collection in list(self._declared):
            await collection.prepare()
        self._declared.clear()

    async def names(self) -> list[str]:
        with _reaching():
            return [name for name in await self._database.list_collection_names() if not name.startswith("system.")]

    async def ping(self) -> None:
        with _reaching():
            await self._database.command("ping")

    def close(self) -> None:
        self._client.close()
