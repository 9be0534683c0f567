"""All that MongoDB holds for learning."""

from collections.abc import Mapping

from stillroom.learning.evidence import EvidenceStore
from stillroom.learning.ranker.traces import Feedbacks, Traces
from stillroom.learning.reports import Reports
from stillroom.learning.router.model import Router
from stillroom.learning.router.trajectories import CASE_FIELDS, Declarations, Trajectories, lesson_of
from stillroom.learning.versions import Head, Policies
from stillroom.model.learning import MODELS, Model
from stillroom.recall.weights import Weights
from stillroom.stores.mongo import Document, Mongo


class LearningStores:
    def __init__(self, mongo: Mongo) -> None:
        self.traces, self.feedback = Traces(mongo), Feedbacks(mongo)
        self.trajectories, self.declarations = Trajectories(mongo), Declarations(mongo)
        self.policies, self.reports = Policies(mongo), Reports(mongo)
        self.evidence: Mapping[Model, EvidenceStore] = {"ranker": self.feedback, "router": self.trajectories}

    async def new_examples(self, head: Head) -> dict[Model, int]:
        return {model: await self.evidence[model].count_new(head.tenant, head.promoted[model]) for model in MODELS}

    async def ranker(self, tenant: str, key: str | None, first: Weights) -> Weights:
        """A feature that came with a later release than the version weighs what it does in `first`."""
        learned = await self.policies.weights(tenant, key)
        if not learned:
            return first
        return Weights.named({name: learned.get(name, weight) for name, weight in first.by_name.items()})

    async def router(self, tenant: str, key: str | None, embedder: str) -> Router:
        """A version holds only weights. Its cases are trajectories, so they go when their user is erased."""
        cases = await self.cases(tenant, key, embedder, CASE_FIELDS)
        return Router.named(await self.policies.weights(tenant, key) if cases else {}, [*map(lesson_of, cases)])

    async def cases(self, tenant: str, key: str | None, embedder: str, fields: tuple[str, ...]) -> list[Document]:
        documents = await self.trajectories.used_by(tenant, key, fields) if key else []
        return [document for document in documents if document["embedder"] == embedder]
