from collections.abc import AsyncIterator, Iterable, Sequence

from pydantic import BaseModel

from stillroom.grouping import grouped
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import Message, StoredMessage
from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.model.withholdings import Withholding
from stillroom.stores.database import Database
from stillroom.stores.memories import cursor_of
from stillroom_gateway.transfer.lines import (
    FactLine,
    KeptClaim,
    KeptEpisode,
    MessageLine,
    SessionLine,
    WithholdingLine,
    WrittenLine,
)

_PAGE = 200


def _encoded(lines: Iterable[BaseModel]) -> bytes:
    # Some readers also end a line at these three characters, which JSON allows raw inside a string.
    text = "".join(f"{line.model_dump_json()}\n" for line in lines)
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").encode()


def _whose(owner: Owner) -> dict[str, str | None]:
    return {"user_id": owner.user_id if owner.is_member else None}


async def export(database: Database, owner: Owner) -> AsyncIterator[bytes]:
    """Of a user, a space, or one member's part of a space."""
    for member in await database.users.members(owner):
        sessions = sorted(await database.sessions.all(member), key=lambda one: (one.created_at, one.session_id))
        yield _encoded(SessionLine.model_validate(vars(session)) for session in sessions)
        # Those that follow from the state of a fact are made again with the facts.
        withholdings = (one for one in await database.withholdings.all(member) if not one.slot)
        yield _encoded([await _withholding_line(database, one) for one in withholdings])
        for session in sessions:
            async for page in database.messages.in_session(member, session.session_id):
                yield _encoded(await _message_lines(database, member, page))
    after = None
    while facts := await database.memories.page(View.listing(owner, kind="fact"), after, _PAGE):
        yield _encoded(map(_fact_line, facts))
        after = cursor_of(facts[-1])


async def _withholding_line(database: Database, withholding: Withholding) -> WithholdingLine:
    loaded = await database.messages.load({place.message: withholding.owner for place in withholding.places})
    places = [
        vars(place) | {"session_id": message.session_id, "message_id": message.id}
        for place in withholding.places
        if place.message in loaded and (message := loaded[place.message][0])
    ]
    return WithholdingLine.model_validate(vars(withholding) | _whose(withholding.owner) | {"places": places})


def _kept(episode: MemoryRecord, message: StoredMessage) -> KeptEpisode:
    """With its whole passage, which an import veils again."""
    text = message.text[slice(*episode.veiled_at)] if episode.veiled_at else episode.text
    return KeptEpisode.model_validate(vars(episode) | {"text": text})


def _fact_line(fact: MemoryRecord) -> BaseModel:
    return (WrittenLine if fact.origin == "explicit" else FactLine).model_validate(vars(fact) | _whose(fact.owner))


async def _message_lines(
    database: Database, owner: Owner, page: Sequence[tuple[StoredMessage, bool]]
) -> list[MessageLine]:
    keys = {message.key: owner for message, _ in page}
    cited = sorted((e for e in await database.memories.episodes_of(keys) if e.text or e.veiled_at), key=cursor_of)
    episodes = grouped(cited, lambda episode: episode.messages[0])
    assertions = sorted(await database.facts.of_messages(keys), key=lambda a: a.claim.text)
    claims = grouped(assertions, lambda assertion: assertion.message_key)
    return [
        MessageLine(
            session_id=message.session_id,
            user_id=_whose(owner)["user_id"],
            **message.placement,
            entry_id=message.entry_id,
            message=Message.model_validate(
                message.extra | {name: getattr(message, name) for name in Message.model_fields}
            ),
            extracted=extracted or not message.memorable,
            episodes=[_kept(episode, message) for episode in episodes.get(message.key, ())],
            claims=[KeptClaim.model_validate(vars(assertion)) for assertion in claims.get(message.key, ())],
        )
        for message, extracted in page
    ]
