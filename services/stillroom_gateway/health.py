"""Which stores answer. Reads skip one that does not, and say so."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from stillroom import metrics
from stillroom.errors import StillroomError
from stillroom.logs import log

_PATIENCE = 3.0
_PAUSE_WHILE_UP, _PAUSE_WHILE_DOWN = 1.0, 0.2


class Health:
    def __init__(self, checks: Mapping[str, Callable[[], Awaitable[object]]]) -> None:
        self.checks = checks
        self.down: dict[str, str] = {}
        """By part, what is wrong with it."""

    async def check(self, part: str) -> None:
        try:
            async with asyncio.timeout(_PATIENCE):
                await self.checks[part]()
        except (StillroomError, TimeoutError) as error:
            fault = str(error) or f"{part} is unavailable: it does not answer"
            if part not in self.down:
                log.warning("down", part=part, error=fault)
            self.down[part] = fault
        else:
            if self.down.pop(part, None):
                log.info("up again", part=part)
        metrics.PART_UP.labels(part).set(part not in self.down)

    async def check_all(self) -> None:
        await asyncio.gather(*map(self.check, self.checks))

    async def watch(self, part: str) -> None:
        while True:
            await asyncio.sleep(_PAUSE_WHILE_DOWN if part in self.down else _PAUSE_WHILE_UP)
            await self.check(part)
