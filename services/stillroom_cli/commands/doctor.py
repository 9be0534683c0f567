from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

import typer

from stillroom.errors import StillroomError
from stillroom_cli.checks.finding import CheckResult
from stillroom_cli.common import Key, Url, count, one_line, show
from stillroom_cli.options import Data
from stillroom_cli.shared_options import Commands

app = Commands()


@app.command()
def doctor(data: Data = None, url: Url = None, key: Key = None) -> None:
    """Check the settings, downloads, stores and gateway, and name the remedy for each fault. Exits 1 on a failure."""
    findings = list(dict.fromkeys(_examine(data, url, key)))
    failures, warnings = (sum(finding.state == state for finding in findings) for state in ("fail", "warn"))
    lines = []
    for finding in findings:
        lines.append(f"{finding.state:<6}{one_line(finding.check):<14}{one_line(finding.detail)}")
        lines += [f"{'':<20}{finding.remedy}"] if finding.remedy else []
    lines += ["", f"{count(failures, 'failure')}, {count(warnings, 'warning')}."]
    show({"healthy": not failures, "findings": [asdict(finding) for finding in findings]}, "\n".join(lines))
    raise typer.Exit(1 if failures else 0)


def _examine(data: Path | None, url: str | None, key: str | None) -> Iterator[CheckResult]:
    from stillroom_cli.checks import environment
    from stillroom_cli.local_stack import data_folder

    settings = list(environment.check_settings())
    yield from settings
    if any(finding.state == "fail" for finding in settings):
        yield CheckResult("the rest", "skip", "The other checks need valid settings.")
        return
    yield from _guarded("llm", lambda: [environment.check_llm()])
    yield from _guarded("downloads", lambda: [environment.check_downloads()])
    yield environment.check_folder(data_folder(data))
    yield from _guarded("gateway", lambda: _connections(data, url, key))


def _connections(data: Path | None, url: str | None, key: str | None) -> Iterator[CheckResult]:
    from stillroom.client.settings import ClientSettings
    from stillroom.settings import Settings
    from stillroom_cli.checks import stores
    from stillroom_cli.checks.gateway import check_gateway
    from stillroom_cli.local_stack import addresses

    found, client = addresses(data), ClientSettings.load()
    checks: dict[str, Callable[[str], Iterable[CheckResult]]] = {
        "redis": stores.check_bus,
        "cache": stores.check_cache,
        "mongo": stores.check_mongo,
        "qdrant": lambda address: stores.check_qdrant(address, Settings.load().qdrant_api_key),
    }
    for name, check in checks.items():
        if name in found:
            yield from check(found[name])
    if missing := [name for name in checks if name not in found]:
        detail = f"No setting names {', '.join(missing)}, and no local stack runs in the data folder."
        yield CheckResult("stores", "skip", detail, "For a stack in another folder, pass --data.")

    local = found.get("gateway")
    if local and not url and local != client.url.rstrip("/"):
        detail = f"The local stack is at {local}, but commands look for a gateway elsewhere."
        yield CheckResult("address", "warn", detail, f"Set STILLROOM_URL={local}.")
        url = None if "url" in client.model_fields_set else local
    yield from check_gateway(url, key)


def _guarded(name: str, check: Callable[[], Iterable[CheckResult]]) -> Iterator[CheckResult]:
    try:
        yield from check()
    except StillroomError as error:
        yield CheckResult(name, "fail", str(error))
