"""Looking into a stack's stores from outside, and holding its parts still."""

import os
import signal
from contextlib import contextmanager

import httpx
import pymongo
import redis

_READERS = {
    b"stream": lambda server, key: server.xrange(key),
    b"hash": lambda server, key: server.hgetall(key),
    b"zset": lambda server, key: server.zrange(key, 0, -1),
    b"set": lambda server, key: server.smembers(key),
    b"list": lambda server, key: server.lrange(key, 0, -1),
    b"string": lambda server, key: server.get(key),
    b"none": lambda server, key: None,
}


def bus_of(stack):
    return redis.Redis.from_url(stack.info["redis"], protocol=2)


def _redis_text(url):
    with redis.Redis.from_url(url, protocol=2) as server:
        return repr([(key, _READERS[server.type(key)](server, key)) for key in server.scan_iter(count=1000)])


def _mongo_text(url):
    with pymongo.MongoClient(url) as client:
        database = client["stillroom"]
        return repr([list(database[name].find()) for name in database.list_collection_names()])


def qdrant_points(url):
    points = []
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        for collection in client.get("/collections").json()["result"]["collections"]:
            body = {"limit": 1000, "with_payload": True}
            while True:
                page = client.post(f"/collections/{collection['name']}/points/scroll", json=body).json()["result"]
                points += page["points"]
                if page["next_page_offset"] is None:
                    break
                body["offset"] = page["next_page_offset"]
    return points


def stores_holding(stack, *words):
    """The stores in which any key, document or point holds one of the words."""
    info = stack.info
    contents = {
        "redis": _redis_text(info["redis"]),
        "cache": _redis_text(info["cache"]),
        "mongo": _mongo_text(info["mongo"]),
        "qdrant": repr(qdrant_points(info["qdrant"])),
    }
    return {name for name, text in contents.items() if any(word in text for word in words)}


def drained(stack):
    with bus_of(stack) as bus:
        streams = [key for key in bus.scan_iter(_type="stream") if key != b"stillroom:dead"]
        return not any(bus.xlen(stream) for stream in streams)


@contextmanager
def paused(stack, *parts):
    pids = [pid for part in parts for pid in stack.info["pids"][part]]
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)
