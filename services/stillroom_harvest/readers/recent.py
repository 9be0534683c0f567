"""Remembers what a file said lately, in bounded memory. The stack catches repeats that lie further apart."""

from typing import Generic, TypeVar

Value = TypeVar("Value")

_GENERATION = 50_000


class Recent(Generic[Value]):
    def __init__(self) -> None:
        self._young: dict[int, Value] = {}
        self._old: dict[int, Value] = {}

    def swap(self, key: int, value: Value) -> Value | None:
        """Notes the value, and gives the one that the key had before."""
        young = self._young
        before = young.get(key) or self._old.get(key)
        young[key] = value
        if len(young) > _GENERATION:
            self._old, self._young = young, {}
        return before
