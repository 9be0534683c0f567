"""Decorators that turn one description into a method of both clients, typed for each.

To add a route, write a method like this in a `*_calls.py` class. `clients.py` lists those classes.

    @call
    def receipt(self, receipt_id: str) -> Plan[Receipt]:
        return ask(Receipt, "GET", f"/v1/receipts/{segment(receipt_id)}")
"""

import functools
import inspect
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from stillroom.client.calls import Call, Listing, Plan, T
from stillroom.client.transports import Awaiting, Blocking

P = ParamSpec("P")
Direct = TypeVar("Direct")
Awaited = TypeVar("Awaited")


class Method(Generic[P, Direct, Awaited]):
    def __init__(self, describe: Callable[..., object], runner: str) -> None:
        @functools.wraps(describe)
        def method(client: object, *args: Any, **kwargs: Any) -> Any:
            return getattr(client, runner)(describe(client, *args, **kwargs))

        @functools.wraps(describe)
        async def coroutine(client: object, *args: Any, **kwargs: Any) -> Any:
            return await method(client, *args, **kwargs)

        # What `help()` shows: the plan is not what a caller gets back.
        signature = inspect.signature(describe).replace(return_annotation=inspect.Signature.empty)
        method.__dict__["__signature__"] = coroutine.__dict__["__signature__"] = signature
        self._blocking = method
        self._awaiting = coroutine if runner == "_run" else method

    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, Direct]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, Awaited]: ...
    @overload
    def __get__(self, client: None, owner: type) -> Callable[..., Any]: ...
    def __get__(self, client: object, owner: type) -> Callable[..., Any]:
        function = self._awaiting if issubclass(owner, Awaiting) else self._blocking
        return function if client is None else MethodType(function, client)


def call(describe: Callable[Concatenate[Any, P], Plan[T]]) -> Method[P, T, Coroutine[Any, Any, T]]:
    """A method that gives one result."""
    return Method(describe, "_run")


def listing(describe: Callable[Concatenate[Any, P], Listing[T]]) -> Method[P, Iterator[T], AsyncIterator[T]]:
    """A method that gives an iterator, which fetches each page as it is reached."""
    return Method(describe, "_walk")


def lines(describe: Callable[Concatenate[Any, P], Call]) -> Method[P, Iterator[str], AsyncIterator[str]]:
    """A method that gives the reply's lines as they come."""
    return Method(describe, "_lines")
