"""Can each store be reached, is it new enough, and is the bus durable?"""

import re
from collections.abc import Iterator, Mapping

import httpx
import pymongo
import redis
from pymongo.errors import OperationFailure, PyMongoError

from stillroom_cli.checks.finding import CheckResult

_SECONDS = 3
_OLDEST_QDRANT = (1, 16)  # the first with metadata on a collection, where the index records its embedder


def check_bus(url: str) -> Iterator[CheckResult]:
    yield from _check_redis("bus", url, "STILLROOM_REDIS_URL")


def check_cache(url: str) -> Iterator[CheckResult]:
    yield from _check_redis("cache", url, "STILLROOM_CACHE_URL")


def check_mongo(url: str) -> Iterator[CheckResult]:
    try:
        client: pymongo.MongoClient[dict[str, object]] = pymongo.MongoClient(url, timeoutMS=_SECONDS * 1000)
        with client:
            found = client.server_info()["version"]
    except (PyMongoError, ValueError, OSError) as error:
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
        denied = isinstance(error, httpx.HTTPStatusError) and error.response.status_code in (401, 403)
        yield _unreachable("qdrant", "STILLROOM_QDRANT_API_KEY" if denied else "STILLROOM_QDRANT_URL", error, denied)
        return
    yield (
        _versioned("qdrant", "Qdrant", found, _OLDEST_QDRANT)
        if found
        else CheckResult("qdrant", "ok", "Qdrant answers.")
    )


def _check_redis(part: str, url: str, variable: str) -> Iterator[CheckResult]:
    try:
        with redis.Redis.from_url(
            url, socket_timeout=_SECONDS, socket_connect_timeout=_SECONDS, decode_responses=True, retry=None
        ) as server:
            info = server.info()
            try:
                fsync = server.config_get("appendfsync").get("appendfsync")
            except redis.ResponseError:  # managed services hide CONFIG
                fsync = None
    except (redis.RedisError, ValueError, OSError) as error:
        yield _unreachable(part, variable, error, isinstance(error, redis.AuthenticationError))
        return
    name = "Valkey" if "valkey_version" in info else "Redis"
    yield _versioned(part, name, str(info.get("valkey_version") or info.get("redis_version")), (7, 0))
    if info.get("cluster_enabled"):
        yield CheckResult(part, "fail", "It runs in cluster mode.", f"Point {variable} at a server with one shard.")
    if part == "bus":
        yield from _durability(info, fsync and str(fsync))


def _durability(info: Mapping[str, object], fsync: str | None) -> Iterator[CheckResult]:
    policy = info.get("maxmemory_policy", "noeviction")
    if policy != "noeviction":
        detail = f"With maxmemory-policy {policy}, a full Redis drops accepted work."
        yield CheckResult(
            "bus", "fail", detail, "Set `maxmemory-policy noeviction`, and give the cache its own server."
        )
    if not info.get("aof_enabled"):
        detail = "It keeps no log, so a restart loses accepted messages."
        yield CheckResult("bus", "fail", detail, "Set `appendonly yes` and `appendfsync always`.")
    elif info.get("aof_last_write_status", "ok") != "ok":
        yield CheckResult("bus", "fail", "It cannot write its log, so it refuses messages.", "Free some disk space.")
    elif fsync is None:
        yield CheckResult("bus", "warn", "It does not tell its appendfsync.", "Make sure that it is `always`.")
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
