"""Real Sentinels, replicas and demoted primaries, and the options that MongoDB's URL may carry."""

import asyncio

import pymongo
import pytest
import redis

from stillroom.bus.publishing import Producer
from stillroom.bus.wire import Envelope
from stillroom.errors import SetupError, Unavailable
from stillroom.model.messages import Message
from stillroom.settings import Settings
from stillroom.stores.mongo import Mongo
from stillroom.stores.redis import RedisLink
from stillroom_cli.checks.stores import check_bus
from stillroom_local.ports import free_port
from stillroom_local.settings import LocalSettings
from stillroom_local.stores import STORES
from tests.support.replicated import start_replicated
from tests.support.stack import eventually, start_process, start_store

pytestmark = pytest.mark.slow


async def publish(url, replicas):
    link = RedisLink(url, "bus")
    try:
        producer = Producer(link, Settings(bus_replicas=replicas))
        await producer.publish(
            Envelope(user_id="ana", session_id="s"), [Message(role="user", content="Hi")], "live", ""
        )
    finally:
        await link.close()


async def test_a_demoted_primary_is_not_ready_and_is_hung_up_on():
    with start_store("redis") as url, redis.Redis.from_url(url) as server:
        link = RedisLink(url, "bus")
        before = await link.call("CLIENT", "ID")
        server.replicaof("127.0.0.1", free_port())
        for call in (link.ping(), link.call("SET", "key", 1)):
            with pytest.raises(Unavailable, match="it is a replica"):
                await call
        assert await link.call("CLIENT", "ID") != before
        await link.close()


async def test_a_primary_that_no_replica_follows_is_not_believed():
    with start_store("redis") as url, redis.Redis.from_url(url) as server:
        with pytest.raises(Unavailable, match="0 of the 1 replicas"):
            await publish(url, replicas=1)
        server.config_set("min-replicas-to-write", 1)
        with pytest.raises(Unavailable, match="no replica follows it"):
            await RedisLink(url, "bus").ping()


async def test_a_link_follows_the_sentinels_to_a_new_primary_that_has_every_confirmed_message():
    with start_replicated(programs=("redis", "sentinel")) as stores:
        url, old = stores.env["STILLROOM_REDIS_URL"], stores.primary("redis")
        link = RedisLink(url, "bus")
        await link.ping()
        await publish(url, replicas=1)
        findings = await asyncio.to_thread(lambda: list(check_bus(url)))
        assert [one.remedy for one in findings if one.state != "ok"] == ["Set STILLROOM_BUS_REPLICAS=1."]
        with pytest.raises(Unavailable, match="no Sentinel names a primary 'other'"):
            await RedisLink(url.replace("/stillroom", "/other"), "bus").ping()
        stores.kill(old, "sentinel")
        stores.kill(old, "redis")
        async with asyncio.timeout(120):
            while isinstance((await asyncio.gather(link.ping(), return_exceptions=True))[0], Unavailable):
                await asyncio.sleep(0.2)
        assert await link.call("XLEN", "stillroom:messages") == 1
        await link.close()


@pytest.mark.parametrize(
    "url", ["redis+sentinel://host", "redis+sentinel://host:port/name", "redis+sentinel://:s3cr@h"]
)
def test_a_sentinel_url_that_cannot_be_read_is_refused_with_its_form(url):
    with pytest.raises(SetupError, match="host:port,host:port/name") as raised:
        RedisLink(url, "bus")
    assert "s3cr" not in str(raised.value)


def test_doctor_says_what_is_promised_on_a_redis_that_keeps_no_log(monkeypatch):
    with start_store("cache") as url, redis.Redis.from_url(url) as server:
        server.config_set("maxmemory-policy", "noeviction")
        server.execute_command("ACL", "SETUSER", "default", "-config")
        assert any(one.state == "fail" and "STILLROOM_BUS_REPLICAS=1" in one.remedy for one in check_bus(url))
        monkeypatch.setenv("STILLROOM_BUS_REPLICAS", "1")
        assert any(one.state == "warn" and "not yet stored" in one.detail for one in check_bus(url))


async def test_the_timeouts_in_a_mongo_url_hold_and_reading_from_secondaries_is_refused():
    options = Mongo(Settings(mongo_url="mongodb://127.0.0.1:1/?serverselectiontimeoutms=30000"))._client.options
    assert (options.server_selection_timeout, options.pool_options.connect_timeout) == (30, 2)
    with pytest.raises(SetupError, match="readPreference"):
        Mongo(Settings(mongo_url="mongodb://127.0.0.1:1/?readPreference=secondaryPreferred"))


async def test_a_name_that_cannot_be_looked_up_is_an_outage_that_names_the_setting(monkeypatch):
    import dns.resolver

    def unknown(*_, **__):
        raise dns.resolver.NXDOMAIN

    monkeypatch.setattr(dns.resolver, "resolve", unknown)
    with pytest.raises(Unavailable, match="STILLROOM_MONGO_URL"):
        await Mongo(Settings(mongo_url="mongodb+srv://cluster.stillroom.invalid")).ping()


async def test_atlas_refusals_and_a_full_disk_are_named(tmp_path):
    store = STORES["mongo"](tmp_path, free_port(), LocalSettings.load())
    command = [*store.command, "--setParameter", "enableTestCommands=1"]
    with start_process(command, store.is_ready, tmp_path / "log", store.env), pymongo.MongoClient(store.url) as client:
        eventually(lambda: client.admin.command("ping"))
        for code, words in ((8000, "Atlas refused"), (14031, "disk is full")):
            data = {"failCommands": ["ping"], "errorCode": code}
            client.admin.command("configureFailPoint", "failCommand", mode={"times": 1}, data=data)
            with pytest.raises(Unavailable, match=words):
                await Mongo(Settings(mongo_url=store.url)).ping()
