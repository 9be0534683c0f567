"""The two clients: the same calls, over a blocking and an async transport."""

from stillroom.client.admin_calls import AdminCalls
from stillroom.client.data_calls import DataCalls
from stillroom.client.learning_calls import LearningCalls
from stillroom.client.memory_calls import MemoryCalls
from stillroom.client.team_calls import TeamCalls
from stillroom.client.transports import Awaiting, Blocking


class Calls(MemoryCalls, DataCalls, TeamCalls, LearningCalls, AdminCalls):
    """Every group of calls. A new group is added here, and both clients have it."""


class Stillroom(Calls, Blocking):
    """A client of the gateway. One may be shared between threads.

    `url` and `api_key` default to STILLROOM_URL and STILLROOM_API_KEY. `user_id` is the user of calls that name none.
    With a `space`, calls write to it and list it, and contexts and searches read it beside the user's own memory.
    """


class AsyncStillroom(Calls, Awaiting):
    """`Stillroom` for asyncio: await its calls, and use `async for` on its lists."""
