"""Harvests again whenever a file changes."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from stillroom.client.errors import ConnectionFailed, RateLimited, ServerError
from stillroom_harvest.discovery import FoundFile, discover
from stillroom_harvest.findings import FileProblem
from stillroom_harvest.report import HarvestReport
from stillroom_harvest.run import Harvest

_AFTER_FAILURE_SECONDS = 30


def watch(paths: Sequence[Path], new_harvest: Callable[[], Harvest], pause: float) -> Iterator[HarvestReport]:
    """A report for each pass. A broken file is reported once, and again only when it has changed."""
    seen: set[FoundFile | FileProblem] | None = None
    while True:
        problems: list[FileProblem] = []
        files = discover(paths, problems)
        present: set[FoundFile | FileProblem] = {*files, *problems}
        if seen is None or present - seen:
            harvest, old = new_harvest(), seen or set()
            changed = [found for found in files if found not in old]
            try:
                harvest.run(changed, [one for one in problems if one not in old], log_if_idle=seen is None)
            except (ConnectionFailed, RateLimited, ServerError) as error:
                if seen is None:
                    raise
                harvest.report.stopped_by = str(error)
            yield harvest.report
            if harvest.report.stopped_by:
                time.sleep(_AFTER_FAILURE_SECONDS)
                seen = old
                continue
        seen = present
        time.sleep(pause)
