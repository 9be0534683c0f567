"""The items of a model's reply, before anything in it is believed."""

from datetime import date
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, StringConstraints, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from stillroom.model.memories import Entity, Topic

_T = TypeVar("_T")
_Shape = TypeVar("_Shape", bound=BaseModel)


def _or_none(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    try:
        return handler(value)
    except ValidationError:
        return None


Lenient = Annotated[_T | None, WrapValidator(_or_none)]
"""Not every server enforces the schema, and a fault in a detail should not cost the fact."""

Statement = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Phrase = Annotated[Statement, StringConstraints(max_length=400)]
Numbers = Lenient[list[Lenient[int]]]


class Proposal(BaseModel, coerce_numbers_to_str=True):
    quote: Statement
    text: Statement
    turn: Lenient[int] = None
    also: Lenient[list[int]] = None
    type: Lenient[Phrase] = None
    topics: Lenient[list[Lenient[Topic]]] = None
    constraint: Lenient[bool] = None
    vital: Lenient[bool] = None
    lasting: Lenient[bool] = None
    revises: Lenient[bool] = None
    ends: Numbers = None
    importance: Lenient[Annotated[float, Field(ge=0, le=1)]] = None
    """Not asked for. A `command` written for the first release gives it in place of `constraint` and `vital`."""
    subject: Lenient[Phrase] = None
    predicate: Lenient[Phrase] = None
    value: Lenient[Phrase] = None
    exclusive: Lenient[bool] = None
    negated: Lenient[bool] = None
    date_words: Lenient[Phrase] = None
    event_date: Lenient[date] = None
    takes_effect: Lenient[date] = None
    expiry_words: Lenient[Phrase] = None
    expires: Lenient[date] = None
    context: Lenient[Phrase] = None
    reaction: Lenient[Phrase] = None
    entities: Lenient[list[Lenient[Entity]]] = None


class ForgetProposal(BaseModel):
    quote: Statement
    turn: Lenient[int] = None
    known: Numbers = None
    passages: Lenient[list[Lenient[Statement]]] = None


def parsed(shape: type[_Shape], item: object) -> _Shape | None:
    try:
        return shape.model_validate(item)
    except ValidationError:
        return None
