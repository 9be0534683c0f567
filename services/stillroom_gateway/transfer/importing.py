"""Loads any run of an export's lines. Every id is derived anew from the owner, and what is there already stays."""

import json
from collections.abc import Sequence
from datetime import datetime

from pydantic import ValidationError

from stillroom.bus.wire import Envelope, Job, faults_of, place
from stillroom.forgetting import forget_messages
from stillroom.grouping import grouped
from stillroom.model.api import Imported, Session
from stillroom.model.fields import now, to_json
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage, text_of
from stillroom.model.owner import Owner
from stillroom.model.withholdings import Withholding
from stillroom.remember.fold import assertion_of
from stillroom.remember.unspoken import is_spoken, unspoken_spans
from stillroom.stores.messages import private_to
from stillroom.stores.record import Forgotten
from stillroom_gateway.memories.explicit import explicit_record, settle_passages
from stillroom_gateway.parts import Parts
from stillroom_gateway.problems import Refusal
from stillroom_gateway.transfer.lines import (
    EXPORT_FORMAT,
    LINE,
    Line,
    MessageLine,
    SessionLine,
    WithholdingLine,
    WrittenLine,
)
from stillroom_gateway.waiting import being_erased, erased_since, summarise_again, until_ready

Placed = tuple[MessageLine, StoredMessage]


def _fault(line: Line) -> str | None:
    if line.format != EXPORT_FORMAT:
        return f"it has format {line.format}, and this release reads {EXPORT_FORMAT}"
    if isinstance(line, MessageLine | WrittenLine) and line.visibility == "private" and line.agent_id is None:
        return "it is private, but no agent_id says to whom"
    if isinstance(line, MessageLine):
        if line.message.id is None or line.message.created_at is None:
            return "its message has no id or no created_at"
        text = text_of(line.message.content)
        claims = (kept.claim for kept in line.claims)
        if not all(c.quote.strip() and c.quote in text and c.message_id == line.message.id for c in claims):
            return "a claim does not quote its message"
    return None


def read_lines(body: bytes) -> list[Line]:
    lines = []
    for number, text in enumerate(body.removeprefix(b"\xef\xbb\xbf").split(b"\n"), 1):
        if not text.strip():
            continue
        try:
            fields = json.loads(text)
            to_json(fields)
            lines.append(LINE.validate_python(fields))
            fault = _fault(lines[-1])
        except ValidationError as error:
            fault = faults_of([fault | {"loc": fault["loc"][1:] or ["record"]} for fault in error.errors()])
        except (ValueError, RecursionError):
            fault = "it is not JSON in UTF-8"
        if fault:
            remedy = "Nothing of this request was imported. Send the lines as `stillroom export` wrote them."
            raise Refusal(422, f"Line {number} of the request cannot be imported: {fault}.", remedy)
    return lines


def _placed(parts: Parts, owner: Owner, line: MessageLine) -> Placed:
    envelope = Envelope.model_validate(vars(line) | vars(owner))
    return line, place(line.message, envelope, parts.settings, line.message.created_at or now(), line.entry_id)


def _withholding(owner: Owner, line: WithholdingLine) -> Withholding:
    places = [
        vars(p) | {"message": owner.message_key(p.session_id, p.message_id), "session": owner.session_key(p.session_id)}
        for p in line.places
    ]
    return Withholding.model_validate(vars(line) | vars(owner) | {"places": places})


async def import_lines(parts: Parts, job: Job, lines: Sequence[Line]) -> Imported:
    record, owner, began = parts.record, job.owner, now()
    sessions = [Session.model_validate(vars(line)) for line in lines if isinstance(line, SessionLine)]
    placed = [_placed(parts, owner, line) for line in lines if isinstance(line, MessageLine)]
    written = [explicit_record(owner, line.seed, vars(line)) for line in lines if isinstance(line, WrittenLine)]
    withholdings = [_withholding(owner, line) for line in lines if isinstance(line, WithholdingLine)]
    if await erased_since(parts, owner, None, began):
        raise being_erased()
    if not (sessions or placed or written or withholdings):
        return Imported()

    await record.sessions.save(owner, sessions)
    total = Imported(sessions=len(sessions), memories=await record.memories.add(written))
    ids: list[str] = []
    if withholdings:
        await record.withholdings.add(withholdings)
        followed = await record.follow(owner, withholdings)
        await summarise_again(parts, job, followed)
        ids += followed.changed
    for memory in written:
        ids += await settle_passages(record.memories, owner, memory.id) if memory.passages else [memory.id]
    jobs = []
    for session_id, group in grouped(placed, lambda pair: pair[1].session_id).items():
        ids += await _import_session(parts, group, total)
        # One message of each scope brings its summary up to date, and one that was never extracted is extracted now.
        last = {private_to(message): message for _, message in group}.values()
        due = {*(m.id for m in last), *(m.id for line, m in group if m.memorable and not line.extracted)}
        jobs += [job.on(session_id, message_id) for message_id in due]
    receipts = [await parts.publisher.index(job, sorted(set(ids)))]
    await _undo_if_erased(parts, job, began, placed, written)
    if jobs:
        receipts.append(await parts.publisher.submit("extract", jobs))
    await until_ready(parts, owner, receipts)
    return total


async def _import_session(parts: Parts, placed: Sequence[Placed], total: Imported) -> list[str]:
    record, owner = parts.record, placed[0][1].owner
    for extracted, group in grouped(placed, lambda pair: pair[0].extracted or not pair[1].memorable).items():
        total.messages += len(await record.messages.add([message for _, message in group], extracted=extracted))
    stored = await record.messages.load({message.key: owner for _, message in placed})
    # An id that was here already with other words keeps them, and takes nothing from the export.
    ours = {
        m.key: (line, stored[m.key][0]) for line, m in placed if m.key in stored and stored[m.key][0].text == m.text
    }
    messages = [message for _, message in ours.values()]
    if not messages:
        return []
    await record.sessions.note([messages], {})
    episodes, deleted = [], []
    for episode in await record.episodes_in(messages):
        # An older export's episode may also hold reasoning or a secret, around the words that are kept today.
        holding = [k for k in ours[episode.messages[0]][0].episodes if episode.text in k.text]
        if kept := min(holding, key=lambda k: len(k.text), default=None):
            episodes.append(episode.model_copy(update=vars(kept) | {"text": episode.text}))
        else:
            deleted.append(episode)
    total.memories += await record.memories.add(episodes)
    await record.memories.add_stubs(deleted)
    await record.veiling.veil_new(messages)
    assertions = [
        assertion_of(kept.claim, message, kept.verdict).model_copy(update={"edits": kept.edits})
        for line, message in ours.values()
        for unspoken in [unspoken_spans(message.text, message.role)]
        for kept in line.claims
        if is_spoken(kept.claim.quote, message.text, unspoken)
    ]
    await record.facts.add(assertions)
    settled = await record.facts.settle({assertion.slot: owner for assertion in assertions}, everything=True)
    total.memories += settled.added
    return [*(episode.id for episode in episodes), *settled.changed_ids()]


async def _undo_if_erased(
    parts: Parts, job: Job, began: datetime, placed: Sequence[Placed], written: Sequence[MemoryRecord]
) -> None:
    record, owner = parts.record, job.owner
    keys = grouped((message for _, message in placed), lambda message: message.session_id)
    erased = [s for s in {None, *keys, *(m.session_id for m in written)} if await erased_since(parts, owner, s, began)]
    if None in erased:
        await record.withholdings.remove_all(owner)
    for session_id in erased:
        for memory in (memory for memory in written if memory.session_id == session_id):
            await record.memories.stub({memory.id: owner})
            await parts.publisher.index(job, await settle_passages(record.memories, owner, memory.id))
        of_session = [message.key for message in keys.get(session_id or "", ())]
        await forget_messages(
            record, parts.publisher, job, owner.session_key(session_id or ""), of_session, Forgotten()
        )
    if erased:
        raise being_erased()
