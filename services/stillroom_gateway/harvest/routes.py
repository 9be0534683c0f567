"""The routes of `stillroom harvest`. Its messages go through POST /v1/messages like any others."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, Query

from stillroom.model.fields import MAX_PAGE, Id
from stillroom.model.harvest import (
    FilesKnown,
    FilesQuery,
    FilesWrite,
    NotesWrite,
    Remembered,
    RunList,
    RunWrite,
    Sifted,
    SiftRequest,
    TurnsRequest,
)
from stillroom.stores.harvest import Files, Marks, Notes, Runs
from stillroom_gateway.access import Caller, Reader, Writer
from stillroom_gateway.harvest import turns
from stillroom_gateway.parts import Gateway, Parts

router = APIRouter(prefix="/v1/harvest", tags=["harvest"])


@asynccontextmanager
async def lifespan(parts: Parts) -> AsyncIterator[None]:
    for store in (Files, Marks, Notes, Runs):
        parts.keep(store(parts.record.mongo))
    yield


@router.post("/files/lookup")
async def look_up_files(body: FilesQuery, parts: Gateway, caller: Reader) -> FilesKnown:
    """How far these files were read."""
    owner = caller.owner(body.user_id)
    exists = await parts.record.users.by_key(owner.key) is not None
    untouched = not exists and not await parts.get(Marks).find([Marks.key(owner)])
    return FilesKnown(files=await parts.get(Files).known(owner, body.keys), user_exists=exists, untouched=untouched)


@router.put("/files", status_code=204)
async def save_files(body: FilesWrite, parts: Gateway, caller: Writer) -> None:
    """Note files as read."""
    await parts.get(Files).save(caller.owner(body.user_id), body.files)


@router.post("/turns/sift")
async def sift_turns(body: SiftRequest, parts: Gateway, caller: Reader) -> Sifted:
    """Which of these turns were harvested before, or belong to an erased session."""
    return await turns.sift(parts, _owned(caller, body), body)


@router.put("/turns", status_code=204)
async def mark_turns(body: TurnsRequest, parts: Gateway, caller: Writer) -> None:
    """Note published turns as harvested."""
    await turns.mark_done(parts, _owned(caller, body), body.run_id)


@router.post("/turns/remembered")
async def count_remembered(body: TurnsRequest, parts: Gateway, caller: Reader) -> Remembered:
    """How many memories came of these turns."""
    return await turns.remembered(parts, _owned(caller, body))


@router.put("/notes", status_code=204)
async def save_notes(body: NotesWrite, parts: Gateway, caller: Writer) -> None:
    """Replace the background that the LLM extractor is given for this user."""
    await parts.get(Notes).replace(caller.owner(body.user_id), body.text)


@router.put("/runs", status_code=204)
async def save_run(body: RunWrite, parts: Gateway, caller: Writer) -> None:
    """Add a harvest to the history."""
    await parts.get(Runs).save(caller.owner(body.user_id), body.run)


@router.get("/runs")
async def list_runs(
    parts: Gateway, caller: Reader, user_id: Id | None = None, limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 20
) -> RunList:
    """Past harvests, newest first: of one user, or of all that the key may see."""
    user = user_id or caller.user_id
    found = await parts.get(Runs).latest(caller.tenant, caller.owner(user) if user else None, limit)
    owners = {key: await parts.record.users.by_key(key) for key in {key for key, _ in found}}
    for key, run in found:
        run.user_id = owner.user_id if (owner := owners[key]) else None
    return RunList(runs=[run for _, run in found])


def _owned(caller: Caller, body: TurnsRequest) -> turns.Owned:
    return [(caller.owner(session.user_id), session) for session in body.sessions]
