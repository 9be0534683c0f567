"""The calls that applications make."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any, Literal

from stillroom.client.calls import Call, Listing, Plan, ask, encode, given, pages, read, segment, tell
from stillroom.client.context import Context
from stillroom.client.methods import call, listing
from stillroom.client.outgoing import DEFAULT_SESSION, MessageLike, new_id, with_ids
from stillroom.client.search import SearchResult
from stillroom.client.transports import Connection
from stillroom.model.api import MemoryPage, MessagePage, Opened, Published, Receipt, Session, SessionPage, Turn
from stillroom.model.fields import Lane, Visibility
from stillroom.model.memories import Kind, Memory, Status


class MemoryCalls(Connection):
    @call
    def add(
        self,
        messages: MessageLike | Iterable[MessageLike],
        *,
        user_id: str | None = None,
        session_id: str = DEFAULT_SESSION,
        agent_id: str | None = None,
        project: str | None = None,
        visibility: Visibility | None = None,
        title: str | None = None,
        wait: Literal["stored", "ready"] | None = None,
        lane: Lane = "live",
        space: str | None = None,
    ) -> Plan[Published]:
        """Publish one chat message or many. With `wait="ready"` it returns once their memories are searchable."""
        body = self._fields(locals(), speaks=True, messages=with_ids(messages))
        return ask(Published, "POST", "/v1/messages", body=body, slow=wait is not None)

    @call
    def receipt(self, receipt_id: str) -> Plan[Receipt]:
        """How far the messages of one `add` have come."""
        return ask(Receipt, "GET", f"/v1/receipts/{segment(receipt_id)}")

    @call
    def context(
        self,
        query: str | None = None,
        *,
        user_id: str | None = None,
        session_id: str | None = None,
        max_tokens: int = 1500,
        recent: int | None = None,
        agent_id: str | None = None,
        project: str | None = None,
        as_of: datetime | str | None = None,
        route: Literal["auto", "recall"] = "auto",
        explain: bool = False,
        rerank: bool = False,
        spaces: Sequence[str] | None = None,
        kind: Kind | None = None,
        types: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        filter: Mapping[str, Any] | None = None,
        after: datetime | str | None = None,
        before: datetime | str | None = None,
        turns: Sequence[Mapping[str, str]] | None = None,
    ) -> Plan[Context]:
        """The session's recent turns and the memories that matter now, within `max_tokens`."""
        body = self._fields(locals())
        return ask(Context, "POST", "/v1/context", body=body, slow=rerank)

    @call
    def search(
        self,
        query: str,
        *,
        user_id: str | None = None,
        limit: int = 10,
        kind: Kind | None = None,
        types: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        entity: str | None = None,
        agent_id: str | None = None,
        project: str | None = None,
        as_of: datetime | str | None = None,
        route: Literal["auto", "recall"] = "auto",
        explain: bool = False,
        rerank: bool = False,
        spaces: Sequence[str] | None = None,
        filter: Mapping[str, Any] | None = None,
        after: datetime | str | None = None,
        before: datetime | str | None = None,
    ) -> Plan[SearchResult]:
        """The memories that best match a query, best first."""
        body = self._fields(locals())
        return ask(SearchResult, "POST", "/v1/search", body=body, slow=rerank)

    @call
    def feedback(
        self, trace_id: str, *, useful: Sequence[str] = (), useless: Sequence[str] = (), reward: float | None = None
    ) -> Plan[None]:
        """Say which memories of a context or search helped, or how well the answer went (-1 to 1)."""
        body = {"trace_id": trace_id, "useful": useful, "useless": useless, "reward": reward}
        return tell("POST", "/v1/feedback", body=body)

    @call
    def open_session(
        self, session_id: str, *, user_id: str | None = None, title: str | None = None, wait: bool = True
    ) -> Plan[Opened]:
        """Create or reopen a session, and warm the user's memories for it."""
        body = {"user_id": self._user(user_id), "session_id": session_id, "title": title, "wait": wait}
        return ask(Opened, "POST", "/v1/sessions/open", body=body, slow=wait)

    @listing
    def sessions(
        self, *, user_id: str | None = None, space: str | None = None, page_size: int = 200
    ) -> Listing[Session]:
        """Every session of a user or a space."""
        params = self._whose(user_id, space)
        return pages(SessionPage, lambda page: page.sessions, "/v1/sessions", params, page_size)

    @listing
    def messages(
        self,
        session_id: str = DEFAULT_SESSION,
        *,
        user_id: str | None = None,
        space: str | None = None,
        page_size: int = 200,
    ) -> Listing[Turn]:
        """Every message of a session, oldest first."""
        params = self._whose(user_id, space) | {"session_id": session_id}
        return pages(MessagePage, lambda page: page.messages, "/v1/messages", params, page_size)

    @listing
    def memories(
        self,
        *,
        user_id: str | None = None,
        kind: Kind | None = None,
        type: str | None = None,
        session_id: str | None = None,
        agent_id: str | None = None,
        project: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        entity: str | None = None,
        status: Status | Literal["all"] = "active",
        order: Literal["oldest", "newest"] | None = None,
        page_size: int = 200,
        space: str | None = None,
        types: Sequence[str] | None = None,
        filter: Mapping[str, Any] | None = None,
        after: datetime | str | None = None,
        before: datetime | str | None = None,
    ) -> Listing[Memory]:
        """Every memory of a user that passes the filters. This is the owner's view: private ones are in it."""
        params = self._fields(locals(), page_size=None)
        params |= {name: encode(params[name]).decode() if params[name] else None for name in ("metadata", "filter")}
        params |= {name: at.isoformat() for name in ("after", "before") if isinstance(at := params[name], date)}
        return pages(MemoryPage, lambda page: page.memories, "/v1/memories", params, page_size)

    @call
    def remember(
        self,
        text: str,
        *,
        user_id: str | None = None,
        key: str | None = None,
        type: str | None = None,
        session_id: str | None = None,
        agent_id: str | None = None,
        project: str | None = None,
        visibility: Visibility | None = None,
        importance: float | None = None,
        metadata: Mapping[str, Any] | None = None,
        space: str | None = None,
        created_at: datetime | str | None = None,
        expires_at: datetime | str | None = None,
    ) -> Plan[Memory]:
        """Write a memory word for word. It is searchable on return. The same `key` again replaces it."""
        body = self._fields(locals(), speaks=True, id=new_id() if key is None else None)
        return ask(Memory, "POST", "/v1/memories", body=body, slow=True)

    @call
    def get(self, memory_id: str, *, user_id: str | None = None, space: str | None = None) -> Plan[Memory]:
        """One memory, with its history."""
        return ask(Memory, "GET", f"/v1/memories/{segment(memory_id)}", params=self._whose(user_id, space))

    @call
    def edit(
        self,
        memory_id: str,
        *,
        user_id: str | None = None,
        text: str | None = None,
        type: str | None = None,
        importance: float | None = None,
        metadata: Mapping[str, Any] | None = None,
        session_id: str | None = None,
        agent_id: str | None = None,
        project: str | None = None,
        visibility: Visibility | None = None,
        space: str | None = None,
        expires_at: datetime | str | None = None,
    ) -> Plan[Memory]:
        """Change the fields that are given."""
        body = self._fields(locals(), memory_id=None)
        return ask(Memory, "PATCH", f"/v1/memories/{segment(memory_id)}", body=body, slow=True)

    @call
    def forget(
        self, memory_id: str, *, user_id: str | None = None, episodes: bool = True, space: str | None = None
    ) -> Plan[Memory | None]:
        """Delete a memory and give it, or None if it was gone. What a fact says also leaves its `episodes`."""
        params = given({**self._whose(user_id, space), "episodes": episodes})
        response = yield Call("DELETE", f"/v1/memories/{segment(memory_id)}", params, slow=True)
        return None if response.status_code == 204 else read(Memory, response)
