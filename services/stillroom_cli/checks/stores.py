"""Can each store be reached, is it new enough, and is the bus durable?"""

import asyncio
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import httpx
import pymongo
import redis
from pymongo.errors import InvalidURI, OperationFailure, PyMongoError

from stillroom.bus import names
from stillroom.errors import SetupError, Unavailable
from stillroom.settings import Settings
from stillroom.stores.mongo import refuse_secondary_reads
from stillroom.stores.redis import RedisLink
from stillroom_cli.checks.finding import CheckResult

_SECONDS = 3
_OLDEST_QDRANT = (1, 16)  # the first with metadata on a collection, where the index records its embedder


def check_bus(url: str) -> Iterator[CheckResult]:
    yield from _check_redis("bus", url, "STILLROOM_REDIS_URL", Settings.load().bus_replicas)


def check_cache(url: str) -> Iterator[CheckResult]:
    yield from _check_redis("cache", url, "STILLROOM_CACHE_URL")


def check_mongo(url: str) -> Iterator[CheckResult]:
    refuse_secondary_reads(url)
    try:
        client: pymongo.MongoClient[dict[str, object]] = pymongo.MongoClient(url, timeoutMS=_SECONDS * 1000)
        with client:
            found = client.server_info()["version"]
    except (InvalidURI, ValueError):
        remedy = "Write it as mongodb://[user:password@]host:port, with special characters percent-encoded."
        yield CheckResult("mongo", "fail", "STILLROOM_MONGO_URL cannot be read.", remedy)
        return
    except (PyMongoError, OSError) as error:
        yield _unreachable("mongo", "STILLROOM_MONGO_URL", error, isinstance(error, OperationFailure))
        return
    yield CheckResult("mongo", "ok", f"MongoDB {found} answers.")  # the driver itself refuses one that is too old


def check_qdrant(url: str, api_key: str | None) -> Iterator[CheckResult]:
    headers = {"api-key": api_key} if api_key else {}
    try:
        with httpx.Client(base_url=url, headers=headers, timeout=_SECONDS) as http:
            http.get("/collections").raise_for_status().json()
            root = http.get("/")
            found = root.json().get("version") if root.is_success else None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
        if status == 404 or isinstance(error, json.JSONDecodeError):
            remedy = "Set STILLROOM_QDRANT_URL to its REST address with no path, such as http://host:6333."
            yield CheckResult("qdrant", "fail", "A server answers there, but not as Qdrant does.", remedy)
        else:
            denied = status in (401, 403)
            yield _unreachable("qdrant", f"STILLROOM_QDRANT_{'API_KEY' if denied else 'URL'}", error, denied)
        return
    yield (
        _versioned("qdrant", "Qdrant", found, _OLDEST_QDRANT)
        if found
        else CheckResult("qdrant", "ok", "Qdrant answers.")
    )


async def _ask_redis(url: str, part: str) -> tuple[dict[str, str] | None, str | None]:
    """Its INFO and its appendfsync. Managed services may hide either."""
    link, info, fsync = RedisLink(url, part, _SECONDS), None, None
    try:
        await link.call("EXISTS", names.RECOVERED)
        with suppress(redis.ResponseError):
            info = dict(re.findall(r"(\w+):(.*)\r", (await link.call("INFO")).decode(errors="replace")))
        with suppress(redis.ResponseError, IndexError):
            fsync = (await link.call("CONFIG", "GET", "appendfsync"))[1].decode()
    finally:
        await link.close()
    return info, fsync


def _check_redis(part: str, url: str, variable: str, replicas: int = 0) -> Iterator[CheckResult]:
    try:
        info, fsync = asyncio.run(_ask_redis(url, part))
    except SetupError as error:
        yield CheckResult(part, "fail", str(error), f"Correct {variable}.")
        return
    except redis.InvalidResponse:
        yield CheckResult(part, "fail", "A server answers there, but not as Redis does.", f"Correct {variable}.")
        return
    except (Unavailable, redis.RedisError) as error:
        denied = isinstance(error, redis.RedisError) or "refused the password" in str(error)
        if denied or not isinstance(error, Unavailable):
            yield _unreachable(part, variable, error, denied)
        else:
            cause = str(error).partition(": ")[2]
            yield CheckResult(part, "fail", f"It cannot be reached ({cause}).", f"Start it, or correct {variable}.")
        return
    if info is None:
        detail = "It does not allow INFO, so a failover that loses writes would go unnoticed."
        yield CheckResult(part, "fail" if part == "bus" else "warn", detail, "Allow INFO to this user.")
        return
    name = "Valkey" if "valkey_version" in info else "Redis"
    yield _versioned(part, name, str(info.get("valkey_version") or info.get("redis_version")), (7, 0))
    if info.get("cluster_enabled") == "1":
        yield CheckResult(part, "fail", "It runs in cluster mode.", f"Point {variable} at a server with one shard.")
    if info.get("role") == "slave":
        yield CheckResult(part, "fail", "It is a replica.", f"Point {variable} at the primary, or at the Sentinels.")
    elif part == "bus":
        yield from _durability(info, fsync, replicas)
        yield from _replication(info, replicas)


def _replication(info: Mapping[str, str], wanted: int) -> Iterator[CheckResult]:
    connected = int(info.get("connected_slaves", 0))
    if connected < wanted:
        detail = f"It has {connected} replicas, and every publish waits for {wanted}."
        yield CheckResult("bus", "fail", detail, "Start its replicas, or lower STILLROOM_BUS_REPLICAS.")
    elif connected and not wanted:
        detail = "A failover can lose the last accepted messages."
        yield CheckResult("bus", "warn", detail, "Set STILLROOM_BUS_REPLICAS=1.")
    if connected and "min_slaves_good_slaves" not in info:
        detail = "If the primary is cut off and replaced, gateways on its side can go on serving erased memories."
        yield CheckResult("bus", "warn", detail, "Set `min-replicas-to-write 1` and `min-replicas-max-lag 2`.")


def _durability(info: Mapping[str, str], fsync: str | None, replicas: int) -> Iterator[CheckResult]:
    policy = info.get("maxmemory_policy", "noeviction")
    if policy != "noeviction":
        detail = f"With maxmemory-policy {policy}, a full Redis drops accepted work."
        yield CheckResult(
            "bus", "fail", detail, "Set `maxmemory-policy noeviction`, and give the cache its own server."
        )
    has_log = info.get("aof_enabled") == "1"
    if not has_log and replicas:
        detail = "It keeps no log, so a restart with no failover loses the messages that are not yet stored."
        yield CheckResult("bus", "warn", detail, 'Set `appendonly yes`, or publish with `wait: "stored"`.')
    elif not has_log:
        remedy = "Set `appendonly yes` and `appendfsync always`. If you cannot, set STILLROOM_BUS_REPLICAS=1."
        yield CheckResult("bus", "fail", "It keeps no log, so a restart loses accepted messages.", remedy)
    elif info.get("aof_last_write_status", "ok") != "ok":
        yield CheckResult("bus", "fail", "It cannot write its log, so it refuses messages.", "Free some disk space.")
    elif fsync is None:
        yield CheckResult(
            "bus",
            "warn",
            "It does not tell its appendfsync, so a power cut may lose the last accepted messages.",
            "Make sure that it is `always`, or set STILLROOM_BUS_REPLICAS=1.",
        )
    elif fsync != "always":
        detail = f"With appendfsync {fsync}, a power cut can lose the last accepted messages."
        yield CheckResult("bus", "warn", detail, "Set `appendfsync always`.")
    elif policy == "noeviction":
        yield CheckResult("bus", "ok", "Each write is on disk before it is acknowledged, and nothing is evicted.")


def _versioned(part: str, name: str, found: str, oldest: tuple[int, int]) -> CheckResult:
    numbers = tuple(int(number) for number in re.findall(r"\d+", found)[:2])
    if numbers and numbers < oldest:
        return CheckResult(part, "fail", f"{name} {found} is too old.", f"Run {oldest[0]}.{oldest[1]} or later.")
    return CheckResult(part, "ok", f"{name} {found} answers.")


def _unreachable(part: str, variable: str, error: Exception, denied: bool) -> CheckResult:
    # A driver's own words may quote the URL, password and all.
    if denied:
        return CheckResult(part, "fail", "It refuses the credentials.", f"Correct them in {variable}.")
    return CheckResult(
        part, "fail", f"It cannot be reached ({type(error).__name__}).", f"Start it, or correct {variable}."
    )
