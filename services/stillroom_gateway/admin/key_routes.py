from fastapi import APIRouter

from stillroom.errors import Missing
from stillroom.model.admin import Key, KeyList, KeyRequest, NewKey
from stillroom.model.fields import Id
from stillroom_gateway.http.access import TenantAdmin
from stillroom_gateway.keyring import Caller, Keyring


def _reach(caller: Caller) -> str | None:
    return None if caller.is_operator else caller.tenant


def routes(keyring: Keyring) -> APIRouter:
    router = APIRouter(tags=["keys"])

    @router.post("/v1/keys", status_code=201)
    async def create_key(body: KeyRequest, caller: TenantAdmin) -> NewKey:
        """Make a key. Once there is one, every call needs a key."""
        return await keyring.create(caller, body)

    @router.get("/v1/keys")
    async def list_keys(caller: TenantAdmin) -> KeyList:
        """The tenant's keys, without their secrets. An admin of the default tenant sees every tenant's."""
        return KeyList(keys=await keyring.keys.all(_reach(caller)))

    @router.delete("/v1/keys/{key_id}")
    async def revoke_key(key_id: Id, caller: TenantAdmin) -> Key:
        """Stop a key: at once here, and within two seconds at other replicas."""
        key = await keyring.keys.revoke(_reach(caller), key_id)
        if key is None:
            raise Missing("There is no such key.", "Give an id from `stillroom keys list`.")
        keyring.distrust()
        return key

    return router
