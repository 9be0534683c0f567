"""Changes one value in a JSON text and leaves every other byte as it is."""

import json
import re
from collections.abc import Iterator
from itertools import count

from stillroom_gateway.proxy.dialects.base import Splice

_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


def spliced(text: str, change: Splice) -> str:
    """`text` is valid JSON, and has a value at the change's path."""
    start, end = _next(text, 0), len(text)
    for step in change.path:
        start, end = dict(_members(text, start))[step]
    return text[:start] + json.dumps(change.value) + text[end:]


def _members(text: str, opening: int) -> Iterator[tuple[str | int, tuple[int, int]]]:
    """The key or index of each value in an object or array, and where the value stands."""
    end, places = opening + 1, count()
    while text[start := _next(text, end)] not in "]}":
        key = next(places)
        if text[opening] == "{":
            key, end = _DECODER.raw_decode(text, start)
            start = _next(text, end)
        end = _DECODER.raw_decode(text, start)[1]
        yield key, (start, end)


def _next(text: str, at: int) -> int:
    return between.end() if (between := _BETWEEN.match(text, at)) else at
