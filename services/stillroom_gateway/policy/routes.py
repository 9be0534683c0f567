from fastapi import APIRouter

from stillroom.model.policy import TenantPolicy
from stillroom.stores.tenant_policies import TenantPolicies
from stillroom_gateway.http.access import TenantAdmin
from stillroom_gateway.http.exact import only


def routes(policies: TenantPolicies) -> APIRouter:
    router = APIRouter(tags=["policy"], dependencies=only())

    @router.get("/v1/policy")
    async def read_policy(caller: TenantAdmin) -> TenantPolicy:
        """The policy of the key's tenant."""
        return await policies.get(caller.tenant)

    @router.put("/v1/policy")
    async def replace_policy(body: TenantPolicy, caller: TenantAdmin) -> TenantPolicy:
        """Replace it. It holds for messages from now on, and `POST /v1/reprocess` applies it to the stored ones."""
        await policies.put(caller.tenant, body)
        return body

    return router
