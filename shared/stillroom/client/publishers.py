"""Publishing straight to the stream, for producers that are trusted with the bus and need no gateway."""

import json
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from pydantic import ValidationError

try:
    import redis
    import redis.asyncio
except ImportError:
    raise ImportError("Publishing straight to the stream needs redis. Install the client's extra `redis`.") from None

from stillroom.bus import names
from stillroom.bus.wire import Envelope, faults_of, message_fields
from stillroom.client.calls import encode
from stillroom.client.errors import BadArgument, ConnectionFailed
from stillroom.client.outgoing import DEFAULT_SESSION, MessageLike, with_ids
from stillroom.model.fields import Lane, Visibility
from stillroom.model.messages import Message
from stillroom.model.owner import DEFAULT_TENANT
from stillroom.settings import Settings

Ids = TypeVar("Ids")
Server = TypeVar("Server", redis.Redis, redis.asyncio.Redis)


@dataclass(frozen=True)
class _Batch:
    stream: str
    entries: list[dict[Any, Any]]

    def queued_on(self, pipeline: Any) -> Any:
        for fields in self.entries:
            pipeline.xadd(self.stream, fields)
        return pipeline

    @property
    def ids(self) -> list[str]:
        return [fields["id"] for fields in self.entries]


class _Publishing(Generic[Server, Ids]):
    _connect: Callable[..., Server]

    def __init__(self, redis_url: str | None = None, *, tenant: str = DEFAULT_TENANT, timeout: float = 10.0) -> None:
        if redis_url is None:
            settings = Settings.load()
            # The default address may well be somebody else's Redis, where messages would lie unread.
            if "redis_url" not in settings.model_fields_set:
                raise BadArgument("No bus is named. Pass `redis` from stack.json, or set STILLROOM_REDIS_URL.")
            redis_url = settings.redis_url
        try:
            self._redis: Server = self._connect(redis_url, socket_timeout=timeout, socket_connect_timeout=timeout)
        except ValueError:
            raise BadArgument("The bus's URL cannot be read. Write it as redis://[user:password@]host:port.") from None
        self.tenant = tenant

    def add(
        self,
        messages: MessageLike | Iterable[MessageLike],
        *,
        user_id: str,
        session_id: str = DEFAULT_SESSION,
        agent_id: str | None = None,
        project: str | None = None,
        visibility: Visibility | None = None,
        lane: Lane = "live",
        space: str | None = None,
    ) -> Ids:
        """Check the messages, put them on the stream in one transaction, and give their ids."""
        if lane not in names.LANES:
            raise BadArgument("There is no such lane. Pass live or bulk.")
        try:
            envelope = Envelope(
                user_id=user_id,
                session_id=session_id,
                space=space,
                tenant=self.tenant,
                agent_id=agent_id,
                project=project,
                visibility=visibility,
            )
            checked = [Message.model_validate(fields) for fields in json.loads(encode(with_ids(messages)))]
        except ValidationError as error:
            raise BadArgument(f"{faults_of(error.errors())}. Nothing was published.") from None
        entries = [envelope.model_dump(exclude_none=True) | message_fields(message) for message in checked]
        return self._send(_Batch(names.stream("messages", lane), entries))

    def _send(self, batch: _Batch) -> Ids:
        raise NotImplementedError


class Publisher(_Publishing[redis.Redis, list[str]]):
    """Writes messages to the bus. `redis_url` defaults to STILLROOM_REDIS_URL."""

    _connect = redis.Redis.from_url

    def _send(self, batch: _Batch) -> list[str]:
        with _reaching():
            batch.queued_on(self._redis.pipeline()).execute()
        return batch.ids

    def close(self) -> None:
        self._redis.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncPublisher(_Publishing[redis.asyncio.Redis, Coroutine[Any, Any, list[str]]]):
    """`Publisher` for asyncio."""

    @staticmethod
    def _connect(url: str, **options: Any) -> redis.asyncio.Redis:
        # The default pool raises beyond 100 calls at once; this one makes them wait.
        return redis.asyncio.Redis.from_pool(redis.asyncio.BlockingConnectionPool.from_url(url, **options))

    async def _send(self, batch: _Batch) -> list[str]:
        with _reaching():
            await batch.queued_on(self._redis.pipeline()).execute()
        return batch.ids

    async def close(self) -> None:
        await self._redis.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (redis.RedisError, OSError) as error:  # a failed pipeline's own text quotes the message
        cause = type(error).__name__
        raise ConnectionFailed(f"The bus did not confirm the messages ({cause}). See `stillroom doctor`.") from None
