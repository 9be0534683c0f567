"""For each model: load the evidence, and hold the trial."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from stillroom.learning.cycle.benchmark import Benchmark
from stillroom.learning.ranker import trial as ranker_trial
from stillroom.learning.ranker.candidates import TracedCandidates
from stillroom.learning.ranker.marks import Judged, Tally, contrary_users, count_in, judged_of
from stillroom.learning.router import trial as router_trial
from stillroom.learning.router.trajectories import LESSON_FIELDS, lesson_of
from stillroom.learning.settings import LearningSettings
from stillroom.learning.stores import LearningStores
from stillroom.learning.trial import Trial
from stillroom.learning.versions import Head
from stillroom.model.learning import Feedback, Model
from stillroom.recall.weights import Weights
from stillroom.stores.mongo import Document

_FEEDBACK_FIELDS = ("returned", "candidates", *Feedback.model_fields)


@dataclass
class Contest:
    trial: Trial | None = None
    """None if no example says what would have been right."""
    used: Sequence[Document] = ()
    """The evidence that a promotion would mark."""
    set_aside: int = 0
    tallies: dict[str, Tally] = field(default_factory=dict)
    """By user id."""
    remark: str | None = None


class Contests:
    """Training runs on a thread, so that the worker keeps its hold on the job."""

    def __init__(self, stores: LearningStores, settings: LearningSettings, first: Weights) -> None:
        self._stores, self._settings, self._first, self._benchmark = stores, settings, first, Benchmark(settings)

    async def challenge(self, model: Model, head: Head) -> Contest:
        return await (self._challenge_ranker(head) if model == "ranker" else self._challenge_router(head))

    async def compare(self, model: Model, tenant: str, baseline: str | None, other: str | None) -> Contest:
        """Two versions, by their keys, on the newest evidence, used or not."""
        stores, most = self._stores, self._settings.learn_max_examples
        if model == "ranker":
            documents = await stores.feedback.take(tenant, (), most, _FEEDBACK_FIELDS)
            calls = await asyncio.to_thread(_judged, documents, {})
            before, after = [await stores.ranker(tenant, key, self._first) for key in (baseline, other)]
            probes = await self._benchmark.ranker()
            return Contest(await asyncio.to_thread(ranker_trial.comparison, calls, before, after, probes))
        embedder, cases = await self._benchmark.router()
        documents = await stores.trajectories.take(tenant, (), most, LESSON_FIELDS)
        lessons = [lesson_of(each) for each in documents if each["embedder"] == embedder]
        one, another = [await stores.router(tenant, key, embedder) for key in (baseline, other)]
        return Contest(await asyncio.to_thread(router_trial.comparison, lessons, one, another, cases))

    async def _challenge_ranker(self, head: Head) -> Contest:
        stores, settings, tenant, key = self._stores, self._settings, head.tenant, head.key("ranker")
        used = await stores.feedback.take(
            tenant, head.promoted["ranker"], settings.learn_max_examples, _FEEDBACK_FIELDS
        )
        tallies = await stores.policies.tallies(tenant, key) if used else {}
        calls = await asyncio.to_thread(_judged, used, tallies)
        contrary = await asyncio.to_thread(contrary_users, calls)
        contest = Contest(None, used, len(contrary), {user: tally for user, tally in tallies.items() if tally})
        if calls := [call for call in calls if call.user not in contrary]:
            active, probes = await stores.ranker(tenant, key, self._first), await self._benchmark.ranker()
            contest.trial = await asyncio.to_thread(
                ranker_trial.trial_of, calls, active, self._first, probes, settings.learn_max_benchmark_loss
            )
        if contrary:
            contest.remark = f"Users set aside, since their feedback reverses the ranking: {len(contrary)}."
        return contest

    async def _challenge_router(self, head: Head) -> Contest:
        stores, most, tenant, key = self._stores, self._settings.learn_max_examples, head.tenant, head.key("router")
        taken = await stores.trajectories.take(tenant, head.promoted["router"], most, LESSON_FIELDS)
        if not any(each["right"] for each in taken):
            return Contest()
        embedder, cases = await self._benchmark.router()
        new = [each for each in taken if each["embedder"] == embedder]
        earlier = (await stores.cases(tenant, key, embedder, LESSON_FIELDS))[-most:]
        contest = Contest(used=[*earlier, *new])
        if len(new) < len(taken):
            contest.remark = "Some trajectories were indexed by another embedder. Run `stillroom learn reindex`."
        if new:
            active = await stores.router(tenant, key, embedder)
            lessons = [*map(lesson_of, new)], [*map(lesson_of, earlier)]
            contest.trial = await asyncio.to_thread(router_trial.trial_of, *lessons, active, cases)
        return contest


def _judged(documents: Sequence[Document], tallies: dict[str, Tally]) -> list[Judged]:
    """Counts each feedback into `tallies` as it goes, so that a call knows only of those before it."""
    growing, calls = defaultdict(dict, tallies), []
    for document in documents:
        user, returned, feedback = document["user_id"], document["returned"], Feedback.model_validate(document)
        packed = document.pop("candidates")
        if packed and (call := judged_of(user, TracedCandidates.unpack(packed), returned, feedback, growing[user])):
            calls.append(call)
        count_in(growing[user], returned, feedback)
    tallies.update(growing)
    return calls
