"""One learning cycle for one tenant: challenge each model, judge, promote and report."""

import os

from stillroom import metrics
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.tombstones import Scope
from stillroom.errors import SetupError, StateConflict, Unavailable
from stillroom.learning.cycle import wording
from stillroom.learning.cycle.contests import Contest, Contests
from stillroom.learning.reports import Order
from stillroom.learning.settings import LearningSettings
from stillroom.learning.stores import LearningStores
from stillroom.learning.trial import enough_new
from stillroom.learning.versions import Head, version_name
from stillroom.logs import describe, log
from stillroom.model.fields import now
from stillroom.model.learning import MODELS, Decision, Evidence, Model, Report, Version
from stillroom.model.owner import Owner


class Cycle:
    def __init__(
        self, stores: LearningStores, contests: Contests, guard: EraseGuard, settings: LearningSettings
    ) -> None:
        self._stores, self._contests, self._guard, self._settings = stores, contests, guard, settings

    async def fulfil(self, tenant: str, report_id: str) -> None:
        """Safe to repeat, also after a crash between the promotion and its report."""
        reports = self._stores.reports
        order = await reports.get(tenant, report_id)
        if order is None or order.report.finished_at:
            return
        head, report = await self._stores.policies.head(tenant), order.report
        if any(key.startswith(report.id) for keys in head.promoted.values() for key in keys):
            report.promoted = True
            report.summary = wording.summary(report)
        else:
            report = Report(**report.model_dump(include={"id", "kind", "dry_run", "scheduled", "created_at"}))
            report.status, report.summary = "running", "Training and replaying."
            await reports.save(tenant, report)
            try:
                await (self._replay if report.kind == "replay" else self._run)(order, head, report)
            except Unavailable:
                raise
            except Exception as error:  # noqa: BLE001 - someone is waiting for the report, so it tells the failure
                log.error("cycle failed", report=report.id, error=describe(error))
                report.status, report.decision = "failed", {}
                report.summary = str(error) if isinstance(error, SetupError) else f"Failed: {describe(error)}."
        report.status, report.finished_at = "failed" if report.status == "failed" else "done", now()
        await reports.save(tenant, report)

    async def _run(self, order: Order, head: Head, report: Report) -> None:
        needed = self._settings.learn_min_new if order.min_new is None else order.min_new
        winners: dict[Model, Contest] = {}
        for model, count in (await self._stores.new_examples(head)).items():
            contest = await self._contests.challenge(model, head)
            self._enter(report, model, contest, count, head.name(model), head.next_name(model))
            checks = [enough_new(count, needed), *(contest.trial.checks(self._settings) if contest.trial else ())]
            report.decision[model] = wording.decision(checks, contest, dry_run=report.dry_run)
            if report.decision[model].promoted:
                winners[model] = contest
        if winners:
            report.promoted = await self._promote(head, report, winners)
            if not report.promoted:
                for model in winners:
                    report.decision[model].promoted = False
                    report.decision[model].reasons = [wording.OVERTAKEN]
        for model in report.challenger:
            outcome = "promoted" if report.decision[model].promoted else "declined"
            metrics.LEARNING_DECISIONS.labels(model, outcome).inc()
        report.summary = wording.summary(report)

    async def _replay(self, order: Order, head: Head, report: Report) -> None:
        pairs = {model: (0, head.active[model]) for model in MODELS}
        if order.version and (found := head.find(order.version)):
            pairs = {found[0]: (head.active[found[0]], found[1])}
        counts = await self._stores.new_examples(head)
        for model, numbers in pairs.items():
            contest = await self._contests.compare(model, head.tenant, *(head.key(model, each) for each in numbers))
            self._enter(report, model, contest, counts[model], *(version_name(model, each) for each in numbers))
            report.decision[model] = Decision(promoted=False, reasons=[wording.REPLAY])
        report.summary = wording.summary(report)

    def _enter(self, report: Report, model: Model, contest: Contest, new: int, baseline: str, challenger: str) -> None:
        evidence = report.evidence[model] = Evidence(new_examples=new, users_set_aside=contest.set_aside)
        if trial := contest.trial:
            evidence.replayed, evidence.users, evidence.split = len(trial.users), len(set(trial.users)), trial.split
            report.baseline[model] = trial.scores(trial.baseline, baseline)
            report.challenger[model] = trial.scores(trial.challenger, challenger)
            report.differences[model] = trial.differences(self._settings)

    async def _promote(self, head: Head, report: Report, winners: dict[Model, Contest]) -> bool:
        """Everything is written first, and counts for nothing until the head is swapped."""
        policies, tenant, promoted = self._stores.policies, head.tenant, head
        # Not the report's id alone: two workers may hold the same job.
        keys = {model: f"{report.id}-{model}-{os.urandom(4).hex()}" for model in winners}
        try:
            async with self._guard.request(Scope(tenant), lambda: policies.erase(tenant), report.created_at):
                for model, contest in winners.items():
                    await self._store(head, report, model, contest, keys[model])
                    promoted = promoted.promoting(model, keys[model])
                await self._stores.reports.save(tenant, report)
                await policies.swap(promoted)
        except StateConflict:
            return False
        # A write that the driver repeated may have lost to itself, so the head has the last word.
        stored = await policies.head(tenant)
        if not (won := all(key in stored.promoted[model] for model, key in keys.items())):
            for key in keys.values():
                await policies.discard(tenant, key)
        return won

    async def _store(self, head: Head, report: Report, model: Model, contest: Contest, key: str) -> None:
        assert contest.trial
        version = Version(
            version=head.next_name(model),
            model=model,
            parent=head.name(model),
            created_at=now(),
            report_id=report.id,
            examples=len(contest.used),
            weights=contest.trial.challenger.weights,
        )
        policies, owners = self._stores.policies, [Owner(head.tenant, user_id) for user_id in contest.tallies]
        async with self._guard.since(
            owners, lambda owner: (Scope.of(owner), report.created_at), lambda erased: policies.forget(erased, key)
        ) as write:
            await policies.add(head.tenant, key, version, {o: contest.tallies[o.user_id] for o in write.spared})
        await self._stores.evidence[model].mark(contest.used, key)
