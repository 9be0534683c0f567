"""A message costs the same however often its fact was said, and however long its session is. No clock is read."""

import random
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pymongo
import pytest

from stillroom.erasure.guard import EraseGuard
from stillroom.model.claims import Claim
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.remember.fold import assertion_of, fold
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.redis import RedisLink
from stillroom_extraction.summaries import ExtractiveSummariser
from stillroom_extraction.summarise import Summarising

pytestmark = pytest.mark.slow

ANA, START = Owner("default", "ana"), datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture
async def database(mongo_url):
    database = Database(Settings(mongo_url=mongo_url, mongo_database=(name := uuid.uuid4().hex)))
    await database.mongo.prepare()

    @contextmanager
    def counting():
        """How many documents and index keys MongoDB looks at."""
        with pymongo.MongoClient(mongo_url) as client:
            client[name]["system.profile"].drop()
            client[name].command("profile", 2)
            yield (work := SimpleNamespace())
            client[name].command("profile", 0)
            queries = client[name]["system.profile"].find()
            work.examined = sum(query.get("docsExamined", 0) + query.get("keysExamined", 0) for query in queries)

    database.counting = counting
    yield database
    database.mongo.close()


def message(minute, text, session="s1"):
    when = START + timedelta(minutes=minute)
    return StoredMessage(
        tenant=ANA.tenant,
        user_id=ANA.user_id,
        session_id=session,
        id=f"m{minute}",
        role="user",
        content=text,
        created_at=when,
    )


def lives_in(town, minute, importance=0.5):
    said = message(minute, f"I live in {town}.")
    topic = {"subject": "user", "predicate": "residence", "value": town.lower(), "exclusive": True, "type": "profile"}
    return assertion_of(
        Claim(message_id=said.id, quote=said.text, text=said.text, importance=importance, **topic), said
    )


async def keep(database, assertions):
    await database.facts.add(assertions)
    await database.facts.settle({assertions[0].slot: ANA})


@pytest.mark.parametrize("place", [1, 0.5, -1], ids=["later", "between", "earlier"])
async def test_one_more_repeat(database, place):
    examined = []
    for start, end in ((0, 200), (200, 2000)):
        await keep(database, [lives_in("Porto", minute) for minute in range(start, end)])
        with database.counting() as work:
            await keep(database, [lives_in("Porto", end * place + 0.25)])
        examined.append(work.examined)
    assert 0 < examined[1] <= 1.2 * examined[0]


@pytest.mark.parametrize("seed", range(6))
async def test_parked_repeats_change_no_fact(database, seed):
    chance, said = random.Random(seed), []
    minutes = iter(chance.sample(range(100_000), 2000))
    for _ in range(25):
        if said and chance.random() < 0.2:
            gone = [said.pop(chance.choice([0, -1, chance.randrange(len(said))]))]
            await database.facts.withdraw_messages(ANA, [gone[0].message_key])
            await database.facts.settle({gone[0].slot: ANA}, everything=True)
        else:
            town, times = chance.choice([("Porto", 60), ("Porto", 3), ("Porto", 1), ("Braga", 1)])
            await keep(database, new := [lives_in(town, next(minutes), chance.random()) for _ in range(times)])
            said = sorted([*said, *new], key=lambda assertion: assertion.order)
        stored = await database.memories.page(View.listing(ANA))
        free = {"id", "superseded_by", "assertions"}
        assert [fact.model_dump(exclude=free) for fact in stored] == [
            fact.model_dump(exclude=free) for fact in fold(said)
        ]
        assert [fact.superseded_by for fact in stored[:-1]] == [fact.id for fact in stored[1:]]
    assert sum(len(fact.assertions) for fact in stored) < len(said)


async def test_an_earlier_dated_turn(database, redis_url):
    guard = EraseGuard(RedisLink(redis_url, "bus"), database.mongo)
    summarising, examined = Summarising(database, guard, ExtractiveSummariser(), Settings()), []
    for size in (300, 3000):
        scope = (ANA, f"s{size}", None)
        await database.messages.add(
            [message(n, "Then some more ordinary talk followed.", scope[1]) for n in range(size)]
        )
        await summarising.update({scope})
        await database.messages.add([late := message(5.5, "My flight to Oslo leaves at 0915 from Gatwick.", scope[1])])
        with database.counting() as work:
            await summarising.add_late([late])
            await summarising.update({scope})
        examined.append(work.examined)
        assert "Oslo" in await database.summaries.text_for(*scope)
    assert 0 < examined[1] <= 1.2 * examined[0]
