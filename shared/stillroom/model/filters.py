"""Conditions on metadata, such as {"rank": {"gte": 3}}."""

import json
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from stillroom.model.fields import MAX_METADATA_BYTES, MAX_METADATA_LEVELS, deeper_than, to_json

MAX_LEVELS, MAX_COMPARISONS, MAX_VALUES = 8, 64, 200

_ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_OPERATORS = ("eq", "in", *_ORDERS)
_EXAMPLE = 'write it like {"rank": {"gte": 3}}'


@dataclass(frozen=True)
class Comparison:
    key: str
    operator: str
    written: str
    """The operands as JSON, by which equal comparisons are known."""
    operands: tuple[Any, ...] = field(compare=False)
    """One, or for `in` any number."""

    def accepts(self, value: Any) -> bool:
        if self.operator not in _ORDERS:
            return any(_equal(value, operand) for operand in self.operands)
        [bound] = self.operands
        return _sort_of(value) == _sort_of(bound) and bool(_ORDERS[self.operator](value, bound))

    def passes(self, labels: Sequence[dict[str, Any]]) -> bool:
        """`labels` holds the metadata of each message that a memory was said in."""
        return any(self.key in metadata and self.accepts(metadata[self.key]) for metadata in labels)

    @property
    def exact_values(self) -> list[Any] | None:
        """Every way to write the values that it accepts, or None if they cannot be listed."""
        if self.operator in _ORDERS or any(isinstance(operand, dict | list) for operand in self.operands):
            return None
        whole = [int(x) for x in self.operands if _sort_of(x) is float and abs(x) < 1e308 and x == int(x)]
        spelt = [*self.operands, *whole, *map(float, whole), -0.0]
        return [value for value in spelt if self.accepts(value)]

    def comparisons(self) -> Iterator["Comparison"]:
        yield self


@dataclass(frozen=True)
class Combination:
    operator: Literal["and", "or", "not"]
    parts: tuple["Comparison | Combination", ...]

    def passes(self, labels: Sequence[dict[str, Any]]) -> bool:
        passing = (part.passes(labels) for part in self.parts)
        return all(passing) if self.operator == "and" else any(passing) == (self.operator == "or")

    def comparisons(self) -> Iterator[Comparison]:
        for part in self.parts:
            yield from part.comparisons()


def combined(metadata: dict[str, Any] | None, filter: dict[str, Any] | None) -> Combination | None:
    """`metadata` asks for equality only, whatever its values look like."""
    parts = [*(_comparison(key, "eq", value) for key, value in (metadata or {}).items()), *_parts(filter or {}, 1)]
    return Combination("and", tuple(parts)) if parts else None


def warnings_about(metadata: dict[str, Any] | None) -> list[str]:
    inner = (name for value in (metadata or {}).values() if isinstance(value, dict) for name in value)
    found = [name for name in inner if name.removeprefix("$") in (*_OPERATORS, "ne", "nin", "contains")]
    return [
        f"metadata only tests for equality, so {name} was not read as an operator. Use filter." for name in found[:1]
    ]


def _parts(given: object, level: int) -> Iterator[Comparison | Combination]:
    if not isinstance(given, dict):
        raise ValueError(f"holds a condition that is not an object; {_EXAMPLE}")
    if level > MAX_LEVELS:
        raise ValueError(f"is nested deeper than the limit of {MAX_LEVELS} levels; flatten it")
    for key, value in given.items():
        if key == "not":
            yield Combination("not", (Combination("and", tuple(_parts(value, level + 1))),))
        elif key in ("and", "or"):
            if not isinstance(value, list) or not value:
                raise ValueError(f"{key} takes a list of at least one condition")
            yield Combination(key, tuple(Combination("and", tuple(_parts(one, level + 1))) for one in value))
        elif key in ("AND", "OR", "NOT", "$and", "$or", "$not"):
            raise ValueError(f"has no operator {key}; write {key.removeprefix('$').lower()}")
        elif isinstance(value, dict) and value:
            yield from (_comparison(key, name, operand) for name, operand in value.items())
        else:
            yield _comparison(key, "eq", value)
    if level > 1 and not given:
        raise ValueError(f"holds an empty condition; {_EXAMPLE}")


def _comparison(key: str, name: str, operand: Any) -> Comparison:
    if name not in _OPERATORS:
        raise ValueError(f"has no operator {name[:20]!a}; use {', '.join(_OPERATORS)}, and around them and, or, not")
    if name == "in" and not (isinstance(operand, list) and len(operand) <= MAX_VALUES):
        raise ValueError(f"in takes a list, of up to the limit of {MAX_VALUES} values")
    if name in _ORDERS and _sort_of(operand) not in (float, str):
        raise ValueError(f"{name} takes a number or a text")
    return Comparison(key, name, json.dumps(operand), tuple(operand) if name == "in" else (operand,))


def _sort_of(value: object) -> type:
    return float if type(value) is int else type(value)


def _equal(one: Any, other: Any) -> bool:
    """5 equals 5.0, and true does not equal 1."""
    if _sort_of(one) is not _sort_of(other) or one != other:
        return False
    if isinstance(one, dict):
        return all(_equal(value, other[key]) for key, value in one.items())
    return not isinstance(one, list) or all(map(_equal, one, other))


def _checked(given: dict[str, Any]) -> dict[str, Any]:
    if deeper_than(given, 2 * MAX_LEVELS + MAX_METADATA_LEVELS):
        raise ValueError(f"is nested deeper than the limit of {MAX_LEVELS} levels; flatten it")
    if len(to_json(given)) > MAX_METADATA_BYTES:
        raise ValueError("is larger than the limit of 16 KiB; send less")
    if (whole := combined(None, given)) and len(list(whole.comparisons())) > MAX_COMPARISONS:
        raise ValueError(f"has more than the limit of {MAX_COMPARISONS} comparisons; join some with in")
    return given


Filter = Annotated[dict[str, Any], AfterValidator(_checked)]
