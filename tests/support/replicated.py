"""Three hosts, each with a Redis, a Sentinel and a member of a MongoDB replica set, set up as docs/failover.md says."""

import tempfile
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import pymongo
import redis

from stillroom_local.ports import free_port
from stillroom_local.settings import LocalSettings
from stillroom_local.stores import mongo_program, redis_program
from tests.support.stack import eventually, start_process

PROGRAMS = ("redis", "sentinel", "mongo")
SETTINGS = {"electionTimeoutMillis": 5000, "heartbeatIntervalMillis": 500, "chainingAllowed": False}
MONGO_ENV = {"GLIBC_TUNABLES": "glibc.pthread.rseq=1"}


@dataclass(eq=False)
class Host:
    address: str = "127.0.0.1"
    prefix: list = field(default_factory=list)
    """What runs a command on it."""
    ports: dict = field(default_factory=lambda: {program: free_port() for program in PROGRAMS})

    def at(self, program):
        return f"{self.address}:{self.ports[program]}"

    def redis(self, program="redis"):
        options = {"socket_timeout": 1, "retry": None, "protocol": 2, "decode_responses": True}
        return redis.Redis(self.address, self.ports[program], **options)

    def mongo(self):
        return pymongo.MongoClient(self.at("mongo"), directConnection=True, timeoutMS=2000)

    def role(self, program):
        """`primary`, `follower`, or None while it is down or catching up."""
        with suppress(redis.RedisError, pymongo.errors.PyMongoError):
            if program == "mongo":
                with self.mongo() as client:
                    hello = client.admin.command("hello")
                return "primary" if hello["isWritablePrimary"] else "follower" if hello["secondary"] else None
            with self.redis(program) as server:
                if program == "sentinel":
                    state = server.sentinel_masters()["stillroom"]
                    is_ready = state["flags"] == "master" and state["num-other-sentinels"] == state["num-slaves"] == 2
                    return "follower" if is_ready else None
                info = server.info("replication")
            if info["role"] == "master":
                return "primary" if info["min_slaves_good_slaves"] == 2 else None
            return "follower" if info["master_link_status"] == "up" else None
        return None


class Replicated:
    def __init__(self, hosts, folder, programs):
        self.hosts, self._folder, self._programs, self._running = hosts, folder, programs, {}

    @property
    def env(self):
        sentinels, members = (",".join(host.at(program) for host in self.hosts) for program in ("sentinel", "mongo"))
        env = {"STILLROOM_REDIS_URL": f"redis+sentinel://{sentinels}/stillroom", "STILLROOM_BUS_REPLICAS": "1"}
        return env | (
            {"STILLROOM_MONGO_URL": f"mongodb://{members}/?replicaSet=rs"} if "mongo" in self._programs else {}
        )

    def start(self, host, program):
        folder = self._folder / f"{program}-{self.hosts.index(host)}"
        folder.mkdir(exist_ok=True)
        running, command = ExitStack(), [*host.prefix, *self._command(host, program, folder)]
        self._running[host, program] = (
            running,
            running.enter_context(start_process(command, lambda: True, folder / "log", MONGO_ENV)),
        )

    def kill(self, host, program):
        running, process = self._running.pop((host, program))
        process.kill()
        running.close()

    def primary(self, program):
        return eventually(lambda: next((host for host in self.hosts if host.role(program) == "primary"), None), 120)

    def until_whole(self):
        def is_whole():
            roles = {program: [host.role(program) for host in self.hosts] for program in self._programs}
            return all(all(own) and own.count("primary") == (name != "sentinel") for name, own in roles.items())

        eventually(is_whole, 180, every=0.3)

    def close(self):
        for place in list(self._running):
            self.kill(*place)

    def _command(self, host, program, folder):
        local, first = LocalSettings.load(), self.hosts[0]
        if program == "mongo":
            command = [mongo_program(local), "--replSet", "rs", "--dbpath", folder, "--bind_ip", host.address]
            command += ["--port", host.ports[program], "--nounixsocket", "--quiet", "--oplogSize", 512]
            command += ["--setParameter", "oplogFetcherSteadyStateMaxFetcherRestarts=0"]
            return [
                *command,
                "--wiredTigerCacheSizeGB",
                0.25,
                "--setParameter",
                "diagnosticDataCollectionEnabled=false",
            ]
        lines = [f"bind {host.address}", f"port {host.ports[program]}", f"dir {folder}", "protected-mode no"]
        if program == "redis":
            lines += ["appendonly yes", "appendfsync always", 'save ""', "repl-diskless-sync-delay 0"]
            lines += ["min-replicas-to-write 1", "min-replicas-max-lag 2"]
            lines += [] if host is first else [f"replicaof {first.address} {first.ports['redis']}"]
        else:
            lines += [f"sentinel monitor stillroom {first.address} {first.ports['redis']} 2"]
            lines += ["sentinel down-after-milliseconds stillroom 5000", "sentinel failover-timeout stillroom 6000"]
        config = folder / "redis.conf"
        if not config.exists():  # Sentinel rewrites both kinds
            config.write_text("\n".join(lines))
        return [redis_program(local), config, *(["--sentinel"] if program == "sentinel" else [])]


@contextmanager
def start_replicated(hosts=None, programs=PROGRAMS):
    with tempfile.TemporaryDirectory(prefix="stillroom-replicated-") as scratch, ExitStack() as cleanup:
        stores = Replicated(hosts or [Host() for _ in range(3)], Path(scratch), programs)
        cleanup.callback(stores.close)
        for program in programs:
            for host in stores.hosts:
                stores.start(host, program)
            if program == "redis":  # a Sentinel would take ten seconds to notice replicas that come after it
                stores.primary("redis")
        if "mongo" in programs:
            members = [{"_id": number, "host": host.at("mongo")} for number, host in enumerate(stores.hosts)]

            def initiated():
                with suppress(pymongo.errors.PyMongoError), stores.hosts[0].mongo() as client:
                    return client.admin.command(
                        "replSetInitiate", {"_id": "rs", "members": members, "settings": SETTINGS}
                    )
                return stores.hosts[0].role("mongo")

            eventually(initiated, every=0.5)
        stores.until_whole()
        yield stores
