"""`make chaos-replicated`: failovers, partitions and kills under load, on Sentinel and a MongoDB replica set."""

import argparse
import itertools
import random
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx

from stillroom_local.services import module_command
from tests.chaos.network import cut_off, enter_own_network, start_hosts
from tests.chaos.removals import Removals
from tests.chaos.run import kill_part, run
from tests.support.inside import stores_holding
from tests.support.person import Person
from tests.support.replicated import PROGRAMS, start_replicated
from tests.support.stack import eventually, start_stack, start_store

_OWN_PARTS = ("gateway", "extraction", "embedding", "warmup", "qdrant")
_OUTAGES = [(program, how) for how in ("down", "cut from peers", "cut from all") for program in ("redis", "mongo")]
_MOST_SECONDS = 30


class Faults:
    """One store fault at a time: three members survive no more."""

    def __init__(self, stack, stores, api, chance):
        self._stack, self._stores, self._api, self._chance = stack, stores, api, chance
        self.pauses, self._dead = [], set()

    def plan(self, kills, outages):
        victims = itertools.islice(itertools.cycle((*_OWN_PARTS, *PROGRAMS)), kills)
        faults = [(part, lambda part=part: self._kill(part)) for part in victims]
        for program, how in itertools.islice(itertools.cycle(_OUTAGES), outages):
            faults.append((f"{program} {how}", lambda program=program, how=how: self._outage(program, how)))
        self._chance.shuffle(faults)
        return faults

    def _kill(self, part):
        if part in _OWN_PARTS:
            return kill_part(self._stack, part, self._chance, self._dead)
        self._stores.until_whole()
        host = self._chance.choice(self._stores.hosts)
        self._stores.kill(host, part)
        return self._stores.start(host, part)

    def _outage(self, program, how):
        """The primary stays away until a write has been stored without it."""
        stores = self._stores
        stores.until_whole()
        eventually(self._is_stored, 300)
        host = stores.primary(program)
        with ExitStack() as outage:
            if how == "down":
                stores.kill(host, program)
                outage.callback(stores.start, host, program)
            else:
                outage.enter_context(cut_off(host, stores.hosts, from_clients=how == "cut from all"))
            began = time.monotonic()
            eventually(self._is_stored, 300, every=0.25)
            self.pauses.append((time.monotonic() - began, f"{program} {how}"))
        print(f"{program} {how}: writes resumed after {self.pauses[-1][0]:.1f} s", flush=True)

    def _is_stored(self):
        body = {"user_id": Person(None).id, "session_id": "s", "messages": [{"role": "user", "content": "ok"}]}
        with suppress(httpx.TransportError):
            answer = self._api.post("/v1/messages", json=body | {"wait": "stored"}, timeout=4)
            return answer.is_success and answer.json()["status"] in ("stored", "ready")
        return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--outages", type=int, default=20, help="Failovers and partitions.")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--data", help="Keep the stack's data and logs in this folder.")
    arguments = parser.parse_args()
    subprocess.run([*module_command("stillroom_local.fetch"), "redis", "mongo"], check=True)  # while there is a network
    enter_own_network("tests.chaos.replicated")

    print(f"Seed {arguments.seed}: a calm run, then the same {arguments.messages} messages under fire.", flush=True)
    with ExitStack() as running:
        hosts = running.enter_context(start_hosts(running.enter_context(tempfile.TemporaryDirectory())))
        stores = running.enter_context(start_replicated(hosts))
        env = stores.env | {"STILLROOM_CACHE_URL": running.enter_context(start_store("cache"))}
        stack = running.enter_context(start_stack(env, "gateway=2,extraction=2", arguments.data))
        api, stop = running.enter_context(stack.client(timeout=30)), threading.Event()
        faults, removals = Faults(stack, stores, api, random.Random(arguments.seed)), Removals(api)
        pool = running.enter_context(ThreadPoolExecutor(1))
        running.callback(stop.set)

        def storm():
            removing = pool.submit(removals.keep_going, stop)
            yield from faults.plan(arguments.kills, arguments.outages)
            stop.set()
            removing.result()
            stores.until_whole()
            stack.urls["redis"] = f"redis://{stores.primary('redis').at('redis')}"

        stack.urls = {"redis": f"redis://{hosts[0].at('redis')}", "mongo": env["STILLROOM_MONGO_URL"]}
        report = run(stack, arguments.messages, arguments.kills + arguments.outages, arguments.seed, storm())
        removals.check(removals.done)
        erased = [word for kind, _, word in removals.done if kind != "memory"]
        report.faults += [f"{store} still holds erased text" for store in stores_holding(stack, *erased)]
    report.faults += removals.faults + [
        f"{how}: {s:.0f} s with no write" for s, how in faults.pauses if s > _MOST_SECONDS
    ]
    print(f"{dict(report.kills)}, {report.messages} messages, {len(removals.done)} deletes and erases.")
    print("\n".join(report.faults) or "Nothing was lost, doubled or seen again, and writes always resumed in time.")
    sys.exit(bool(report.faults))


if __name__ == "__main__":
    main()
