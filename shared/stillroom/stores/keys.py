"""API keys. Only their hashes are stored; a key is 256 random bits, so a fast hash is enough."""

import hashlib
import secrets

from pymongo import IndexModel

from stillroom.model.admin import Key, KeyRequest, NewKey
from stillroom.model.fields import now
from stillroom.stores.mongo import Document, Mongo


def key_hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Keys:
    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection("keys", IndexModel("hash", unique=True), IndexModel("tenant"))

    async def create(self, tenant: str, request: KeyRequest) -> NewKey:
        key = Key.model_validate(vars(request) | {"id": secrets.token_hex(6), "tenant": tenant, "created_at": now()})
        secret = f"srk_{secrets.token_urlsafe(32)}"
        await self._collection.insert_new([{"_id": key.id, "hash": key_hash(secret), **key.model_dump()}])
        return NewKey(key=secret, **key.model_dump())

    async def find(self, hashed: str) -> Key | None:
        document = await self._collection.find_one({"hash": hashed, "revoked_at": None})
        return Key.model_validate(document) if document else None

    async def any_made(self) -> bool:
        """Revoked keys count, so that revoking the last one does not throw the gateway open."""
        return bool(await self._collection.find({}, ["_id"], sort=[("_id", 1)], limit=1))

    async def all(self, tenant: str | None) -> list[Key]:
        """One tenant's keys, or with None everybody's."""
        documents = await self._collection.find(_of(tenant), sort=[("tenant", 1)])
        return sorted((Key.model_validate(document) for document in documents), key=lambda key: key.created_at)

    async def revoke(self, tenant: str | None, key_id: str) -> Key | None:
        query = _of(tenant) | {"_id": key_id}
        await self._collection.update(query | {"revoked_at": None}, {"$set": {"revoked_at": now()}})
        document = await self._collection.find_one(query)
        return Key.model_validate(document) if document else None


def _of(tenant: str | None) -> Document:
    return {} if tenant is None else {"tenant": tenant}
