"""Requests for a learning cycle, each of which becomes its report."""

from dataclasses import dataclass

from pymongo import IndexModel

from stillroom.model.learning import Report
from stillroom.stores.mongo import Document, Mongo


@dataclass(frozen=True)
class Order:
    tenant: str
    report: Report
    min_new: int | None = None
    version: str | None = None
    """For a replay."""


class Reports:
    def __init__(self, mongo: Mongo) -> None:
        self._collection = mongo.collection(
            "learning_reports", IndexModel([("tenant", 1), ("_id", -1)]), IndexModel("owner")
        )

    async def add(self, order: Order) -> bool:
        """False if there is one with its id."""
        report = order.report
        asked = {"_id": report.id, "tenant": order.tenant, "min_new": order.min_new, "version": order.version}
        return not await self._collection.insert_new([asked | _stored(report)])

    async def get(self, tenant: str, report_id: str) -> Order | None:
        document = await self._collection.find_one({"_id": report_id, "tenant": tenant})
        return Order(tenant, _report(document), document["min_new"], document["version"]) if document else None

    async def save(self, tenant: str, report: Report) -> None:
        """A finished report stays as it is, and one that an erase took stays gone."""
        query = {"_id": report.id, "tenant": tenant, "status": {"$ne": "done"}}
        await self._collection.update(query, {"$set": _stored(report)})

    async def page(self, tenant: str, before: str | None, limit: int) -> list[Report]:
        query = {"tenant": tenant} | ({"_id": {"$lt": before}} if before else {})
        return [_report(each) for each in await self._collection.find(query, sort=[("_id", -1)], limit=limit)]


def _stored(report: Report) -> Document:
    return {"status": report.status, "report": report.model_dump_json()}


def _report(document: Document) -> Report:
    return Report.model_validate_json(document["report"])
