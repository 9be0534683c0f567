"""Turns what a provider answers into our errors. Its own wording is never repeated: it may quote a prompt or a key."""

import math
import re
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from stillroom.errors import Retryable, StillroomError, Unavailable, Unprocessable
from stillroom.model.fields import now
from stillroom.providers.chat.base import Declined, TooLong

_LONGEST_WAIT = 3600.0
_CODE = re.compile(r"[a-z_]{3,40}")
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|prompt is too long|too many tokens|input is too long", re.IGNORECASE
)
_NO_CREDIT = re.compile(r"credit balance is too low|reached your specified (workspace )?API usage limits")
"""Anthropic answers these with a 400 that only its wording tells from a bad request."""


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from OpenAI's `retry-after-ms` or either form of `Retry-After`."""
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(header)
        if value is None:
            continue
        try:
            seconds = float(value) * unit
        except ValueError:
            try:
                seconds = (parsedate_to_datetime(value) - now()).total_seconds()
            except (ValueError, TypeError):
                continue
        if math.isfinite(seconds):
            return min(max(seconds, 0.0), _LONGEST_WAIT)
    return None


def refused(name: str, status: int, headers: Mapping[str, str], body: object) -> StillroomError:
    """The error for an HTTP status other than success."""
    provider, _, model = name.partition(":")
    setting = f"STILLROOM_LLM_{provider.upper()}"
    code = _code_of(body)
    answered = f"answered {status}" + (f" ({code})" if code else "")
    is_spent = status == 402 or code == "insufficient_quota" or _NO_CREDIT.search(str(body))
    if is_spent or status in (408, 409, 429) or status >= 500:
        remedy = "; add credit to the account, or raise its spending limit" if is_spent else ""
        return Unavailable(f"the LLM {name}", f"it {answered}{remedy}", retry_after(headers))
    if status == 413 or _TOO_LONG.search(str(body)):
        return TooLong(
            f"The LLM {name} {answered}: the prompt is too long for it. "
            "Lower STILLROOM_LLM_MAX_INPUT_CHARACTERS or STILLROOM_LLM_MAX_OUTPUT_TOKENS, then retry."
        )
    if code in ("content_filter", "content_policy_violation"):
        return declined(name)
    if status in (401, 403):
        remedy = f"Check {setting}_URL" if provider == "ollama" else f"Set a valid key in {setting}_API_KEY"
        cause = "access was refused"
    elif status == 404:
        cause = "it has no such model or route"
        remedy = f"Run `ollama pull {model}` or check" if provider == "ollama" else "Check"
        remedy += f" the model in STILLROOM_LLM and the address in {setting}_URL"
    elif status < 400:
        cause, remedy = "it redirects elsewhere", f"Put the final address in {setting}_URL"
    else:
        cause = "it refused the request"
        remedy = "Check that the model in STILLROOM_LLM is a chat model that allows STILLROOM_LLM_MAX_OUTPUT_TOKENS"
    return Unprocessable(f"The LLM {name} {answered}: {cause}. {remedy}, then retry.")


def unreachable(name: str) -> Unavailable:
    provider = name.partition(":")[0]
    return Unavailable(
        f"the LLM {name}", f"the connection failed; start it, or check STILLROOM_LLM_{provider.upper()}_URL"
    )


def timed_out(name: str) -> Retryable:
    """Not an outage: one prompt that always takes too long would otherwise be tried for ever."""
    return Retryable(
        f"The LLM {name} did not answer in time. Raise STILLROOM_LLM_TIMEOUT_SECONDS or use a faster model."
    )


def unreadable(name: str) -> Retryable:
    return Retryable(f"The LLM {name} sent a broken reply. Check that its address is the API's base URL.")


def declined(name: str) -> Declined:
    return Declined(f"The LLM {name} declined to answer. Name another model in STILLROOM_LLM, then retry.")


def _code_of(body: object) -> str | None:
    error = body.get("error", body) if isinstance(body, dict) else None
    codes = (error.get("code"), error.get("type")) if isinstance(error, dict) else ()
    return next((code for code in codes if isinstance(code, str) and _CODE.fullmatch(code)), None)
