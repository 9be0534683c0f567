"""The forgettings that were inferred from a user's chats, for their owner to see and undo."""

from collections.abc import Sequence
from dataclasses import dataclass

from stillroom.bus.indexer import Indexer
from stillroom.bus.wire import Job
from stillroom.errors import Missing
from stillroom.grouping import grouped
from stillroom.model.memories import Source
from stillroom.model.messages import sortable_time
from stillroom.model.owner import Owner
from stillroom.model.withholdings import Forgetting, Withholding
from stillroom.remember.withholding.clauses import merged
from stillroom.stores.database import Database


def cursor_of(withholding: Withholding) -> str:
    return f"{sortable_time(withholding.at)}/{withholding.id}"


@dataclass(frozen=True)
class Forgettings:
    database: Database
    indexer: Indexer

    async def newest_first(self, owner: Owner, after: str | None) -> list[Withholding]:
        by_member = await self.database.withholdings.of([owner])
        held = (one for member, own in by_member.items() if owner in (member, member.whole) for one in own)
        found = sorted((one for one in held if one.reason == "forgotten"), key=cursor_of)
        return [one for one in reversed(found) if after is None or cursor_of(one) < after]

    async def described(self, owner: Owner, withholdings: Sequence[Withholding]) -> list[Forgetting]:
        """The words are read from the messages, since a withholding holds none."""
        loaded = await self.database.messages.load(
            {place.message: owner for one in withholdings for place in one.places}
        )
        messages = {(message.key, message.order): message for message, _ in loaded.values()}

        def quotes(one: Withholding, *, asks: bool) -> list[Source]:
            places = grouped((p for p in one.places if p.asks == asks), lambda place: (place.message, place.order))
            return [
                Source(session_id=message.session_id, message_id=message.id, quote=message.text[start:end])
                for key, own in places.items()
                if (message := messages.get(key)) and message.role == "user"
                for start, end in merged(message.text, ((place.start, place.end) for place in own))
            ]

        return [
            Forgetting(
                id=one.id,
                user_id=one.space and one.user_id,
                created_at=one.at,
                request=quotes(one, asks=True),
                withheld=quotes(one, asks=False),
                everything=one.everything,
                undone=one.undone,
            )
            for one in withholdings
        ]

    async def undo(self, job: Job, forgetting_id: str) -> Forgetting:
        """It stays, marked as undone, so that reading the request again does not forget again."""
        await self.indexer.producer.ping()
        while True:
            old = await self.database.withholdings.get(job.owner, forgetting_id)
            if old is None or old.reason != "forgotten" or job.owner.user_id not in ("", old.user_id):
                raise Missing("This user has no such forgetting.", "Check user_id, and take the id from the list.")
            if await self.database.withholdings.swap(old, undone := old.model_copy(update={"undone": True})):
                break
        await self.indexer.update(
            job, await self.database.apply_withholdings(old.owner, [undone], everything=old.undone)
        )
        return (await self.described(job.owner, [undone]))[0]
