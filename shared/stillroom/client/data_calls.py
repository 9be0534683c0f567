"""The calls that review, move and erase a user's data."""

from collections.abc import Iterable, Iterator

from stillroom.client.calls import Call, Listing, Plan, ask, given, pages, read, segment
from stillroom.client.errors import BadArgument
from stillroom.client.methods import call, lines, listing
from stillroom.client.transports import Connection
from stillroom.model.admin import ReviewPage, StagedMemory
from stillroom.model.api import Erased, Imported
from stillroom.model.memories import Memory, Status
from stillroom.model.withholdings import Forgetting, ForgettingPage

# Well under the limit of a request, so that each is answered soon and a retry repeats little.
_IMPORT_BYTES = 4 << 20
_IMPORT_LINES = 2000


class DataCalls(Connection):
    @listing
    def staged(
        self, *, user_id: str | None = None, everyone: bool = False, page_size: int = 200, space: str | None = None
    ) -> Listing[StagedMemory]:
        """The facts that wait for review: one user's, or with `everyone` the whole tenant's."""
        params = {} if everyone else self._whose(user_id, space)
        return pages(ReviewPage, lambda page: page.memories, "/v1/review", params, page_size)

    @call
    def approve(
        self, memory_id: str, *, user_id: str | None = None, if_status: Status | None = None, space: str | None = None
    ) -> Plan[Memory]:
        """Let a staged fact be recalled. With `if_status`, it raises `Conflict` if the fact has another."""
        path = f"/v1/memories/{segment(memory_id)}/approve"
        return ask(Memory, "POST", path, params=self._whose(user_id, space) | {"if_status": if_status}, slow=True)

    @call
    def reject(
        self, memory_id: str, *, user_id: str | None = None, if_status: Status | None = None, space: str | None = None
    ) -> Plan[Memory]:
        """Turn a staged fact down for good."""
        path = f"/v1/memories/{segment(memory_id)}/reject"
        return ask(Memory, "POST", path, params=self._whose(user_id, space) | {"if_status": if_status}, slow=True)

    @listing
    def forgettings(
        self, *, user_id: str | None = None, page_size: int = 200, space: str | None = None
    ) -> Listing[Forgetting]:
        """What a user asked in their chats to have forgotten, newest first."""
        params = self._whose(user_id, space)
        return pages(ForgettingPage, lambda page: page.forgettings, "/v1/forgettings", params, page_size)

    @call
    def undo_forgetting(
        self, forgetting_id: str, *, user_id: str | None = None, space: str | None = None
    ) -> Plan[Forgetting]:
        """Undo a request to forget, so that its memories come back."""
        path = f"/v1/forgettings/{segment(forgetting_id)}/undo"
        return ask(Forgetting, "POST", path, params=self._whose(user_id, space), slow=True)

    @lines
    def export_user(self, user_id: str | None = None) -> Call:
        """All of a user's data as JSON Lines, each line with its line feed."""
        return Call("GET", f"/v1/users/{segment(self._user(user_id))}/export", slow=True, streamed=True)

    @call
    def import_user(self, export: Iterable[str | bytes], *, user_id: str | None = None) -> Plan[Imported]:
        """Load an export's lines, such as an open file, in as many requests as it takes. Repeating it is safe."""
        return _imported(f"/v1/users/{segment(self._user(user_id))}/import", None, export)

    @lines
    def export_space(self, space: str, *, user_id: str | None = None) -> Call:
        """All that is in a space as JSON Lines, or with `user_id` that member's part."""
        return Call("GET", f"/v1/spaces/{segment(space)}/export", given({"user_id": user_id}), slow=True, streamed=True)

    @call
    def import_space(self, export: Iterable[str | bytes], space: str, *, user_id: str | None = None) -> Plan[Imported]:
        """Load a space's export, or with `user_id` a user's export as that member's words."""
        return _imported(f"/v1/spaces/{segment(space)}/import", user_id, export)

    @call
    def erase_space(self, space: str) -> Plan[Erased]:
        """Erase all that is in a space. It takes an admin key."""
        return ask(Erased, "DELETE", f"/v1/spaces/{segment(space)}", slow=True)

    @call
    def erase_user(self, user_id: str) -> Plan[Erased]:
        """Erase a user and all that derives from them. Returns once all is gone."""
        return ask(Erased, "DELETE", f"/v1/users/{segment(user_id)}", slow=True)

    @call
    def erase_session(self, session_id: str, *, user_id: str | None = None, space: str | None = None) -> Plan[Erased]:
        """Erase a session, its messages and their memories."""
        params = self._whose(user_id, space, speaks=True) | {"session_id": session_id}
        return ask(Erased, "DELETE", "/v1/sessions", params=params, slow=True)

    @call
    def erase_message(
        self, message_id: str, *, session_id: str, user_id: str | None = None, space: str | None = None
    ) -> Plan[Erased]:
        """Erase a message and its memories."""
        params = self._whose(user_id, space, speaks=True) | {"session_id": session_id, "message_id": message_id}
        return ask(Erased, "DELETE", "/v1/messages", params=params, slow=True)

    @call
    def erase_tenant(self, tenant: str) -> Plan[Erased]:
        """Erase every user of a tenant."""
        return ask(Erased, "DELETE", f"/v1/tenants/{segment(tenant)}", slow=True)


def _imported(path: str, user_id: str | None, export: Iterable[str | bytes]) -> Plan[Imported]:
    if isinstance(export, str | bytes):
        raise BadArgument("An import takes an export's lines, not one string or a path. Pass the open file.")
    params, total = given({"user_id": user_id}), Imported()
    for chunk in _chunks(export):
        response = yield Call("POST", path, params, chunk, content_type="application/x-ndjson", slow=True)
        total = Imported(**{name: getattr(total, name) + count for name, count in read(Imported, response)})
    return total


def _chunks(export: Iterable[str | bytes]) -> Iterator[bytes]:
    chunk: list[bytes] = []
    size = 0
    for line in export:
        data = (line.encode(errors="surrogatepass") if isinstance(line, str) else line).strip()
        if chunk and (size + len(data) > _IMPORT_BYTES or len(chunk) == _IMPORT_LINES):
            yield b"".join(chunk)
            chunk, size = [], 0
        if data:
            chunk.append(data + b"\n")
            size += len(data) + 1
    if chunk:
        yield b"".join(chunk)
