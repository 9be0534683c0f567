import re
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query

from stillroom.bus.dead import DeadLetters
from stillroom.errors import Missing
from stillroom.model.admin import DeadLetter, DeadLetterPage
from stillroom.model.fields import Id
from stillroom.stores.redis import RedisLink
from stillroom_gateway.http.access import Admin
from stillroom_gateway.http.paging import Paged, bad_cursor

_ENTRY_ID = r"^[0-9]{1,15}-[0-9]{1,9}$"


Tenant = Annotated[Id | None, Query(description="One tenant's. An admin of the default tenant otherwise gets all.")]
LetterId = Annotated[str, Path(pattern=_ENTRY_ID)]


def _found(letter: DeadLetter | None) -> DeadLetter:
    if letter is None:
        raise Missing("There is no such dead letter.", "Give an id from `stillroom dead list`.")
    return letter


def routes(bus: RedisLink) -> APIRouter:
    router = APIRouter(tags=["dead letters"])

    async def of_caller(caller: Admin, tenant: Tenant = None) -> DeadLetters:
        everyone = tenant is None and caller.is_operator
        return DeadLetters(bus, None if everyone else caller.managing(tenant), caller.user_id)

    @router.get("/v1/dead")
    async def list_dead_letters(paging: Paged, letters: Annotated[DeadLetters, Depends(of_caller)]) -> DeadLetterPage:
        """The entries that workers gave up on, oldest first."""
        if (after := paging.after) and not re.fullmatch(_ENTRY_ID, after):
            raise bad_cursor()
        found, next_cursor = paging.cut(await letters.page(after, paging.wanted), lambda letter: letter.id)
        return DeadLetterPage(dead_letters=found, next_cursor=next_cursor)

    @router.get("/v1/dead/{letter_id}")
    async def read_dead_letter(letter_id: LetterId, letters: Annotated[DeadLetters, Depends(of_caller)]) -> DeadLetter:
        """One dead letter, with the entry's fields."""
        return _found(await letters.read(letter_id))

    @router.post("/v1/dead/{letter_id}/retry")
    async def retry_dead_letter(letter_id: LetterId, letters: Annotated[DeadLetters, Depends(of_caller)]) -> DeadLetter:
        """Put the entry back on its stream, with fresh attempts."""
        return _found(await letters.retry(letter_id))

    @router.delete("/v1/dead/{letter_id}")
    async def discard_dead_letter(
        letter_id: LetterId, letters: Annotated[DeadLetters, Depends(of_caller)]
    ) -> DeadLetter:
        """Drop the entry for good."""
        return _found(await letters.discard(letter_id))

    return router
