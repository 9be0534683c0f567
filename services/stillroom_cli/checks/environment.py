"""Settings and downloads."""

import os
import shutil
from collections.abc import Iterator
from difflib import get_close_matches
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from dotenv import dotenv_values

from stillroom import assets
from stillroom.errors import SetupError
from stillroom.providers.chat import ChatSettings, configured_chat
from stillroom.settings import EnvSettings, Settings
from stillroom_cli.checks.finding import CheckResult
from stillroom_cli.common import count

PREFIX = "STILLROOM_"

_SERVICES = ("local", "gateway", "extraction", "embedding", "warmup", "learning", "harvest", "cli")
_LOW_DISK_BYTES = 1 << 30


def settings_classes() -> list[type[EnvSettings]]:
    """Every group of settings. Each lives in a module whose name ends in `settings`."""
    classes: list[type[EnvSettings]] = [Settings]
    for package in ("stillroom", *(f"stillroom_{service}" for service in _SERVICES)):
        root = Path(import_module(package).__path__[0])
        for file in sorted(root.rglob("*settings.py")):
            module = import_module(".".join([package, *file.relative_to(root).with_suffix("").parts]))
            for value in vars(module).values():
                is_group = isinstance(value, type) and issubclass(value, EnvSettings) and value.model_fields
                if is_group and value not in classes:
                    classes.append(value)
    return classes


def check_settings() -> Iterator[CheckResult]:
    classes, faults = settings_classes(), []
    for group in classes:
        try:
            group.load()
        except SetupError as error:
            faults.append(str(error))
    yield from (CheckResult("settings", "fail", fault) for fault in dict.fromkeys(faults))

    if any("not UTF-8" in fault for fault in faults):
        return
    known = sorted({name.upper() for group in classes for name in group.model_fields})
    names = sorted({name.upper() for name in (*os.environ, *dotenv_values(".env", encoding="utf-8-sig"))})
    ours = [name.removeprefix(PREFIX) for name in names if name.startswith(PREFIX) and "_TEST_" not in name]
    for name in (name for name in ours if name not in known):
        guesses = get_close_matches(name, known, n=1, cutoff=0.7)
        remedy = f"Did you mean {PREFIX}{guesses[0]}?" if guesses else "Unset it, or see docs/settings.md."
        yield CheckResult("settings", "warn", f"{PREFIX}{name} is not a setting, so it has no effect.", remedy)
    if not faults:
        yield CheckResult(
            "settings", "ok", f"Stillroom {version('stillroom')}, with {count(len(ours), 'variable')} set."
        )


def check_llm() -> CheckResult:
    """Builds the clients, which finds a wrong provider or a missing key. It makes no call, since calls cost money."""
    settings = ChatSettings.load()
    if configured_chat(settings) is None:
        return CheckResult("llm", "ok", "None is set, so facts are extracted by the built-in reader.")
    return CheckResult("llm", "ok", f"{', '.join(settings.models)} is set up. It was not called.")


class _WouldDownload(Exception):
    pass


def check_downloads() -> CheckResult:
    from stillroom_local.fetch import fetch
    from stillroom_local.layout import own_stores

    def stop(what: str, _target: Path) -> None:
        raise _WouldDownload(what)

    settings = Settings.load()
    assets.on_download.append(stop)
    try:
        fetch([store for store in ("redis", "mongo") if store not in own_stores(settings)])
    except _WouldDownload as missing:
        remedy = "`stillroom up` fetches what is missing, for which it needs the network once."
        return CheckResult("downloads", "warn", f"{settings.cache_dir} lacks {missing}.", remedy)
    finally:
        assets.on_download.remove(stop)
    return CheckResult("downloads", "ok", f"All that a local stack needs is in {settings.cache_dir}.")


def check_folder(folder: Path) -> CheckResult:
    if not folder.is_dir():
        return CheckResult("data", "skip", f"There is no data folder at {folder}. `stillroom up` makes it.")
    if folder.stat().st_mode & 0o077:
        return CheckResult("data", "warn", f"Other accounts can enter {folder}.", f"Run `chmod 700 {folder}`.")
    free = shutil.disk_usage(folder).free
    if free < _LOW_DISK_BYTES:
        remedy = "Free some space: with a full disk, messages are refused."
        return CheckResult("data", "warn", f"Only {free >> 20} MiB are free for {folder}.", remedy)
    return CheckResult("data", "ok", f"{folder} is private, with {free >> 30} GiB free.")
