"""The options that commands share. Each takes `--format`.

One whose first parameter is a `Client` also takes `--url` and `--key`, and with a `UserClient` `--user` as well.
An `OwnerClient` adds `--space` to those.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from inspect import Parameter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillroom_cli.common import Format, Key, Space, Url, User, connect, connect_as, connect_in, output_format

if TYPE_CHECKING:
    from stillroom import Stillroom
else:  # `--help` should not wait for the SDK to load
    Stillroom = Any

Client = Annotated[Stillroom, connect, {"url": Url, "key": Key}]
UserClient = Annotated[Stillroom, connect_as, {"user": User, "url": Url, "key": Key}]
OwnerClient = Annotated[Stillroom, connect_in, {"user": User, "space": Space, "url": Url, "key": Key}]


class Commands(typer.Typer):
    def command(self, *words: Any, has_format: bool = True, **options: Any) -> Callable[[Any], Any]:
        register = super().command(*words, **options)
        return lambda function: register(_with_shared_options(function, has_format))


def _with_shared_options(function: Callable[..., None], has_format: bool) -> Callable[..., None]:
    own = list(inspect.signature(function).parameters.values())
    connects = own and own[0].annotation in (Client, UserClient, OwnerClient)
    open_client, of_client = own.pop(0).annotation.__metadata__ if connects else (None, {})

    @wraps(function)
    def command(format: str = "text", **given: Any) -> None:
        output_format.set(format)
        if open_client is None:
            return function(**given)
        with open_client(**{name: given.pop(name) for name in of_client}) as memory:
            return function(memory, **given)

    shared = [(name, None, kind) for name, kind in of_client.items()] + [("format", "text", Format)] * has_format
    own += (Parameter(name, Parameter.KEYWORD_ONLY, default=usual, annotation=kind) for name, usual, kind in shared)
    command.__dict__["__signature__"] = inspect.Signature(own)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
    return command
