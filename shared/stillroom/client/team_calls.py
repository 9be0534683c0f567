"""The calls for spaces, documents, profiles, questions, the change feed and the tenant's policy."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from stillroom.client.calls import Listing, Plan, ask, pages, segment
from stillroom.client.methods import call, listing
from stillroom.client.transports import Connection
from stillroom.model.admin import Space, SpacePage
from stillroom.model.api import DocumentWritten
from stillroom.model.asking import AskAnswer
from stillroom.model.changes import ChangePage
from stillroom.model.memories import Memory
from stillroom.model.policy import TenantPolicy
from stillroom.model.profile import Profile


class TeamCalls(Connection):
    @listing
    def spaces(self, *, user_id: str | None = None, page_size: int = 200) -> Listing[Space]:
        """The spaces that the key may read. With `user_id`, those in which that user has said something."""
        return pages(SpacePage, lambda page: page.spaces, "/v1/spaces", {"user_id": user_id}, page_size)

    @call
    def share(self, memory_id: str, space: str, *, user_id: str | None = None) -> Plan[Memory]:
        """Copy one of a user's own memories into a space, and give the copy."""
        params = {"user_id": self._user(user_id), "space": space}
        return ask(Memory, "POST", f"/v1/memories/{segment(memory_id)}/share", params=params, slow=True)

    @call
    def put_document(
        self,
        name: str,
        text: str,
        *,
        user_id: str | None = None,
        space: str | None = None,
        project: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Plan[DocumentWritten]:
        """Keep a Markdown or plain text as passages under its headings, in place of any document with this name."""
        return ask(DocumentWritten, "PUT", "/v1/documents", body=self._fields(locals()), slow=True)

    @call
    def remove_document(
        self, name: str, *, user_id: str | None = None, space: str | None = None, project: str | None = None
    ) -> Plan[DocumentWritten]:
        """Delete every passage of a document."""
        return ask(DocumentWritten, "DELETE", "/v1/documents", params=self._fields(locals()), slow=True)

    @call
    def profile(
        self,
        *,
        user_id: str | None = None,
        space: str | None = None,
        agent_id: str | None = None,
        project: str | None = None,
        max_tokens: int = 1500,
    ) -> Plan[Profile]:
        """What is known at present of a user or a space, by topic, and as a `prompt` within `max_tokens`."""
        return ask(Profile, "GET", "/v1/profile", params=self._fields(locals()))

    @call
    def ask(
        self,
        query: str,
        *,
        user_id: str | None = None,
        spaces: Sequence[str] | None = None,
        agent_id: str | None = None,
        project: str | None = None,
        as_of: datetime | str | None = None,
        filter: Mapping[str, Any] | None = None,
    ) -> Plan[AskAnswer]:
        """Have the gateway's LLM answer a question from memory, with the memories that it cites."""
        return ask(AskAnswer, "POST", "/v1/ask", body=self._fields(locals()), slow=True)

    @call
    def changes(
        self,
        cursor: str | None = None,
        *,
        user_id: str | None = None,
        space: str | None = None,
        everyone: bool = False,
        limit: int = 100,
    ) -> Plan[ChangePage]:
        """The next events of a user or a space, or with `everyone` of the tenant. Keep the reply's `next_cursor`."""
        whose = {} if everyone else self._whose(user_id, space)
        return ask(ChangePage, "GET", "/v1/changes", params={**whose, "cursor": cursor, "limit": limit})

    @call
    def policy(self) -> Plan[TenantPolicy]:
        """The tenant's policy."""
        return ask(TenantPolicy, "GET", "/v1/policy")

    @call
    def set_policy(self, policy: TenantPolicy | Mapping[str, Any]) -> Plan[TenantPolicy]:
        """Replace the tenant's policy."""
        return ask(TenantPolicy, "PUT", "/v1/policy", body=dict(policy))
