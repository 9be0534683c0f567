"""Every error as an RFC 9457 problem document that names the cause and the remedy."""

import json
import math
import shutil
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from stillroom import errors
from stillroom.bus.wire import faults_of
from stillroom_gateway.http.other_clients import OF_A_MODEL_API

MEDIA_TYPE = "application/problem+json"
_FULL_BYTES = 1 << 20

_STATUSES = {
    errors.NeedsKey: 401,
    errors.NotAllowed: 403,
    errors.Missing: 404,
    errors.TooSlow: 408,
    errors.StateConflict: 409,
    errors.TooLarge: 413,
    errors.InvalidInput: 422,
    errors.Overloaded: 429,
    errors.UpstreamFailed: 502,
    errors.Incomplete: 503,
    errors.UpstreamTimedOut: 504,
}
_ROUTING = {
    400: ("The body cannot be read.", "Send JSON in UTF-8, nested no deeper than the limits allow."),
    404: ("There is no such route.", "See /docs for the routes."),
    405: ("The route does not take this method.", "See /docs for its methods."),
}


class HttpProblem(NamedTuple):
    status: int
    refusal: errors.Refusal
    headers: Mapping[str, str] | None = None

    def response(self, path: str) -> Response:
        status, refusal, given = self
        headers = dict(given or {}) | ({"WWW-Authenticate": "Bearer"} if status == 401 else {})
        if refusal.retry_after is not None:
            headers["Retry-After"] = str(max(math.ceil(refusal.retry_after), 1))
        body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
        body |= {"detail": str(refusal), "remedy": refusal.remedy}
        if OF_A_MODEL_API.search(path):  # whose SDKs show nothing else
            body["error"] = {"message": str(refusal)}
        return Response(json.dumps(body), status, headers, MEDIA_TYPE)


def _is_full(folder: Path) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(folder).free < _FULL_BYTES
    return False


def problem_for(error: Exception, disk: Path | None) -> HttpProblem | None:
    """None for a fault of our own. A store that finds `disk` full just exits, so it cannot say so itself."""
    match error:
        case errors.Unavailable() | errors.Incomplete() if disk and _is_full(disk):
            cause = f"{str(error).rstrip('.')}. The disk that holds the data is full."
            return HttpProblem(503, errors.Refusal(cause, "Free some space, and try again.", retry_after=5))
        case errors.Refusal():
            return HttpProblem(_STATUSES[type(error)], error)
        case RequestValidationError():
            return HttpProblem(422, _invalid(error))
        case HTTPException():
            cause, remedy = _ROUTING.get(error.status_code, (f"{error.detail}.", "See /docs."))
            return HttpProblem(error.status_code, errors.Refusal(cause, remedy), error.headers)
        case errors.Unavailable():
            remedy = "Try again shortly; `stillroom status` shows each part's health."
            return HttpProblem(503, errors.Refusal(f"{str(error).rstrip('.')}.", remedy, error.retry_after or 1))
        case errors.SetupError() | errors.Retryable():
            return HttpProblem(503, errors.Refusal(str(error), "`stillroom doctor` checks the gateway's settings.", 5))
        case errors.Unprocessable():
            return HttpProblem(422, errors.Refusal(str(error), "Nothing was stored."))
    return None


def _invalid(error: RequestValidationError) -> errors.Refusal:
    faults = list(error.errors())
    if faults[0]["type"] == "json_invalid":
        cause = f"The body is not JSON: {faults[0]['ctx']['error']} at character {faults[0]['loc'][-1]}."
        return errors.Refusal(cause, "Correct it and send it again.")
    named = [fault | {"loc": fault["loc"][1:] or fault["loc"]} for fault in faults[:5]]
    remedy = "Correct the request as /docs describes, and send it again."
    return errors.Refusal(f"{faults_of(named).rstrip('.')}.", remedy)
