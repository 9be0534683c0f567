"""A context, and the forms that models take it in."""

from stillroom.model import api


class Context(api.Context):
    def __str__(self) -> str:
        return self.prompt
