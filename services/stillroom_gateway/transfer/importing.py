"""Loads any run of an export's lines. Every id is derived anew from the owner.

What is there already stays, but for a written memory of which the line has a later text.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from stillroom.bus.indexer import Indexer
from stillroom.bus.wire import Envelope, Job, place
from stillroom.erasure.guard import EraseGuard, being_erased
from stillroom.erasure.purge import Purge
from stillroom.erasure.tombstones import Scope
from stillroom.errors import InvalidInput, NotAllowed
from stillroom.grouping import grouped
from stillroom.model.api import Erased, Imported, Session
from stillroom.model.fields import now
from stillroom.model.memories import DOCUMENT, MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.owner import Owner
from stillroom.model.withholdings import Withholding
from stillroom.remember.fold import assertion_of
from stillroom.remember.unspoken import is_spoken, unspoken_spans
from stillroom.remember.withholding.clauses import merged
from stillroom.settings import Settings
from stillroom.stores.database import Database
from stillroom.stores.passages import settle_passages
from stillroom.topic_limits import TopicLimits
from stillroom_gateway.memories.written import following, written_record
from stillroom_gateway.transfer.lines import FactLine, Line, MessageLine, SessionLine, WithholdingLine, WrittenLine

PlacedLine = tuple[MessageLine, StoredMessage]


class _Import(NamedTuple):
    sessions: list[Session]
    placed: list[PlacedLine]
    written: list[MemoryRecord]
    withholdings: list[Withholding]


@dataclass(frozen=True)
class Importer:
    database: Database
    guard: EraseGuard
    purge: Purge
    indexer: Indexer
    limits: TopicLimits
    settings: Settings

    def _placed(self, owner: Owner, line: MessageLine) -> PlacedLine:
        envelope = Envelope.model_validate(vars(line) | vars(owner))
        return line, place(line.message, envelope, self.settings, line.message.created_at or now(), line.entry_id)

    async def load(self, job: Job, lines: Sequence[Line]) -> Imported:
        """For a space, the job's user takes the lines that name none. No line may name another."""
        owner, total = job.owner, Imported()
        by_user = grouped(lines, lambda line: line.user_id or owner.user_id)
        if not owner.space and any(line.user_id for line in lines):
            raise InvalidInput("This is the export of a space. Nothing was imported.", "Import it into a space.")
        if owner.user_id and by_user.keys() - {owner.user_id}:
            raise NotAllowed("Some lines are another member's.", "Use a key that is not bound, and name no user_id.")
        if any(not isinstance(line, WrittenLine | FactLine) for line in by_user.get("", ())):
            raise InvalidInput(
                "This is the export of a user. Nothing was imported.", "Say whose it is: user_id, or --user."
            )
        for line in (line for line in lines if isinstance(line, WrittenLine) and line.type != DOCUMENT):
            await self.limits.refuse(owner.tenant, line.text)
        for user_id, own in by_user.items():
            await self._load(replace(job, owner=replace(owner, user_id=user_id)), own, total)
        return total

    async def _load(self, job: Job, lines: Sequence[Line], total: Imported) -> None:
        owner, began = job.owner, now()
        placed = [self._placed(owner, line) for line in lines if isinstance(line, MessageLine)]
        marked = await self.limits.marked([message for _, message in placed])
        batch = _Import(
            [Session.model_validate(vars(line)) for line in lines if isinstance(line, SessionLine)],
            [(line, message) for (line, _), message in zip(placed, marked, strict=True)],
            [written_record(owner, line.seed, vars(line)) for line in lines if isinstance(line, WrittenLine)],
            [_withholding(owner, line) for line in lines if isinstance(line, WithholdingLine)],
        )
        sessions = {
            None,
            *(line.session_id for line in lines if isinstance(line, SessionLine | MessageLine | WrittenLine)),
        }
        async with self.guard.since(
            sessions, lambda session_id: (Scope.of(owner, session_id), began), partial(self._undo, job, batch)
        ) as write:
            receipts = await self._store(job, batch, total) if any(batch) and not write.erased else []
        if write.erased:
            raise being_erased()
        await self.indexer.until_ready(owner, receipts)

    async def _store(self, job: Job, batch: _Import, total: Imported) -> list[str]:
        """Returns the receipts to wait for."""
        database, owner, (sessions, placed, written, withholdings) = self.database, job.owner, batch
        await database.sessions.save(owner, sessions)
        total.sessions += len(sessions)
        ids, updated = list[str](), await self._update(owner, written)
        total.memories += await database.memories.add(written) + len(updated)
        if withholdings:
            await database.withholdings.add(withholdings)
            affected = await database.apply_withholdings(owner, withholdings)
            await self.indexer.summarise(job, affected.sessions)
            ids += affected.changed
        for memory in written:
            is_split = memory.passages or memory.id in updated
            ids += await settle_passages(database.memories, owner, memory.id) if is_split else [memory.id]
        jobs = []
        for session_id, group in grouped(placed, lambda pair: pair[1].session_id).items():
            ids += await self._import_session(group, total)
            # One message of each scope brings its summary up to date. One that was never extracted is extracted now.
            last = {message.private_to: message for _, message in group}.values()
            due = {*(m.id for m in last), *(m.id for line, m in group if m.memorable and not line.extracted)}
            jobs += [job.on(session_id, message_id) for message_id in due]
        receipts = [await self.indexer.producer.index(job, sorted(set(ids)))]
        return [*receipts, await self.indexer.producer.submit("extract", jobs)] if jobs else receipts

    async def _update(self, owner: Owner, written: Sequence[MemoryRecord]) -> set[str]:
        """Returns the ids of the memories that took a later text. One that they had before is no later."""
        memories = self.database.memories
        stored, updated = await memories.load({memory.id: owner for memory in written}), set()
        for new in written:
            if (old := stored.get(new.id)) and old.user_id == new.user_id and old.valid_from < new.valid_from:
                is_new = new.text not in (old.text, *(revision.text for revision in old.earlier))
                if is_new and await memories.swap(old, following(old, new, new.valid_from)):
                    updated.add(new.id)
        return updated

    async def _import_session(self, placed: Sequence[PlacedLine], total: Imported) -> list[str]:
        database, owner = self.database, placed[0][1].owner
        for extracted, group in grouped(placed, lambda pair: pair[0].extracted or not pair[1].memorable).items():
            total.messages += len(await database.messages.add([message for _, message in group], extracted=extracted))
        stored = await database.messages.load({message.key: owner for _, message in placed})
        # An id that was here already with other words keeps them, and takes nothing from the export.
        ours = {
            m.key: (line, stored[m.key][0]) for line, m in placed if m.key in stored and stored[m.key][0].text == m.text
        }
        messages = [message for _, message in ours.values()]
        if not messages:
            return []
        await database.sessions.note([messages], {})
        episodes, deleted = [], []
        for episode in await database.episodes_in(messages):
            # An older export's episode may also hold reasoning or a secret, around the words that are kept today.
            holding = [k for k in ours[episode.messages[0]][0].episodes if episode.text in k.text]
            if kept := min(holding, key=lambda k: len(k.text), default=None):
                episodes.append(episode.model_copy(update=vars(kept) | {"text": episode.text}))
            else:
                deleted.append(episode)
        total.memories += await database.memories.add(episodes)
        await database.memories.add_stubs(deleted)
        await database.veiling.veil_new(messages)
        assertions = [
            assertion_of(kept.claim, message, kept.verdict).model_copy(update={"edits": kept.edits})
            for line, message in ours.values()
            for unspoken in [merged(message.text, [*unspoken_spans(message.text, message.role), *message.off_limits])]
            for kept in line.claims
            if is_spoken(kept.claim.quote, message.text, unspoken)
        ]
        await database.facts.add(assertions)
        settled = await database.facts.settle({assertion.slot: owner for assertion in assertions}, everything=True)
        total.memories += settled.added
        return [*(episode.id for episode in episodes), *settled.affected().changed]

    async def _undo(self, job: Job, batch: _Import, erased: Sequence[str | None]) -> None:
        """`erased` names the sessions that an erase has overtaken, and holds None if it was of the whole user."""
        if None in erased:
            await self.database.withholdings.remove_all(job.owner)
        for memory in (memory for memory in batch.written if memory.session_id in erased):
            await self.purge.written(job, memory.id)
        for session_id in erased:
            keys = [message.key for _, message in batch.placed if message.session_id == session_id]
            await self.purge.messages(job, job.owner.session_key(session_id or ""), keys, Erased())


def _withholding(owner: Owner, line: WithholdingLine) -> Withholding:
    places = [
        vars(p) | {"message": owner.message_key(p.session_id, p.message_id), "session": owner.session_key(p.session_id)}
        for p in line.places
    ]
    return Withholding.model_validate(vars(line) | vars(owner) | {"places": places})
