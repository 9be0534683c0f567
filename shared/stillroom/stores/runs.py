"""The unfinished runs of `stillroom reprocess`."""

from pymongo import IndexModel

from stillroom.model.reprocessing import ReprocessRun, StepResult
from stillroom.stores.mongo import Document, Mongo

_KEPT_APART = {"id", "step", "receipt", "result"}


class ReprocessRuns:
    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection("reprocessing", IndexModel("owner"), IndexModel("tenant"))

    async def get(self, run_id: str) -> ReprocessRun | None:
        found = await self._collection.find_one({"_id": run_id})
        return ReprocessRun.model_validate(found | {"id": run_id}) if found else None

    async def begin(self, run: ReprocessRun, scope: Document) -> None:
        """`scope` holds the owner or tenant whose erase takes the run with it."""
        await self._collection.insert_new([{"_id": run.id, "step": ""} | scope | run.model_dump(exclude=_KEPT_APART)])

    async def advance(self, run: ReprocessRun, step: str) -> bool:
        """Save the run, with another step in work or none. False if someone else has moved it on."""
        fields = run.model_dump(exclude=_KEPT_APART) | {"step": step, "receipt": "", "result": None}
        return bool(await self._collection.update({"_id": run.id, "step": run.step}, {"$set": fields}))

    async def note_receipt(self, run_id: str, step: str, receipt: str) -> None:
        await self._collection.update({"_id": run_id, "step": step}, {"$set": {"receipt": receipt}})

    async def note_result(self, run: ReprocessRun, result: StepResult) -> None:
        await self._collection.update({"_id": run.id, "step": run.step}, {"$set": {"result": result.model_dump()}})

    async def remove(self, run_id: str) -> None:
        await self._collection.delete({"_id": run_id})
