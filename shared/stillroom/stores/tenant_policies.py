"""Each tenant's policy."""

from collections.abc import Collection

from stillroom.model.policy import TenantPolicy
from stillroom.stores.mongo import Mongo


class TenantPolicies:
    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection("tenant_policies")

    async def of(self, tenants: Collection[str]) -> dict[str, TenantPolicy]:
        """Of those that have set one."""
        found = await self._collection.find({"_id": {"$in": list(tenants)}}) if tenants else []
        return {document["_id"]: TenantPolicy.model_validate_json(document["body"]) for document in found}

    async def get(self, tenant: str) -> TenantPolicy:
        return (await self.of([tenant])).get(tenant) or TenantPolicy()

    async def put(self, tenant: str, policy: TenantPolicy) -> None:
        await self._collection.update({"_id": tenant}, {"$set": {"body": policy.model_dump_json()}}, upsert=True)
