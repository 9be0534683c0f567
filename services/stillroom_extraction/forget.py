"""Carries out the requests to forget that users make in their chats. It needs no LLM, and does not wait for one."""

from collections.abc import Collection, Sequence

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
from stillroom.remember.withholding.requests import Request, requests_in
from stillroom.stores.record import Record
from stillroom.stores.veiling import Followed

_REPLY_TURNS = 4
"""A reply comes within this many messages of the turn that it answers, or it is not looked for."""


class Forgetting:
    def __init__(self, record: Record, classifier: Classifier) -> None:
        self._record, self._classifier = record, classifier

    async def read(self, messages: Sequence[StoredMessage], repeats: Collection[str]) -> dict[str, Followed]:
        """What each message led to, by its key. `repeats` names those whose last try may have been cut short."""
        turns = sorted((m for m in messages if m.role == "user" and m.memorable), key=lambda message: message.order)
        replies = [message for message in messages if message.role == "assistant" and message.memorable]
        stored = await self._record.withholdings.of({turn.owner for turn in (*turns, *replies)})
        known = {(owner, one.id): one for owner, ones in stored.items() for one in ones if one.reason == "forgotten"}
        led_to: dict[str, Followed] = {}
        for turn in turns:
            if old := known.get((turn.owner, forgetting_id(turn))):
                led_to[turn.key] = await self._record.follow(turn.owner, [old], everything=turn.key in repeats)
            elif requests := await requests_in(turn.text, self._classifier):
                led_to[turn.key] = await self._forget(turn, requests)
        for (owner, _), old in known.items():
            if late := next((turn for turn in turns if turn.owner == owner and may_mean(old, turn)), None):
                led_to.setdefault(late.key, Followed()).add(await self._look_again(old))
            for reply in (reply for reply in replies if reply.owner == owner and may_echo(old, reply)):
                if reply.order < old.until or await self._comes_next(old, reply):
                    led_to.setdefault(reply.key, Followed()).add(await self._find_echoes(old))
                    break
        return led_to

    async def read_again(
        self, messages: Sequence[StoredMessage], reports: Sequence[Report], followed: Followed, *, dry: bool
    ) -> int:
        """For one owner's stored messages. Returns how many requests are new. The known ones keep their meaning."""
        owner, found = messages[0].owner, set()
        known = {one.id: one for one in await self._record.withholdings.all(owner)}
        for turn in (message for message in messages if message.role == "user"):
            if old := known.get(forgetting_id(turn)):
                if not dry:  # the last try may have been cut short
                    followed.add(await self._record.follow(owner, [old]))
            elif (asked := await requests_in(turn.text, self._classifier)) and (
                new := await self._withholding(turn, asked)
            ):
                found.add(turn.key)
                if not dry:
                    await self._add(new, turn)
                    followed.add(await self._record.follow(owner, [new]))
        for turn, reported in reports:
            if forgetting_id(turn) not in known:
                found.add(turn.key)
                if not dry:
                    followed.add(await self.take_report(turn, reported))
        return len(found)

    async def take_report(self, message: StoredMessage, asked: Sequence[AskedToForget]) -> Followed:
        """An LLM may know a request, or what it means, where the heads did not."""
        old = await self._record.withholdings.get(message.owner, forgetting_id(message))
        if old and not is_unresolved(old):
            return Followed()
        history = await self._record.messages.around(message, TURNS_SEARCHED)
        new = await forgetting_as_reported(message, asked, history, self._classifier)
        if old:
            await self._record.withholdings.swap(old, new)
        else:
            await self._add(new, message)
        return await self._record.follow(message.owner, [old, new] if old else [new])

    async def _add(self, new: Withholding, request: StoredMessage) -> None:
        await self._record.withholdings.add([new])
        if await self._record.messages.erased([request]):
            await self._record.withholdings.remove(new)

    async def _forget(self, message: StoredMessage, requests: Sequence[Request]) -> Followed:
        if (new := await self._withholding(message, requests)) is None:
            return Followed()
        await self._add(new, message)
        followed = await self._record.follow(message.owner, [new])
        if new.waits_for:  # the turn may have come while this one was being read
            followed.add(await self._look_again(new))
        elif await self._record.messages.page(new.owner, message.session_id, new.until, 1):  # and so may the reply
            followed.add(await self._find_echoes(new))
        return followed

    async def _comes_next(self, old: Withholding, reply: StoredMessage) -> bool:
        following = await self._record.messages.page(old.owner, reply.session_id, old.until, _REPLY_TURNS)
        return any(turn.key == reply.key for _, turn in following)

    async def _find_echoes(self, known: Withholding) -> Followed:
        """An assistant's turn has arrived that may give away what was forgotten."""
        while (old := await self._record.withholdings.get(known.owner, known.id)) and not old.undone:
            last = await self._record.messages.load({p.message: old.owner for p in old.places if p.order == old.until})
            history: list[StoredMessage] = []
            for message, _ in last.values():
                history = [*await self._record.messages.around(message, TURNS_SEARCHED), message]
            new = await with_echoes(old, sorted(history, key=lambda turn: turn.order), self._classifier)
            # Unchanged, it is followed too: the last try may have been cut short.
            if new == old or await self._record.withholdings.swap(old, new):
                return await self._record.follow(old.owner, [new])
        return Followed()

    async def _look_again(self, old: Withholding) -> Followed:
        """A turn has arrived that the request may mean."""
        asked = await self._record.messages.load({place.message: old.owner for place in old.places if place.asks})
        for message, _ in asked.values():
            new = await self._withholding(message, await requests_in(message.text, self._classifier))
            if new and new != old and new.id == old.id and await self._record.withholdings.swap(old, new):
                return await self._record.follow(old.owner, [old, new])
        return Followed()

    async def _withholding(self, message: StoredMessage, requests: Sequence[Request]) -> Withholding | None:
        history = await self._record.messages.around(message, TURNS_SEARCHED)
        return await forgetting_of(message, requests, history, self._classifier)
