"""Reading what models really write: reasoning, prose and code fences around the answer, and JSON that stops short."""

import json
import re
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel

from stillroom.errors import Retryable
from stillroom.model.fields import to_json

_Shape = TypeVar("_Shape", bound=BaseModel)

_TAG = r"(?:think|thinking|reasoning)"
_OPENING = re.compile(rf"<{_TAG}>", re.IGNORECASE)
_CLOSING = re.compile(rf"</{_TAG}>", re.IGNORECASE)
_STRING = re.compile(r'(?<!\\)"(?:[^"\\\n]|\\.)*"')
_BARE_LIST = re.compile(r"\A\s*(?:```\w*\s*)?\[")
_SEPARATOR = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)


class NoAnswer(Retryable):
    """The reply does not hold even the beginning of what was asked for."""


@dataclass(frozen=True)
class Items:
    values: list[object]
    whole: bool
    """False if the list broke off, so that `values` are only the items before the break."""


def without_reasoning(reply: str) -> str:
    """What follows the model's reasoning. Some chat templates open the block themselves, leaving only its end."""
    # A tag inside a JSON string is a quotation, unless the reply starts with reasoning, where quotes need not pair.
    while _OPENING.match(reply := reply.lstrip()) and (closing := _CLOSING.search(reply)):
        reply = reply[closing.end() :]
    bare = _STRING.sub(lambda string: " " * len(string[0]), reply)
    start = max((closing.end() for closing in _CLOSING.finditer(bare)), default=0)
    if _OPENING.search(bare, start):
        raise NoAnswer(
            "The LLM's reply ended inside its reasoning. "
            "Raise STILLROOM_LLM_MAX_OUTPUT_TOKENS, or use a model that reasons less."
        )
    return reply[start:].strip()


def object_in(reply: str, shape: type[_Shape]) -> _Shape:
    """The JSON object that the answer starts with, after any prose or code fence."""
    answer = without_reasoning(reply)
    try:
        value, _ = _DECODER.raw_decode(answer, answer.index("{"))
        to_json(value)
        return shape.model_validate(value)
    except (ValueError, RecursionError):
        raise NoAnswer("The LLM's reply was not the JSON that it was asked for. Use a stronger model.") from None


def items_of(reply: str, key: str, missing: Items | None = None) -> Items:
    """The list under `key`, or a reply that is a bare list. No list at all is a failure, never an empty list.

    For a second list, which a reply may leave out, `missing` stands in for it.
    """
    answer = without_reasoning(reply)
    bare = None if missing else _BARE_LIST.match(answer)
    opening = bare or re.search(rf'"{re.escape(key)}"\s*:\s*\[', answer)
    if not opening:
        if missing:
            return missing
        raise NoAnswer(f"The LLM's reply held no JSON list of {key}. Use a model that can write JSON.")
    values: list[object] = []
    position = opening.end()
    while True:
        separator = _SEPARATOR.match(answer, position)
        position = separator.end() if separator else position
        if answer.startswith("]", position):
            return Items(values, whole=True)
        try:
            value, position = _DECODER.raw_decode(answer, position)
        except (ValueError, RecursionError):
            return Items(values, whole=False)
        values.append(value)
