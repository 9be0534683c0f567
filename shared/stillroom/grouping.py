from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


def grouped(values: Iterable[Value], key: Callable[[Value], Key]) -> dict[Key, list[Value]]:
    """Values by key, each group in the order given."""
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return dict(groups)
