"""When a failed call is made again."""

import random

import httpx

from stillroom.client.calls import Call
from stillroom.client.errors import never_sent, no_answer, refusal

_PASSING = (502, 503, 504)
_FIRST_PAUSE = 0.25
_LONGEST_BACKOFF = 8.0
_LONGEST_RETRY_AFTER = 60.0


def pause_after(failure: httpx.Response | httpx.RequestError, call: Call, attempt: int, retries: int) -> float:
    """Seconds to wait before the next attempt. Raises the SDK's own error where there is to be none."""
    backoff = min(_FIRST_PAUSE * 2.0**attempt, _LONGEST_BACKOFF) * random.uniform(0.5, 1)
    if isinstance(failure, httpx.RequestError):
        # A slow call that ran out of time has had minutes; asking again would only triple the wait.
        hopeless = call.slow and isinstance(failure, httpx.ReadTimeout)
        if attempt < retries and (never_sent(failure) or (call.repeatable and not hopeless)):
            return backoff
        raise no_answer(failure, failure.request.url) from failure
    error = refusal(failure)
    # A 429 is refused before any work is done, so any call may be repeated after one.
    passing = error.status == 429 or (call.repeatable and error.status in _PASSING)
    if attempt < retries and passing and (error.retry_after or 0) <= _LONGEST_RETRY_AFTER:
        return (error.retry_after or 0) + backoff
    raise error
