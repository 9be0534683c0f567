"""A file of labelled tasks for the router."""

from typing import Self

from pydantic import Field, ValidationError, model_validator

from stillroom.errors import SetupError
from stillroom.learning.router.model import options_of
from stillroom.model.routing import Capabilities, Task


class TaskSet(Capabilities):
    tasks: dict[str, list[Task]] = Field(min_length=1)
    """By the right choice: `answer`, `recall`, `skill:NAME` or `tool:NAME`."""

    @model_validator(mode="after")
    def _choices_are_declared(self) -> Self:
        known = {option.key for option in options_of(self)}
        for key, tasks in self.tasks.items():
            if key not in known or not tasks:
                raise ValueError(
                    f"{key!r} has no tasks, or is not answer, recall or a declared skill:NAME or tool:NAME"
                )
        return self

    @classmethod
    def read(cls, data: bytes, name: str) -> Self:
        try:
            return cls.model_validate_json(data)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = " ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])
            raise SetupError(f"{name}: {cause}. Correct the file; see docs/routing.md.") from None
