"""The stack's side of a harvest: the calls, and waiting out a stack that is full or restarting."""

import time
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from stillroom import Stillroom
from stillroom.client.errors import ConnectionFailed, NotFound, RateLimited, ServerError
from stillroom.model.api import Published, Receipt
from stillroom.model.fields import MAX_PAGE
from stillroom.model.harvest import (
    FileRead,
    FilesKnown,
    FilesQuery,
    FilesWrite,
    NotesWrite,
    Remembered,
    Run,
    RunWrite,
    SessionTurns,
    Sifted,
    SiftRequest,
    TurnsRequest,
)

_PAUSE_SECONDS = 1.0


class Ledger:
    def __init__(
        self, client: Stillroom, patience: float, patience_at_start: float = 0, space: str | None = None
    ) -> None:
        client.retries = 0
        self._client, self.space = client, space
        self.patience = patience
        self._at_start: float | None = patience_at_start

    def files(self, user: str, keys: Sequence[str]) -> FilesKnown:
        pages = [
            FilesKnown.model_validate(
                self._call("POST", "/v1/harvest/files/lookup", FilesQuery(user_id=user, keys=[*keys[i : i + MAX_PAGE]]))
            )
            for i in range(0, max(len(keys), 1), MAX_PAGE)
        ]
        return pages[0].model_copy(update={"files": [file for page in pages for file in page.files]})

    def save_files(self, user: str, files: Sequence[FileRead]) -> None:
        for i in range(0, len(files), MAX_PAGE):
            self._call("PUT", "/v1/harvest/files", FilesWrite(user_id=user, files=[*files[i : i + MAX_PAGE]]))

    def sift(self, run_id: str, sessions: list[SessionTurns], afresh: bool) -> Sifted:
        request = SiftRequest(run_id=run_id, sessions=sessions, afresh=afresh)
        return Sifted.model_validate(self._call("POST", "/v1/harvest/turns/sift", request))

    def publish(self, body: dict[str, Any]) -> Published:
        return Published.model_validate(self._call("POST", "/v1/messages", body | {"space": self.space}))

    def mark(self, run_id: str, sessions: list[SessionTurns]) -> None:
        self._call("PUT", "/v1/harvest/turns", TurnsRequest(run_id=run_id, sessions=sessions))

    def receipt(self, receipt_id: str) -> Receipt:
        try:
            return Receipt.model_validate(self._call("GET", f"/v1/receipts/{receipt_id}"))
        except NotFound:
            return Receipt(status="failed", error="The receipt has expired, or the user was erased.")

    def remembered(self, run_id: str, sessions: list[SessionTurns]) -> Remembered:
        request = TurnsRequest(run_id=run_id, sessions=sessions)
        return Remembered.model_validate(self._call("POST", "/v1/harvest/turns/remembered", request))

    def save_notes(self, user: str, text: str) -> None:
        self._call("PUT", "/v1/harvest/notes", NotesWrite(user_id=user, text=text))

    def save_run(self, user: str, run: Run) -> None:
        self._call("PUT", "/v1/harvest/runs", RunWrite(user_id=user, run=run))

    def _call(self, method: str, path: str, body: BaseModel | dict[str, Any] | None = None) -> Any:
        """Every call here may be made twice."""
        started = time.monotonic()
        while True:
            try:
                answer = self._client.request(method, path, json=body, params={"space": self.space})
            except (ConnectionFailed, RateLimited, ServerError) as error:
                answered = isinstance(error, RateLimited) or self._at_start is None
                pause = getattr(error, "retry_after", None) or _PAUSE_SECONDS
                is_a_bug = isinstance(error, ServerError) and error.status == 500
                if is_a_bug or time.monotonic() - started + pause > (
                    self.patience if answered else self._at_start or 0
                ):
                    raise
                time.sleep(pause)
            else:
                self._at_start = None
                return answer
