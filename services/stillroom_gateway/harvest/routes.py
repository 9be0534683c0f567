"""The routes of `stillroom harvest`. Its messages go through POST /v1/messages like any others."""

from fastapi import APIRouter

from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.tombstones import Scope
from stillroom.model.fields import Id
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
from stillroom.stores.harvest import Files, HarvestMarks, HarvestRuns, Notes
from stillroom.stores.users import Users
from stillroom_gateway.harvest.turns import HarvestedTurns, Owned
from stillroom_gateway.http.access import Reader, Writer
from stillroom_gateway.http.paging import Limit
from stillroom_gateway.keyring import Caller


def _owned(caller: Caller, body: TurnsRequest, space: str | None) -> Owned:
    return [(caller.writing(session.user_id, space), session) for session in body.sessions]


def routes(
    turns: HarvestedTurns, files: Files, notes: Notes, runs: HarvestRuns, users: Users, guard: EraseGuard
) -> APIRouter:
    router = APIRouter(prefix="/v1/harvest", tags=["harvest"])

    @router.post("/files/lookup")
    async def look_up_files(body: FilesQuery, caller: Reader, space: Id | None = None) -> FilesKnown:
        """How far these files were read."""
        owner = caller.writing(body.user_id, space)
        exists = await users.by_key(owner.own_key) is not None
        untouched = not exists and not await turns.marks.find([HarvestMarks.key(owner)])
        return FilesKnown(files=await files.known(owner, body.keys), user_exists=exists, untouched=untouched)

    @router.put("/files", status_code=204)
    async def save_files(body: FilesWrite, caller: Writer, space: Id | None = None) -> None:
        """Note files as read."""
        owner = caller.writing(body.user_id, space)
        async with guard.request(Scope.of(owner), lambda: files.remove(owner)):
            await files.save(owner, body.files)

    @router.post("/turns/sift")
    async def sift_turns(body: SiftRequest, caller: Reader, space: Id | None = None) -> Sifted:
        """Which of these turns were harvested before, or belong to an erased session."""
        return await turns.sift(_owned(caller, body, space), body)

    @router.put("/turns", status_code=204)
    async def mark_turns(body: TurnsRequest, caller: Writer, space: Id | None = None) -> None:
        """Note published turns as harvested."""
        await turns.mark_done(_owned(caller, body, space), body.run_id)

    @router.post("/turns/remembered")
    async def count_remembered(body: TurnsRequest, caller: Reader, space: Id | None = None) -> Remembered:
        """How many memories came of these turns."""
        return await turns.remembered(_owned(caller, body, space))

    @router.put("/notes", status_code=204)
    async def save_notes(body: NotesWrite, caller: Writer, space: Id | None = None) -> None:
        """Replace the background that the LLM extractor is given for this user."""
        owner = caller.writing(body.user_id, space)
        async with guard.request(Scope.of(owner), lambda: notes.replace(owner, "")):
            await notes.replace(owner, body.text)

    @router.put("/runs", status_code=204)
    async def save_run(body: RunWrite, caller: Writer, space: Id | None = None) -> None:
        """Add a harvest to the history."""
        owner = caller.writing(body.user_id, space).person
        async with guard.request(Scope.of(owner), lambda: runs.remove(owner)):
            await runs.save(owner, body.run)

    @router.get("/runs")
    async def list_runs(caller: Reader, user_id: Id | None = None, limit: Limit = 20) -> RunList:
        """Past harvests, newest first: of one user, or of all that the key may see."""
        user = user_id or caller.user_id
        found = await runs.latest(caller.tenant, caller.owner(user) if user else None, limit)
        owners = {key: await users.by_key(key) for key in {key for key, _ in found}}
        for key, run in found:
            run.user_id = owner.user_id if (owner := owners[key]) else None
        return RunList(runs=[run for _, run in found])

    return router
