"""Carries out the requests to forget that users make in their chats. It needs no LLM, and does not wait for one."""

from collections.abc import Collection, Sequence

from stillroom.erasure.guard import EraseGuard
from stillroom.erasure.purge import Purge
from stillroom.model.claims import AskedToForget
from stillroom.model.messages import StoredMessage
from stillroom.model.withholdings import Withholding
from stillroom.providers.classifier import Classifier
from stillroom.remember.pipeline import Report
from stillroom.remember.withholding.echoes import with_echoes
from stillroom.remember.withholding.forgetting import (
    TURNS_SEARCHED,
    forgetting_as_reported,
    forgetting_id,
    forgetting_of,
    is_unresolved,
    may_echo,
    may_mean,
)
from stillroom.remember.withholding.requests import ForgetRequest, requests_in
from stillroom.stores.database import Database
from stillroom.stores.veiling import Affected

_REPLY_TURNS = 4
"""A reply comes within this many messages of the turn that it answers, or it is not looked for."""


class Forgetter:
    def __init__(self, database: Database, guard: EraseGuard, purge: Purge, classifier: Classifier) -> None:
        self._database, self._guard, self._purge, self._classifier = database, guard, purge, classifier

    async def read(self, messages: Sequence[StoredMessage], repeats: Collection[str]) -> dict[str, Affected]:
        """What each message led to, by its key. `repeats` names those whose last try may have been cut short."""
        turns = sorted((m for m in messages if m.role == "user" and m.memorable), key=lambda message: message.order)
        replies = [message for message in messages if message.role == "assistant" and message.memorable]
        stored = await self._database.withholdings.of({turn.owner for turn in (*turns, *replies)})
        known = {(owner, one.id): one for owner, ones in stored.items() for one in ones if one.reason == "forgotten"}
        led_to: dict[str, Affected] = {}
        for turn in turns:
            if old := known.get((turn.owner, forgetting_id(turn))):
                led_to[turn.key] = await self._database.apply_withholdings(
                    turn.owner, [old], everything=turn.key in repeats
                )
            elif requests := await requests_in(turn.text, self._classifier):
                led_to[turn.key] = await self._forget(turn, requests)
        for (owner, _), old in known.items():
            if late := next((turn for turn in turns if turn.owner == owner and may_mean(old, turn)), None):
                led_to.setdefault(late.key, Affected()).add(await self._look_again(old))
            for reply in (reply for reply in replies if reply.owner == owner and may_echo(old, reply)):
                if reply.order < old.until or await self._comes_next(old, reply):
                    led_to.setdefault(reply.key, Affected()).add(await self._find_echoes(old))
                    break
        return led_to

    async def read_again(
        self, messages: Sequence[StoredMessage], reports: Sequence[Report], affected: Affected, *, dry: bool
    ) -> int:
        """For one owner's stored messages. Returns how many requests are new. The known ones keep their meaning."""
        owner, found = messages[0].owner, set()
        known = {one.id: one for one in await self._database.withholdings.all(owner)}
        for turn in (message for message in messages if message.role == "user"):
            if old := known.get(forgetting_id(turn)):
                if not dry:  # the last try may have been cut short
                    affected.add(await self._database.apply_withholdings(owner, [old]))
            elif (asked := await requests_in(turn.text, self._classifier)) and (
                new := await self._withholding(turn, asked)
            ):
                found.add(turn.key)
                if not dry:
                    await self._add(new, turn)
                    affected.add(await self._database.apply_withholdings(owner, [new]))
        for turn, reported in reports:
            if forgetting_id(turn) not in known:
                found.add(turn.key)
                if not dry:
                    affected.add(await self.take_report(turn, reported))
        return len(found)

    async def take_report(self, message: StoredMessage, asked: Sequence[AskedToForget]) -> Affected:
        """An LLM may know a request, or what it means, where the heads did not."""
        old = await self._database.withholdings.get(message.owner, forgetting_id(message))
        if old and not is_unresolved(old):
            return Affected()
        history = await self._database.messages.around(message, TURNS_SEARCHED)
        new = await forgetting_as_reported(message, asked, history, self._classifier)
        if old:
            await self._database.withholdings.swap(old, new)
        else:
            await self._add(new, message)
        return await self._database.apply_withholdings(message.owner, [old, new] if old else [new])

    async def _add(self, new: Withholding, request: StoredMessage) -> None:
        await self._purge.queries(new.owner, self._guard.tombstones)  # first, since a retry finds the withholding made
        async with self._guard.derived_from([request], lambda _: self._database.withholdings.remove(new)) as write:
            await self._database.withholdings.add([new] if write.spared else [])

    async def _forget(self, message: StoredMessage, requests: Sequence[ForgetRequest]) -> Affected:
        if (new := await self._withholding(message, requests)) is None:
            return Affected()
        await self._add(new, message)
        affected = await self._database.apply_withholdings(message.owner, [new])
        if new.waits_for:  # the turn may have come while this one was being read
            affected.add(await self._look_again(new))
        elif await self._database.messages.page(new.owner, message.session_id, new.until, 1):  # and so may the reply
            affected.add(await self._find_echoes(new))
        return affected

    async def _comes_next(self, old: Withholding, reply: StoredMessage) -> bool:
        following = await self._database.messages.page(old.owner, reply.session_id, old.until, _REPLY_TURNS)
        return any(turn.key == reply.key for _, turn in following)

    async def _find_echoes(self, known: Withholding) -> Affected:
        """An assistant's turn has arrived that may give away what was forgotten."""
        while (old := await self._database.withholdings.get(known.owner, known.id)) and not old.undone:
            last = await self._database.messages.load(
                {p.message: old.owner for p in old.places if p.order == old.until}
            )
            history: list[StoredMessage] = []
            for message, _ in last.values():
                history = [*await self._database.messages.around(message, TURNS_SEARCHED), message]
            new = await with_echoes(old, sorted(history, key=lambda turn: turn.order), self._classifier)
            # Unchanged, it is followed too: the last try may have been cut short.
            if new == old or await self._database.withholdings.swap(old, new):
                return await self._database.apply_withholdings(old.owner, [new])
        return Affected()

    async def _look_again(self, old: Withholding) -> Affected:
        """A turn has arrived that the request may mean."""
        asked = await self._database.messages.load({place.message: old.owner for place in old.places if place.asks})
        for message, _ in asked.values():
            new = await self._withholding(message, await requests_in(message.text, self._classifier))
            if new and new != old and new.id == old.id and await self._database.withholdings.swap(old, new):
                return await self._database.apply_withholdings(old.owner, [old, new])
        return Affected()

    async def _withholding(self, message: StoredMessage, requests: Sequence[ForgetRequest]) -> Withholding | None:
        history = await self._database.messages.around(message, TURNS_SEARCHED)
        return await forgetting_of(message, requests, history, self._classifier)
