"""One proxied chat, in any dialect: memory goes into its request, and its new turns are recorded."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

from prometheus_client import Counter

from stillroom.model.dialects import Raw
from stillroom.model.fields import now
from stillroom_gateway.keyring import Caller
from stillroom_gateway.proxy.dialects.base import MISSHAPEN, Dialect
from stillroom_gateway.proxy.history import turns_in
from stillroom_gateway.proxy.kept_answers import KeptAnswers
from stillroom_gateway.proxy.outbox import Outbox
from stillroom_gateway.proxy.placing import Placer
from stillroom_gateway.proxy.recalling import RecalledBlock, Recaller
from stillroom_gateway.proxy.recording import Exchange
from stillroom_gateway.proxy.settings import ProxySettings
from stillroom_gateway.proxy.splicing import spliced

CHATS = Counter("stillroom_proxy_chats", "Proxied chats, by the state of their memory.", ["memory"])


@dataclass(frozen=True)
class ProxiedChat:
    dialect: Dialect
    body: bytes
    """To send upstream."""
    exchange: Exchange | None
    recalled: RecalledBlock
    kept: KeptAnswers | None
    """None if the upstream does not keep this answer."""
    outbox: Outbox

    async def note_ids(self, ids: Sequence[object]) -> None:
        """Awaited before the caller learns them, since they may continue from one at once."""
        if self.exchange and self.kept and ids:
            await self.kept.note(self.exchange, ids)

    def ended(self, answer: Raw | None) -> None:
        """With no whole answer the user has still spoken. A part that the application keeps is recorded when resent."""
        if self.exchange and self.exchange.is_recorded:
            reply = []
            with suppress(*MISSHAPEN):
                reply = turns_in(self.dialect.reply(answer or {}), self.dialect.messages, now())
            self.outbox.add(self.exchange, reply)

    def report(self) -> dict[str, str]:
        """Counts the chat, and gives the response's headers."""
        state = "degraded" if self.recalled.state == "ok" and self.outbox.is_held_up else self.recalled.state
        CHATS.labels(state).inc()
        session = quote(self.exchange.session_id) if self.exchange else None
        named = {"Memory": state, "Session": session, "Trace": self.recalled.trace_id}
        return {f"X-Stillroom-{name}": value for name, value in named.items() if value}


@dataclass(frozen=True)
class Chats:
    placer: Placer
    recaller: Recaller
    outbox: Outbox
    settings: ProxySettings

    async def open(
        self, dialect: Dialect, body: bytes, headers: Mapping[str, str], caller: Caller, request_id: str
    ) -> ProxiedChat:
        text, chat = _read(body)
        exchange = await self.placer.exchange_of(dialect, chat, headers, caller, request_id, len(body))
        recalled = RecalledBlock("ok" if exchange else "off")
        if exchange and self.settings.proxy_placement == "system" and dialect.takes_system(chat):
            if (recalled := await self.recaller.recall(exchange)).block:
                body = _encoded(spliced(text, dialect.in_system(chat, recalled.block)))
        elif exchange and exchange.question is not None and (recalled := await self.recaller.recall(exchange)).block:
            body = _encoded(
                spliced(text, dialect.in_turn(chat, exchange.sent[exchange.question].place, recalled.block))
            )
        kept = self.placer.kept if dialect.keeps_answer(chat) else None
        return ProxiedChat(dialect, body, exchange, recalled, kept, self.outbox)

    async def check(self, dialect: Dialect, body: bytes, headers: Mapping[str, str], caller: Caller) -> None:
        """For a request that is only passed on, but may name an earlier answer."""
        await self.placer.origin_of(dialect, _read(body)[1], headers, caller)


def _read(body: bytes) -> tuple[str, Raw]:
    """Empty for a body that is no JSON object: the upstream's own complaint is the one that clients understand."""
    with suppress(ValueError, RecursionError):
        if isinstance(chat := json.loads(text := body.decode("utf-8-sig", "surrogatepass")), dict):
            return text, chat
    return "", {}


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
