"""The extraction worker: records messages, and makes episodes, facts and summaries of them."""

from collections.abc import Sequence

from stillroom.bus.consumer import Delivery, Step
from stillroom.bus.outcome import Outcome
from stillroom.bus.publishing import Publisher
from stillroom.bus.worker import Worker
from stillroom.forgetting import REPROCESS
from stillroom.providers.classifier import load_classifier
from stillroom.service import run_service, when_available
from stillroom.settings import Settings
from stillroom.stores.record import Record
from stillroom.stores.redis import RedisLink
from stillroom_extraction.choose import choose_extractor, choose_summariser, uses_llm
from stillroom_extraction.due import DueFacts
from stillroom_extraction.extract import Extracting
from stillroom_extraction.forget import Forgetting
from stillroom_extraction.record import Recording
from stillroom_extraction.reprocess.rereading import Rereading
from stillroom_extraction.reprocess.step import Reprocessing
from stillroom_extraction.retention import Retention
from stillroom_extraction.summarise import Summarising
from stillroom_extraction.windows import Windows


async def serve(settings: Settings) -> None:
    bus, record = RedisLink(settings.redis_url, "bus"), Record(settings)
    classifier = await load_classifier()
    extractor = choose_extractor(classifier)
    summarising = Summarising(record, choose_summariser(), settings)
    forgetting = Forgetting(record, classifier) if settings.forget_on_request else None
    extracting = Extracting(record, bus, extractor, Windows(record, extractor), summarising, forgetting, settings)
    reprocessing = Reprocessing(record, Rereading(record, extractor, forgetting, settings, uses_llm()), summarising)

    async def extract(deliveries: Sequence[Delivery]) -> Outcome:
        steps = [delivery for delivery in deliveries if delivery.job.action.startswith(REPROCESS)]
        usual = [delivery for delivery in deliveries if delivery not in steps]
        outcome = await extracting.handle(usual) if usual else Outcome()
        for step in steps:
            await reprocessing.handle(step, outcome)
        return outcome

    await when_available(record.mongo.prepare)
    # An LLM is slow, so a replica takes little at a time and leaves the rest to the others.
    batch, batches = (8, 4) if uses_llm() else (128, 1)
    steps = [
        Step("record", "messages", Recording(record, bus, settings).handle, batch=128),
        Step("extract", "extract", extract, batch, batches),
    ]
    chores = [DueFacts(record, Publisher(bus, settings)).sweep]
    if settings.message_ttl_days:
        chores.append(Retention(record, bus, settings, settings.message_ttl_days).sweep)
    await Worker("extraction", settings, bus, steps, [record.mongo.ping]).run(chores)


def main() -> None:
    run_service("extraction", serve)
