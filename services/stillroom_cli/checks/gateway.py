"""Does the gateway answer, take the key, and find its workers?"""

from collections.abc import Iterator

import stillroom
from stillroom import ConnectionFailed, Stillroom, StillroomError, Unauthorized
from stillroom_cli.checks.finding import CheckResult
from stillroom_cli.common import count

_STALE_SECONDS = 300


def check_gateway(url: str | None, key: str | None) -> Iterator[CheckResult]:
    with Stillroom(url, key, timeout=10, retries=0) as memory:
        try:
            status = memory.status()
        except Unauthorized:
            remedy = "Set STILLROOM_API_KEY. If every admin key is lost, restart the gateway with STILLROOM_ADMIN_KEY."
            yield CheckResult("gateway", "fail", "It answers, but the key is missing, unknown or revoked.", remedy)
            return
        except StillroomError as error:
            advice = None if isinstance(error, ConnectionFailed) else "See the gateway's log."
            yield CheckResult("gateway", "fail", str(error), advice)
            return
    if status.version == stillroom.__version__:
        yield CheckResult("gateway", "ok", f"Stillroom {status.version} answers.")
    else:
        detail = f"It runs {status.version}, and this command is {stillroom.__version__}."
        yield CheckResult("gateway", "warn", detail, "Install the same version on both, and restart it.")
    for part in status.parts:
        if not part.healthy:
            detail = f"The gateway finds it unhealthy: {part.detail or 'no reason is given'}"
            remedy = "Start it, or see its log (`logs` in a local data folder)."
            yield CheckResult(part.name, "warn" if status.healthy else "fail", detail, remedy)  # learning is optional
    for stream in status.streams:
        if (stream.oldest_seconds or 0) > _STALE_SECONDS:
            detail = f"An entry of {stream.stream} has waited {(stream.oldest_seconds or 0) / 60:.0f} minutes."
            yield CheckResult(
                "backlog", "warn", detail, "If no import is running, see the workers' logs, or add workers."
            )
    if status.dead_letters:
        remedy = (
            "`stillroom dead list` gives the causes. Repair them and `retry`, or `discard` entries that are not valid."
        )
        yield CheckResult("dead letters", "warn", f"{count(status.dead_letters, 'entry', 'entries')} failed.", remedy)
