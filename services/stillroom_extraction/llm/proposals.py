"""One item of a model's reply, before anything in it is believed."""

from datetime import date
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, StringConstraints, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from stillroom.model.memories import Entity

_T = TypeVar("_T")


def _or_none(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    try:
        return handler(value)
    except ValidationError:
        return None


Lenient = Annotated[_T | None, WrapValidator(_or_none)]
"""Not every server enforces the schema, and a fault in a detail should not cost the fact."""

Statement = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Phrase = Annotated[Statement, StringConstraints(max_length=400)]


class Proposal(BaseModel, coerce_numbers_to_str=True):
    quote: Statement
    text: Statement
    turn: Lenient[int] = None
    also: Lenient[list[int]] = None
    type: Lenient[Phrase] = None
    importance: Lenient[Annotated[float, Field(ge=0, le=1)]] = None
    subject: Lenient[Phrase] = None
    predicate: Lenient[Phrase] = None
    value: Lenient[Phrase] = None
    exclusive: Lenient[bool] = None
    negated: Lenient[bool] = None
    date_words: Lenient[Phrase] = None
    event_date: Lenient[date] = None
    context: Lenient[Phrase] = None
    reaction: Lenient[Phrase] = None
    entities: Lenient[list[Lenient[Entity]]] = None


def proposal_of(item: object) -> Proposal | None:
    try:
        return Proposal.model_validate(item)
    except ValidationError:
        return None
