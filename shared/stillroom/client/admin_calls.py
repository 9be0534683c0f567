"""The calls that operators make, and the way to any other route."""

from collections.abc import Mapping, Sequence
from typing import Any

from stillroom.client.calls import Call, Listing, Plan, ask, encode, given, pages, segment
from stillroom.client.errors import APIError, BadArgument, not_a_gateway
from stillroom.client.methods import call, listing
from stillroom.client.transports import Connection
from stillroom.model.admin import DeadLetter, DeadLetterPage, Key, KeyList, NewKey, Scope, StackStatus, User, UserPage
from stillroom.model.reprocessing import Reprocessed


class AdminCalls(Connection):
    @call
    def status(self) -> Plan[StackStatus]:
        """Each part's health, and each stream's backlog."""
        return ask(StackStatus, "GET", "/v1/status")

    @listing
    def users(self, *, contains: str | None = None, page_size: int = 200) -> Listing[User]:
        """Every user of the key's tenant, or those whose id `contains` a text in any letter case."""
        return pages(UserPage, lambda page: page.users, "/v1/users", {"contains": contains}, page_size)

    @call
    def reprocess(
        self,
        *,
        user_id: str | None = None,
        everyone: bool = False,
        tenant: str | None = None,
        dry_run: bool = False,
        drop_llm_facts: bool = False,
        restart: bool = False,
    ) -> Plan[Reprocessed]:
        """Read some more of a user's stored messages again, or `everyone`'s. Call it until the reply is `finished`."""
        body = {
            "user_id": None if everyone else self._user(user_id),
            "tenant": tenant,
            "dry_run": dry_run,
            "drop_llm_facts": drop_llm_facts,
            "restart": restart,
        }
        return ask(Reprocessed, "POST", "/v1/reprocess", body=body, slow=True)

    @call
    def create_key(
        self,
        scope: Scope = "write",
        *,
        tenant: str | None = None,
        user_id: str | None = None,
        name: str | None = None,
        read_spaces: Sequence[str] | None = None,
        write_spaces: Sequence[str] | None = None,
    ) -> Plan[NewKey]:
        """Make a key, bound to `user_id` if one is given. Its secret is in this reply and nowhere else."""
        body = {"scope": scope, "tenant": tenant, "user_id": user_id, "name": name}
        spaces = {"read_spaces": read_spaces, "write_spaces": write_spaces}
        return ask(NewKey, "POST", "/v1/keys", body={**body, **spaces}, repeatable=False)

    @listing
    def keys(self) -> Listing[Key]:
        """Every key, without its secret."""

        def page(_cursor: str | None) -> Plan[tuple[list[Key], None]]:
            return (yield from ask(KeyList, "GET", "/v1/keys")).keys, None

        return Listing(page)

    @call
    def revoke_key(self, key_id: str) -> Plan[Key]:
        """Stop a key from working."""
        return ask(Key, "DELETE", f"/v1/keys/{segment(key_id)}", repeatable=False)

    @listing
    def dead_letters(self, *, tenant: str | None = None, page_size: int = 200) -> Listing[DeadLetter]:
        """Every entry that the workers gave up on. An admin of the default tenant may name another `tenant`."""
        return pages(DeadLetterPage, lambda page: page.dead_letters, "/v1/dead", {"tenant": tenant}, page_size)

    @call
    def dead_letter(self, letter_id: str, *, tenant: str | None = None) -> Plan[DeadLetter]:
        """One dead letter, with the entry's fields."""
        return ask(DeadLetter, "GET", f"/v1/dead/{segment(letter_id)}", params={"tenant": tenant})

    @call
    def retry_dead_letter(self, letter_id: str, *, tenant: str | None = None) -> Plan[DeadLetter]:
        """Put a dead letter back on its stream."""
        path = f"/v1/dead/{segment(letter_id)}/retry"
        return ask(DeadLetter, "POST", path, params={"tenant": tenant}, repeatable=False)

    @call
    def discard_dead_letter(self, letter_id: str, *, tenant: str | None = None) -> Plan[DeadLetter]:
        """Drop a dead letter for good."""
        path = f"/v1/dead/{segment(letter_id)}"
        return ask(DeadLetter, "DELETE", path, params={"tenant": tenant}, repeatable=False)

    @call
    def request(
        self,
        method: str,
        path: str,
        *,
        json: object = None,
        params: Mapping[str, Any] | None = None,
        repeatable: bool | None = None,
        slow: bool = False,
    ) -> Plan[Any]:
        """Call any route, with the same key, retries and errors, and get its JSON (None for an empty reply).

        `repeatable` says that doing it twice is harmless; by default only GET and PUT are taken to be.
        `slow` gives the gateway five minutes.
        """
        if not path.startswith("/") or path.startswith("//"):  # a whole URL would carry the key to another host
            raise BadArgument("The path does not start with one slash. Write it like /v1/status.")
        if repeatable is None:
            repeatable = method.upper() in ("GET", "PUT")
        content = None if json is None else encode(json)
        response = yield Call(method, path, given(params), content, repeatable=repeatable, slow=slow)
        try:
            return response.json() if response.content else None
        except ValueError:
            raise APIError(not_a_gateway(response), response.status_code) from None
