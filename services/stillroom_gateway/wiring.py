"""Builds every object of the gateway, gives each what it needs, and lists the routers. Nothing connects here."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from fastapi import FastAPI

from stillroom.bus.indexer import Indexer
from stillroom.bus.publishing import Producer
from stillroom.bus.tasks import Chore, repeat
from stillroom.erasure.eraser import Eraser
from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.purge import Purge
from stillroom.erasure.recovery import BusRecovery
from stillroom.errors import SetupError
from stillroom.learning.control import LearningControl
from stillroom.learning.ranker.feedback import TraceLog
from stillroom.learning.ranker.tracing import Tracer
from stillroom.learning.router.advice import Advisor
from stillroom.learning.router.serving import ServedRouters
from stillroom.learning.serving import Serving
from stillroom.learning.settings import LearningSettings
from stillroom.learning.stores import LearningStores
from stillroom.logs import log
from stillroom.providers.chat import Chat, ChatSettings, configured_chat
from stillroom.providers.classifier import Classifier
from stillroom.providers.embedders import Embedder
from stillroom.providers.reranker import Reranker
from stillroom.providers.tokens import TokenCounter
from stillroom.recall.settings import RankingSettings
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.harvest import Files, HarvestMarks, HarvestRuns, Notes
from stillroom.stores.keys import Keys
from stillroom.stores.redis import RedisLink
from stillroom.stores.vectors import VectorStore
from stillroom.stores.warm import WarmSets, open_cache
from stillroom.topic_limits import TopicLimits
from stillroom_gateway.admin import dead_routes, key_routes
from stillroom_gateway.admin import routes as admin
from stillroom_gateway.admin.monitor import StackMonitor
from stillroom_gateway.asking import routes as asking
from stillroom_gateway.asking.asker import Asker
from stillroom_gateway.changes import routes as changes
from stillroom_gateway.dashboard import routes as dashboard
from stillroom_gateway.dashboard.activity import Journal
from stillroom_gateway.documents import routes as documents
from stillroom_gateway.documents.library import DocumentLibrary
from stillroom_gateway.erase import routes as erase
from stillroom_gateway.harvest import routes as harvest
from stillroom_gateway.harvest.turns import HarvestedTurns
from stillroom_gateway.health import Health, IndexCheck
from stillroom_gateway.http.app import create_app
from stillroom_gateway.keyring import Keyring
from stillroom_gateway.learning import routes as learning
from stillroom_gateway.mcp import routes as mcp
from stillroom_gateway.memories import routes as memories
from stillroom_gateway.memories.deleting import MemoryDeleter
from stillroom_gateway.memories.editing import MemoryEditor
from stillroom_gateway.memories.foresight import Foresight
from stillroom_gateway.memories.forgettings import Forgettings
from stillroom_gateway.memories.lookup import MemoryLookup
from stillroom_gateway.memories.written import MemoryWriter
from stillroom_gateway.messages import routes as messages
from stillroom_gateway.messages.intake import Intake
from stillroom_gateway.policy import routes as policy
from stillroom_gateway.profile import routes as profile
from stillroom_gateway.profile.fields import FieldFiller
from stillroom_gateway.profile.profiles import Profiles
from stillroom_gateway.proxy import routes as proxy
from stillroom_gateway.proxy.chats import Chats
from stillroom_gateway.proxy.kept_answers import KeptAnswers
from stillroom_gateway.proxy.outbox import Outbox
from stillroom_gateway.proxy.placing import Placer
from stillroom_gateway.proxy.recalling import Recaller
from stillroom_gateway.proxy.recording import ExchangeRecorder
from stillroom_gateway.proxy.settings import ProxySettings
from stillroom_gateway.proxy.upstream import upstreams
from stillroom_gateway.reads import routes as reads
from stillroom_gateway.reads.context import ContextBuilder
from stillroom_gateway.reads.copies import Copies
from stillroom_gateway.reads.read import ReadSources
from stillroom_gateway.reads.recent import RecentTurns
from stillroom_gateway.reads.search import Searcher
from stillroom_gateway.reads.warming import WarmRequests
from stillroom_gateway.reprocess import routes as reprocess
from stillroom_gateway.routing import routes as routing
from stillroom_gateway.sessions import routes as sessions
from stillroom_gateway.sessions.open import SessionOpener
from stillroom_gateway.settings import GatewaySettings
from stillroom_gateway.transfer import routes as transfer
from stillroom_gateway.transfer.importing import Importer


@dataclass(frozen=True)
class Gateway:
    """What the process starts, serves and stops."""

    app: FastAPI
    database: Database
    keyring: Keyring
    health: Health
    recovery: BusRecovery
    chores: Sequence[Chore]
    """Each runs until the gateway stops."""
    closers: Sequence[Callable[[], Awaitable[None]]]


def _chat(settings: ChatSettings) -> Chat | None:
    """A gateway may have been given the LLM's name and not its key, and has much else to serve."""
    try:
        return configured_chat(settings)
    except SetupError as error:
        log.warning("no LLM for asking and for profile fields", error=str(error))
        return None


def wire(
    settings: Settings, limits: GatewaySettings, embedder: Embedder, classifier: Classifier, counter: TokenCounter
) -> Gateway:
    bus, cache = RedisLink(settings.redis_url, "bus"), open_cache(settings)
    database, vectors, warm_sets = Database(settings), VectorStore(settings), WarmSets(cache, settings)
    mongo, producer, guard = database.mongo, Producer(bus, settings), EraseGuard(bus, database.mongo)
    indexer, purge = Indexer(producer, limits.wait_seconds), Purge(database, producer)
    keyring = Keyring(Keys(mongo), limits)
    recovery = BusRecovery(bus, mongo, settings)
    health = Health(
        {
            # Connections of their own, so that a check never queues behind requests.
            "bus": RedisLink(settings.redis_url, "bus").ping,
            "cache": open_cache(settings, timeout=5).ping,
            "mongo": lambda: mongo.ping() if keyring.locked else keyring.look_for_keys(),
            "qdrant": IndexCheck(vectors, database, embedder),
        }
    )

    ranking, learning_settings, learnt = RankingSettings.load(), LearningSettings.load(), LearningStores(mongo)
    evidence_lifetime = timedelta(learning_settings.evidence_ttl_days)
    trace_lifetime = timedelta(min(learning_settings.trace_ttl_days, settings.message_ttl_days or float("inf")))
    serving = Serving(learnt, ranking.load_weights(), health.down)
    tracer = Tracer(learnt.traces, guard, trace_lifetime, enabled=learning_settings.traces)
    routers = ServedRouters(learnt, serving, embedder)

    copies = Copies(warm_sets, vectors, embedder.dimension, health, limits.gateway_memory_mb << 20)
    sources = ReadSources(
        embedder, producer, copies, WarmRequests(producer), serving, tracer, health, database.memories
    )
    recent, reranker = RecentTurns(database.messages, database.summaries, settings), Reranker(ranking)
    contexts = ContextBuilder(sources, recent, vectors, reranker, classifier, counter)
    searcher, chat_settings = Searcher(sources, vectors, reranker), ChatSettings.load()
    chat, reply_tokens = _chat(chat_settings), chat_settings.llm_max_output_tokens
    filler = FieldFiller(embedder, classifier, chat, reply_tokens)
    topic_limits = TopicLimits(database.tenant_policies, classifier)

    proxy_settings = ProxySettings.load()
    recaller = Recaller(contexts, database, guard.tombstones, proxy_settings)
    listeners = [copies.on_erase, serving.on_erase, routers.on_erase, recaller.on_erase]
    eraser = Eraser(bus, database, vectors, warm_sets, indexer, settings, listeners)
    intake, journal = Intake(producer, settings, limits.wait_seconds), Journal(bus, cache)
    lookup = MemoryLookup(database.memories, database.facts)
    writer = MemoryWriter(database, guard, purge, indexer, topic_limits, settings)
    editor = MemoryEditor(lookup, writer, database.facts, indexer)
    deleter = MemoryDeleter(database, guard, eraser, indexer)
    opener = SessionOpener(database.sessions, guard, purge, producer, copies, health, limits.wait_seconds)
    harvested = HarvestedTurns(HarvestMarks(mongo), database, guard.tombstones, producer)

    outbox = Outbox(ExchangeRecorder(intake, database.messages, guard.tombstones))
    openai, anthropic = upstreams(proxy_settings)

    app = create_app(
        [
            # Routes are tried in order, and reads are the ones that must be quick.
            reads.routes(contexts, searcher),
            messages.routes(intake, database.messages, database.sessions),
            sessions.routes(opener, database.sessions),
            memories.routes(
                lookup, writer, editor, deleter, Forgettings(database, indexer), Foresight(database, deleter)
            ),
            proxy.routes(openai, anthropic, Chats(Placer(KeptAnswers(cache)), recaller, outbox, proxy_settings)),
            mcp.routes(),
            profile.routes(Profiles(sources, vectors, database.tenant_policies, filler, classifier, counter)),
            asking.routes(Asker(contexts, searcher, chat, reply_tokens)),
            documents.routes(DocumentLibrary(database, guard, purge, indexer)),
            changes.routes(database.changes),
            policy.routes(database.tenant_policies),
            erase.routes(eraser),
            transfer.routes(database, Importer(database, guard, purge, indexer, topic_limits, settings)),
            harvest.routes(harvested, Files(mongo), Notes(mongo), HarvestRuns(mongo), database.users, guard),
            reprocess.routes(database, indexer),
            learning.routes(
                TraceLog(learnt, tracer, guard, evidence_lifetime),
                LearningControl(learnt, serving, bus, learning_settings),
            ),
            routing.routes(Advisor(learnt, routers, guard, settings, evidence_lifetime)),
            key_routes.routes(keyring),
            dead_routes.routes(bus),
            admin.routes(StackMonitor(bus, health), database.users),
            dashboard.routes(journal, keyring),
        ],
        limits.watched_disk,
    )
    chores: list[Chore] = [
        copies.sweep,
        tracer.run,
        serving.poll,
        journal.keep_up,
        health.watch,
        partial(repeat, recovery.watch),
    ]
    closers = [outbox.close, tracer.close, openai.close, anthropic.close]
    return Gateway(app, database, keyring, health, recovery, chores, closers)
