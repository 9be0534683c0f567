"""What the SDK raises. Lower errors are translated here and nowhere else."""

import math
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from stillroom.errors import StillroomError


class BadArgument(StillroomError, ValueError):
    """The call could not be put into a request, so nothing was sent."""


class ConnectionFailed(StillroomError):
    """The gateway, or a publisher's bus, gave no answer."""


class TimedOut(ConnectionFailed):
    """The request was sent and no answer came in time. It may have taken effect."""


class APIError(StillroomError):
    """The gateway answered, but not with what was asked for."""

    def __init__(self, detail: str, status: int = 0, remedy: str = "", retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.remedy = remedy
        self.retry_after = retry_after


class InvalidRequest(APIError):
    """400, 413, 415 or 422: a field is wrong or past a limit."""


class Unauthorized(APIError):
    """401: the key is missing, unknown or revoked."""


class Forbidden(APIError):
    """403: the key's scope, tenant or user does not allow this."""


class NotFound(APIError):
    """404."""


class Conflict(APIError):
    """409: the thing is not in a state that allows this."""


class RateLimited(APIError):
    """429: too many requests, or too long a backlog. See `retry_after`."""


class ServerError(APIError):
    """5xx: the gateway or a store behind it is in trouble."""


_BY_STATUS: dict[int, type[APIError]] = {
    **dict.fromkeys((400, 413, 415, 422), InvalidRequest),
    401: Unauthorized,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    429: RateLimited,
}


def address_of(url: httpx.URL) -> str:
    """Scheme, host and port: a URL's other parts may hold a password or a user's id."""
    return f"{url.scheme}://{url.netloc.decode()}"


def not_a_gateway(response: httpx.Response) -> str:
    return (
        f"{address_of(response.url)} answered {response.status_code}, and not as a Stillroom gateway does. "
        "Check the address (STILLROOM_URL) and any proxy in between."
    )


def refusal(response: httpx.Response) -> APIError:
    kind = _BY_STATUS.get(response.status_code, ServerError if response.is_server_error else APIError)
    try:
        problem = response.json()
    except ValueError:
        problem = None
    if isinstance(problem, dict) and isinstance(problem.get("detail"), str):
        detail, remedy = problem["detail"], str(problem.get("remedy") or "")
    else:
        detail, remedy = not_a_gateway(response), ""
    text = detail if remedy in detail else f"{detail} {remedy}"
    return kind(text, response.status_code, remedy, _seconds(response.headers.get("retry-after")))


def no_answer(error: httpx.RequestError, url: httpx.URL) -> ConnectionFailed:
    address = address_of(url)
    if never_sent(error):
        if "SSL" in str(error):
            return ConnectionFailed(f"TLS with {address} failed ({error}). Check the scheme and the certificate.")
        return ConnectionFailed(
            f"No gateway answers at {address}. Start one with `stillroom up`, or set STILLROOM_URL to its address."
        )
    if isinstance(error, httpx.TimeoutException):
        return TimedOut(f"The gateway at {address} did not answer in time. See `stillroom status`, or raise `timeout`.")
    return ConnectionFailed(f"The connection to {address} broke ({type(error).__name__}). See `stillroom status`.")


def never_sent(error: httpx.RequestError) -> bool:
    return isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)


def _seconds(retry_after: str | None) -> float | None:
    """`Retry-After` is a number of seconds or an HTTP date."""
    if not retry_after:
        return None
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
