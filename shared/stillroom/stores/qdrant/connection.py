"""The client, and its failures as ours."""

import asyncio
import warnings
from collections.abc import Awaitable
from typing import TypeVar
from urllib.parse import urlsplit

import httpx
from qdrant_client import AsyncQdrantClient
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from stillroom.errors import Unavailable, Unprocessable
from stillroom.settings import Settings

T = TypeVar("T")

WRITE_SECONDS = 60


class Refused(Unprocessable):
    """Qdrant answered 4xx. Its own words are left out, since they may quote a payload."""

    def __init__(self, status: int) -> None:
        super().__init__(f"Qdrant refused a request with status {status}. See its log, and check its version.")
        self.status = status


def connect(settings: Settings) -> AsyncQdrantClient:
    loopback = urlsplit(settings.qdrant_url).hostname in ("127.0.0.1", "localhost", "::1")
    with warnings.catch_warnings():
        # A key over plain HTTP is the operator's choice, as on a compose network.
        warnings.filterwarnings("ignore", "Api key is used with an insecure connection")
        return AsyncQdrantClient(
            url=settings.qdrant_url,
            port=None,
            api_key=settings.qdrant_api_key,
            timeout=WRITE_SECONDS,
            # Without limits, the client opens a connection for each request to localhost. Qdrant keeps one for 5 s.
            limits=httpx.Limits(max_connections=64, max_keepalive_connections=16, keepalive_expiry=4),
            trust_env=not loopback,
            check_compatibility=False,
            # We send only vectors. This stops the client from searching every request for text to embed.
            cloud_inference=True,
        )


async def answer(request: Awaitable[T], seconds: float = WRITE_SECONDS) -> T:
    try:
        async with asyncio.timeout(seconds):
            return await request
    except TimeoutError:
        raise Unavailable("qdrant", f"no answer in {seconds:g} s; check that it runs at STILLROOM_QDRANT_URL") from None
    except ResourceExhaustedResponse as error:
        raise Unavailable("qdrant", "it is over its rate limit", error.retry_after_s) from None
    except UnexpectedResponse as error:
        status = error.status_code or 500
        if status in (401, 403):
            raise Unavailable("qdrant", f"it answered {status}; check STILLROOM_QDRANT_API_KEY") from None
        if status >= 500 or status in (408, 429):
            raise Unavailable("qdrant", f"it answered {status}") from None
        raise Refused(status) from None
    except (ApiException, ValueError) as error:
        # The client lets a reply that is not JSON through as a ValueError.
        cause = type(getattr(error, "source", error)).__name__
        raise Unavailable("qdrant", f"{cause}; check that it runs at STILLROOM_QDRANT_URL") from None
