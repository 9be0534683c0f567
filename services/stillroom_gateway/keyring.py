"""Who is calling: keys, briefly remembered, and each key's rate limit."""

import asyncio
import hmac
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass

from cachetools import LRUCache

from stillroom.errors import InvalidInput, NeedsKey, NotAllowed, Overloaded, Refusal, StateConflict, Unavailable
from stillroom.model.admin import KeyRequest, NewKey, Scope
from stillroom.model.owner import DEFAULT_TENANT, Owner
from stillroom.stores.keys import Keys, key_hash
from stillroom_gateway.settings import GatewaySettings

_TRUSTED_SECONDS = 2.0
"""How long a key that was revoked at another replica still works here."""
_TRUSTED_IN_AN_OUTAGE = 300.0
_PATIENCE = 1.0
_MOST_REMEMBERED = 10_000


def _named(user_id: str | None) -> str:
    if user_id is None:
        raise InvalidInput("user_id: it is missing.", "Name a user, or a space.")
    return user_id


@dataclass(frozen=True)
class Caller:
    tenant: str
    scope: Scope
    user_id: str | None = None
    """The one user that the key is bound to."""
    read_spaces: frozenset[str] = frozenset()
    write_spaces: frozenset[str] = frozenset()

    @property
    def is_operator(self) -> bool:
        """An admin of the default tenant, who also manages the others."""
        return (self.tenant, self.scope, self.user_id) == (DEFAULT_TENANT, "admin", None)

    def owner(self, user_id: str) -> Owner:
        if self.user_id not in (None, user_id):
            remedy = f"Name its own user, {self.user_id!r}, or use a key that is not bound."
            raise NotAllowed(f"This key is bound to another user, and not to {user_id!r}.", remedy)
        return Owner(self.tenant, user_id)

    def reading(self, user_id: str | None, space: str | None) -> Owner:
        """A user's own memory, or a space. There a `user_id` narrows it to one member's part."""
        if space is None:
            return self.owner(_named(user_id))
        self._check(space, self.read_spaces, "read")
        return Owner(self.tenant, user_id or "", space)

    def writing(self, user_id: str | None, space: str | None) -> Owner:
        """A user's own memory, or a member's part of a space. Only a key that is not bound can act as no member."""
        if space is None:
            return self.owner(_named(user_id))
        self._check(space, self.write_spaces, "write")
        user_id = user_id or self.user_id
        return Owner(self.tenant, self.owner(user_id).user_id if user_id else "", space)

    def reader(self, user_id: str | None, spaces: Iterable[str]) -> Owner:
        """Who asks for a context or a search. With no `user_id` it is nobody, who has no memory of their own."""
        for space in spaces:
            self._check(space, self.read_spaces, "read")
        return self.owner(user_id) if user_id else Owner(self.tenant, "")

    def _check(self, space: str, allowed: frozenset[str], verb: str) -> None:
        if self.user_id is not None and space not in allowed:
            raise NotAllowed(
                f"This key may not {verb} the space {space!r}.", f"Use a key that lists it in {verb}_spaces."
            )

    def listed_user(self, user_id: str | None) -> str | None:
        """Whose records a list shows. None is everybody's, which like the list of users is for admins."""
        if (user_id := user_id or self.user_id) is not None:
            return self.owner(user_id).user_id
        if self.scope != "admin":
            raise NotAllowed("Only an admin key lists every user's records.", "Pass a user_id.")
        return None

    def managing(self, tenant: str | None) -> str:
        """The tenant that an admin's request is about."""
        if tenant not in (None, self.tenant) and not self.is_operator:
            raise NotAllowed("This key belongs to another tenant.", "Use an admin key of the default tenant.")
        return tenant or self.tenant


OPERATOR = Caller(DEFAULT_TENANT, "admin")


@dataclass
class _Known:
    caller: Caller
    allowance: float
    used_at: float = 0.0
    checked_at: float = 0.0
    confirmed_at: float = 0.0


def _unauthorized(cause: str) -> Refusal:
    remedy = "Send `Authorization: Bearer KEY`; an admin makes keys with `stillroom keys create`."
    return NeedsKey(cause, remedy)


class Keyring:
    def __init__(self, keys: Keys, settings: GatewaySettings) -> None:
        self.keys, self._rate = keys, settings.rate_limit
        self._admin_hash = key_hash(settings.admin_key) if settings.admin_key else ""
        self._known: LRUCache[str, _Known] = LRUCache(_MOST_REMEMBERED)
        self.locked = bool(settings.admin_key)
        """Whether calls need a key."""

    async def look_for_keys(self) -> None:
        if not self.locked and await self.keys.any_made():
            self.locked = True

    async def create(self, caller: Caller, request: KeyRequest) -> NewKey:
        tenant = caller.managing(request.tenant)
        if not self.locked and not Caller(tenant, request.scope, request.user_id).is_operator:
            cause = "The first key locks the gateway, and with this one nobody could make another."
            raise StateConflict(cause, "Make an admin key first: `stillroom keys create --scope admin`.")
        key = await self.keys.create(tenant, request)
        self.locked = True
        return key

    def distrust(self) -> None:
        """Look every key up again at its next use."""
        for known in self._known.values():
            known.checked_at = known.confirmed_at = -math.inf

    async def caller(self, authorization: str) -> Caller:
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise _unauthorized("This gateway needs a key.")
        known, moment = await self._find(key_hash(secret.strip())), time.monotonic()
        known.allowance = min(known.allowance + (moment - known.used_at) * self._rate, max(self._rate, 1))
        known.used_at = moment
        if known.allowance < 1:
            cause = f"This key is past its limit of {self._rate:g} requests a second."
            wait = (1 - known.allowance) / self._rate
            raise Overloaded(cause, "Slow down, or raise STILLROOM_RATE_LIMIT.", wait)
        known.allowance -= 1
        return known.caller

    async def _find(self, hashed: str) -> _Known:
        known, moment = self._known.get(hashed), time.monotonic()
        if known and moment - known.checked_at < _TRUSTED_SECONDS:
            return known
        try:
            async with asyncio.timeout(_PATIENCE if known else 5 * _PATIENCE):
                caller = await self._look_up(hashed)
        except (Unavailable, TimeoutError):
            if known and moment - known.confirmed_at < _TRUSTED_IN_AN_OUTAGE:
                known.checked_at = time.monotonic()
                return known
            raise Unavailable("mongo", "the key cannot be checked") from None
        known = self._known.pop(hashed, None)
        if caller is None:
            raise _unauthorized("The key is unknown or revoked.")
        known = self._known[hashed] = known or _Known(caller, max(self._rate, 1))
        known.checked_at = known.confirmed_at = moment
        return known

    async def _look_up(self, hashed: str) -> Caller | None:
        if hmac.compare_digest(hashed, self._admin_hash):
            return OPERATOR
        key = await self.keys.find(hashed)
        return (
            Caller(key.tenant, key.scope, key.user_id, frozenset(key.read_spaces), frozenset(key.write_spaces))
            if key
            else None
        )
