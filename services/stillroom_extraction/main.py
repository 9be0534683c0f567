"""The extraction worker: records messages, and makes episodes, facts and summaries of them."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from stillroom.bus.consumer import Delivery, WorkerStep
from stillroom.bus.names import REPROCESS
from stillroom.bus.outcome import Outcome
from stillroom.bus.publishing import Producer
from stillroom.bus.tasks import Chore
from stillroom.bus.worker import Worker
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.purge import Purge
from stillroom.erasure.recovery import BusRecovery
from stillroom.erasure.retention import erase_expired
from stillroom.providers.classifier import load_classifier
from stillroom.service import run_service, when_available
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.redis import RedisLink
from stillroom.topic_limits import TopicLimits
from stillroom_extraction.choose import choose_extractor, choose_summariser, uses_llm
from stillroom_extraction.due import end_due_facts, end_expired
from stillroom_extraction.episodes import Episodes
from stillroom_extraction.extract import Extracting
from stillroom_extraction.forget import Forgetter
from stillroom_extraction.late import LateTurns
from stillroom_extraction.record import Recording
from stillroom_extraction.repair import RepairSweep
from stillroom_extraction.reprocess.rereading import Rereading
from stillroom_extraction.reprocess.step import Reprocessing
from stillroom_extraction.summarise import Summarising


async def serve(settings: Settings) -> None:
    bus, database = RedisLink(settings.redis_url, "bus"), Database(settings)
    producer, guard = Producer(bus, settings), EraseGuard(bus, database.mongo)
    classifier, purge = await load_classifier(), Purge(database, producer)
    extractor, episodes = choose_extractor(classifier), Episodes(database, guard, purge, settings.episodes)
    summarising = Summarising(database, guard, choose_summariser(), settings)
    forgetter = Forgetter(database, guard, purge, classifier) if settings.forget_on_request else None
    limits = TopicLimits(database.tenant_policies, classifier)
    rereading = Rereading(database, episodes, guard, purge, extractor, forgetter, settings, uses_llm())
    late_turns, reprocessing = (
        LateTurns(database.messages, rereading),
        Reprocessing(database, rereading, summarising, limits),
    )
    extracting = Extracting(database, producer, guard, purge, extractor, summarising, forgetter, late_turns, settings)

    async def extract(deliveries: Sequence[Delivery]) -> Outcome:
        steps = [delivery for delivery in deliveries if delivery.job.action.startswith(REPROCESS)]
        usual = [delivery for delivery in deliveries if delivery not in steps]
        outcome = await extracting.handle(usual) if usual else Outcome()
        for step in steps:
            await reprocessing.handle(step, outcome)
        return outcome

    await when_available(database.mongo.prepare)
    recording = Recording(database, episodes, guard, purge, limits, settings)
    # An LLM is slow, so a replica takes little at a time and leaves the rest to the others.
    batch, batches = (8, 4) if uses_llm() else (128, 1)
    steps = [
        # A flood of jobs is moved to the bulk lane. Messages must stay in theirs, so this step reads further ahead.
        WorkerStep("record", "messages", recording.handle, batch=128, batches_ahead=128),
        WorkerStep("extract", "extract", extract, batch, batches),
    ]
    recovery = BusRecovery(bus, database.mongo, settings)
    sweep = RepairSweep(bus, database, producer, recovery, episodes, guard, purge)
    chores: list[Chore] = [
        recovery.watch,
        sweep.step,
        *(partial(end, database, producer) for end in (end_due_facts, end_expired)),
    ]
    if settings.message_ttl_days:
        chores.append(partial(erase_expired, database, purge, timedelta(settings.message_ttl_days)))
    await Worker("extraction", settings, bus, steps, [database.mongo.ping]).run(chores)


def main() -> None:
    run_service("extraction", serve)
