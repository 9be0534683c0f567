from fastapi import APIRouter

from stillroom.model.admin import Key, KeyList, KeyRequest, NewKey
from stillroom.model.fields import Id
from stillroom_gateway.access import Caller, TenantAdmin
from stillroom_gateway.parts import Gateway
from stillroom_gateway.problems import Refusal

router = APIRouter(tags=["keys"])


def _reach(caller: Caller) -> str | None:
    return None if caller.is_operator else caller.tenant


@router.post("/v1/keys", status_code=201)
async def create_key(body: KeyRequest, caller: TenantAdmin, parts: Gateway) -> NewKey:
    """Make a key. Once there is one, every call needs a key."""
    tenant = caller.managing(body.tenant)
    if not parts.keyring.locked and not Caller(tenant, body.scope, body.user_id).is_operator:
        cause = "The first key locks the gateway, and with this one nobody could make another."
        raise Refusal(409, cause, "Make an admin key first: `stillroom keys create --scope admin`.")
    key = await parts.keyring.keys.create(tenant, body.scope, body.user_id, body.name)
    parts.keyring.locked = True
    return key


@router.get("/v1/keys")
async def list_keys(caller: TenantAdmin, parts: Gateway) -> KeyList:
    """The tenant's keys, without their secrets. An admin of the default tenant sees every tenant's."""
    return KeyList(keys=await parts.keyring.keys.all(_reach(caller)))


@router.delete("/v1/keys/{key_id}")
async def revoke_key(key_id: Id, caller: TenantAdmin, parts: Gateway) -> Key:
    """Stop a key: at once here, and within two seconds at other replicas."""
    key = await parts.keyring.keys.revoke(_reach(caller), key_id)
    if key is None:
        raise Refusal(404, "There is no such key.", "Give an id from `stillroom keys list`.")
    parts.keyring.distrust()
    return key
