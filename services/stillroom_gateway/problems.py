"""Every error as an RFC 9457 problem document that names the cause and the remedy."""

import json
import math
from collections.abc import Mapping
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from stillroom.bus.publishing import BacklogFull
from stillroom.bus.wire import faults_of
from stillroom.errors import Retryable, SetupError, StillroomError, Unavailable, Unprocessable

MEDIA_TYPE = "application/problem+json"

_ROUTING = {
    400: ("The body cannot be read.", "Send JSON in UTF-8, nested no deeper than the limits allow."),
    404: ("There is no such route.", "See /docs for the routes."),
    405: ("The route does not take this method.", "See /docs for its methods."),
}


class Refusal(StillroomError):
    def __init__(self, status: int, cause: str, remedy: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(f"{cause} {remedy}")
        self.status, self.remedy, self.headers = status, remedy, headers

    def response(self) -> Response:
        problem = {"type": "about:blank", "title": HTTPStatus(self.status).phrase, "status": self.status}
        body = json.dumps(problem | {"detail": str(self), "remedy": self.remedy})
        return Response(body, self.status, self.headers, MEDIA_TYPE)


def retry_after(seconds: float) -> dict[str, str]:
    return {"Retry-After": str(max(math.ceil(seconds), 1))}


def refusal_for(error: Exception) -> Refusal | None:
    """None for a fault of our own."""
    match error:
        case Refusal():
            return error
        case RequestValidationError():
            return _invalid(error)
        case HTTPException():
            cause, remedy = _ROUTING.get(error.status_code, (f"{error.detail}.", "See /docs."))
            return Refusal(error.status_code, cause, remedy, error.headers)
        case BacklogFull():
            remedy = "Nothing was stored. Send it again shortly, or add workers."
            return Refusal(429, str(error), remedy, retry_after(2))
        case Unavailable():
            remedy = "Try again shortly; `stillroom status` shows each part's health."
            return Refusal(503, f"{str(error).rstrip('.')}.", remedy, retry_after(error.retry_after or 1))
        case SetupError() | Retryable():
            return Refusal(503, str(error), "`stillroom doctor` checks the gateway's settings.", retry_after(5))
        case Unprocessable():
            return Refusal(422, str(error), "Nothing was stored.")
    return None


def _invalid(error: RequestValidationError) -> Refusal:
    faults = list(error.errors())
    if faults[0]["type"] == "json_invalid":
        cause = f"The body is not JSON: {faults[0]['ctx']['error']} at character {faults[0]['loc'][-1]}."
        return Refusal(422, cause, "Correct it and send it again.")
    named = [fault | {"loc": fault["loc"][1:] or fault["loc"]} for fault in faults[:5]]
    return Refusal(
        422, f"{faults_of(named).rstrip('.')}.", "Correct the request as /docs describes, and send it again."
    )
