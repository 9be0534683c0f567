"""Which processes make up a stack, on which ports, and with what environment."""

import errno
import os
import re
from dataclasses import dataclass
from functools import partial
from typing import Any

from stillroom.errors import SetupError
from stillroom.settings import Settings
from stillroom_local.folder import DataFolder
from stillroom_local.part import Part
from stillroom_local.ports import LOOPBACK, answers_http, bind_error, free_port
from stillroom_local.services import FRUGAL, WORKERS, frugal, module_command
from stillroom_local.settings import LocalSettings
from stillroom_local.stores import STORES

DEFAULT_PORT = 8420


@dataclass(frozen=True)
class Layout:
    urls: dict[str, str]
    """Each store's address, without credentials."""
    stores: list[Part]
    workers: list[Part]
    gateways: list[Part]
    url: str
    """Where the gateways listen."""

    @property
    def parts(self) -> list[Part]:
        return [*self.stores, *self.workers, *self.gateways]

    def describe(self) -> dict[str, Any]:
        """The content of `stack.json`."""
        pids: dict[str, list[int]] = {}
        metrics: dict[str, list[str]] = {}
        for part in [*self.gateways, *self.workers, *self.stores]:
            pids.setdefault(part.role, []).extend([part.process.pid] if part.process else [])
        for part in [*self.gateways, *self.workers]:
            metrics.setdefault(part.role, []).append(f"{part.url}/metrics")
        return {"gateway": self.url, **self.urls, "pids": pids, "metrics": metrics, "supervisor": os.getpid()}

    def scrape_targets(self) -> list[dict[str, Any]]:
        """The content of `targets.json`, for Prometheus's file discovery."""
        return [
            {"targets": [part.url.removeprefix("http://")], "labels": {"service": part.role}}
            for part in [*self.gateways, *self.workers]
        ]


def own_stores(settings: Settings) -> dict[str, str]:
    """The stores whose URLs the user has set. As everywhere, a bus with no cache beside it serves as both."""
    own = {name: getattr(settings, f"{name}_url") for name in STORES if f"{name}_url" in settings.model_fields_set}
    if "redis" in own:
        own.setdefault("cache", own["redis"])
    return own


def without_credentials(url: str) -> str:
    """Drop the user, the password and the query string, where drivers also take secrets."""
    scheme, _, rest = url.partition("://")
    before_query, _, query = rest.partition("?")
    if "@" in query:  # It may be in a password that holds a "?", or in a secret option: nothing can be trusted.
        return f"{scheme}://(hidden)"
    return f"{scheme}://{re.sub(r'^.*@', '', before_query)}"


def gateway_port(asked: int | None, settings: Settings) -> int:
    port = next(choice for choice in (asked, settings.port, DEFAULT_PORT) if choice is not None) or free_port()
    error = bind_error(port, settings.host)
    if error is None:
        return port
    if error.errno == errno.EADDRINUSE:
        raise SetupError(f"Port {port} is already in use. Stop what listens there, or choose another with --port.")
    raise SetupError(f"Cannot listen on {settings.host}:{port}: {error.strerror}. Check --port and STILLROOM_HOST.")


def _reachable(host: str) -> str:
    return {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)


def _url(host: str, port: int) -> str:
    host = _reachable(host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def lay_out(folder: DataFolder, port: int, scale: dict[str, int], settings: Settings, local: LocalSettings) -> Layout:
    # Ports stay the same from run to run where they can, so that producers and Prometheus keep finding the parts.
    earlier, ports = folder.read("ports.json"), {"gateway": port}
    logs, env = folder.subfolder("logs"), FRUGAL | os.environ

    def port_of(name: str) -> int:
        ports[name] = free_port(earlier.get(name), avoid=ports.values())
        return ports[name]

    urls, stores = own_stores(settings), []
    for name in [name for name in STORES if name not in urls]:
        store = STORES[name](folder.subfolder(name), port_of(name), local)
        urls[name] = store.url
        stores.append(Part(name, name, store.command, env | store.env, store.url, store.is_ready, logs / f"{name}.log"))

    def service(role: str, name: str, host: str, port: int, nice: int) -> Part:
        variables = {f"STILLROOM_{store.upper()}_URL": url for store, url in urls.items()}
        variables |= {"STILLROOM_HOST": host, "STILLROOM_PORT": str(port)}
        is_ready = partial(answers_http, port, "/readyz", _reachable(host))
        command, url = module_command(f"stillroom_{role}"), _url(host, port)
        return Part(role, name, command, frugal(role) | env | variables, url, is_ready, logs / f"{name}.log", nice)

    parts = {role: [f"{role}-{number + 1}" for number in range(scale.get(role, 1))] for role in (*WORKERS, "gateway")}
    workers = [service(r, name, LOOPBACK, port_of(name), local.local_worker_nice) for r in WORKERS for name in parts[r]]
    gateways = [service("gateway", "gateway", settings.host, port, 0)]
    if len(parts["gateway"]) > 1:  # each also has a port of its own, for its health and metrics
        gateways = [service("gateway", name, settings.host, port_of(name), 0) for name in parts["gateway"]]
    for gateway in gateways:
        gateway.env |= {"STILLROOM_SHARED_PORT": str(port)} if len(gateways) > 1 else {}
        gateway.env |= {"STILLROOM_WATCHED_DISK": str(folder.path)} if stores else {}
        gateway.command = [
            *module_command("stillroom_local.held"),
            str(folder.path / "stack.json"),
            "stillroom_gateway",
        ]
    folder.write("ports.json", earlier | ports)
    shown = {name: without_credentials(urls[name]) for name in STORES}
    layout = Layout(shown, stores, workers, gateways, _url(settings.host, port))
    folder.write("targets.json", layout.scrape_targets())
    return layout
