import re
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query

from stillroom.bus.dead import DeadLetters
from stillroom.bus.wire import Entry
from stillroom.model.admin import DeadLetter, DeadLetterPage
from stillroom.model.fields import Id
from stillroom_gateway.access import Admin
from stillroom_gateway.paging import Cursor, Limit, bad_cursor, page, position
from stillroom_gateway.parts import Gateway
from stillroom_gateway.problems import Refusal

router = APIRouter(tags=["dead letters"])

_ENTRY_ID = r"^[0-9]{1,15}-[0-9]{1,9}$"


class _OfEveryTenant(DeadLetters):
    """What the status and the alert count. A producer may have named a tenant that nobody knows of."""

    def _ours(self, letter: Entry) -> bool:
        return True


async def _letters(
    caller: Admin,
    parts: Gateway,
    tenant: Annotated[
        Id | None, Query(description="One tenant's. An admin of the default tenant otherwise gets all.")
    ] = None,
) -> DeadLetters:
    if tenant is None and caller.is_operator:
        return _OfEveryTenant(parts.bus, caller.tenant)
    return DeadLetters(parts.bus, caller.managing(tenant), caller.user_id)


Letters = Annotated[DeadLetters, Depends(_letters)]
LetterId = Annotated[str, Path(pattern=_ENTRY_ID)]


def _found(letter: DeadLetter | None) -> DeadLetter:
    if letter is None:
        raise Refusal(404, "There is no such dead letter.", "Give an id from `stillroom dead list`.")
    return letter


@router.get("/v1/dead")
async def list_dead_letters(letters: Letters, limit: Limit = 100, cursor: Cursor = None) -> DeadLetterPage:
    """The entries that workers gave up on, oldest first."""
    if (after := position(cursor)) and not re.fullmatch(_ENTRY_ID, after):
        raise bad_cursor()
    found, next_cursor = page(await letters.page(after, limit + 1), limit, lambda letter: letter.id)
    return DeadLetterPage(dead_letters=found, next_cursor=next_cursor)


@router.get("/v1/dead/{letter_id}")
async def read_dead_letter(letter_id: LetterId, letters: Letters) -> DeadLetter:
    """One dead letter, with the entry's fields."""
    return _found(await letters.read(letter_id))


@router.post("/v1/dead/{letter_id}/retry")
async def retry_dead_letter(letter_id: LetterId, letters: Letters) -> DeadLetter:
    """Put the entry back on its stream, with fresh attempts."""
    return _found(await letters.retry(letter_id))


@router.delete("/v1/dead/{letter_id}")
async def discard_dead_letter(letter_id: LetterId, letters: Letters) -> DeadLetter:
    """Drop the entry for good."""
    return _found(await letters.discard(letter_id))
