"""Hosts in network namespaces, on a bridge that nothing outside this run can see. They end with their processes."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.replicated import Host
from tests.support.stack import start_process

_INSIDE = "STILLROOM_TEST_IN_NAMESPACE"
_HERE = "10.77.0.1"


def enter_own_network(module):
    """Start this program again with a network of its own, which needs no root."""
    if not os.environ.get(_INSIDE):
        command = ["unshare", "--user", "--map-root-user", "--net", sys.executable, "-m", module, *sys.argv[1:]]
        os.execvpe(command[0], command, os.environ | {_INSIDE: "1"})


def _ip(prefix, *commands):
    subprocess.run([*prefix, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


@contextmanager
def start_hosts(folder):
    assert os.environ.get(_INSIDE), "the machine's own network is left alone"
    _ip([], "link set lo up", "link add hub type bridge", f"addr add {_HERE}/24 dev hub", "link set hub up")
    with ExitStack() as running:
        hosts = []
        for number in range(3):
            made, address = Path(folder) / f"host-{number}", f"10.77.0.{10 + number}"
            command = ["unshare", "--net", "sh", "-c", 'touch "$0" && exec sleep infinity', made]
            pid = running.enter_context(start_process(command, made.exists, Path(folder) / "hosts.log")).pid
            _ip([], f"link add to{number} type veth peer name eth0 netns {pid}", f"link set to{number} master hub up")
            hosts.append(Host(address, ["nsenter", "--target", str(pid), "--net"]))
            _ip(hosts[-1].prefix, "link set lo up", f"addr add {address}/24 dev eth0", "link set eth0 up")
        yield hosts


@contextmanager
def cut_off(host, hosts, *, from_clients):
    """Its packets to the other hosts vanish. If the clients still reach it, there are two primaries for a while."""
    lost = [other.address for other in hosts if other is not host] + [_HERE] * from_clients
    _ip(host.prefix, *(f"route add blackhole {address}" for address in lost))
    try:
        yield
    finally:
        _ip(host.prefix, *(f"route del blackhole {address}" for address in lost))
