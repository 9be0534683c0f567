"""What to change in one message's episodes, given what is stored and what would be made of it now. No I/O."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from stillroom.model.fields import digest
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.remember.withholding.veil import passage_of

_KEPT = ("type", "importance", "metadata", "outdated_at")


@dataclass
class EpisodePlan:
    added: list[MemoryRecord] = field(default_factory=list)
    replaced: list[tuple[MemoryRecord, MemoryRecord]] = field(default_factory=list)
    gained: int = 0
    lost: int = 0


def plan_episodes(
    message: StoredMessage, old: Sequence[MemoryRecord], new: Sequence[MemoryRecord], deleted: Collection[str]
) -> EpisodePlan:
    """`deleted` holds the ids of the deleted episodes. Their text is unknown, so only what the others hold is safe."""
    plan, stored = EpisodePlan(), {episode.id: episode for episode in old}
    whole = {
        e.id: message.text[slice(*span)] for e in old if (e.text or e.veiled_at) and (span := passage_of(e, message))
    }
    wanted = {}
    for episode in new:
        holding = [
            stored[i] for i, text in whole.items() if episode.text in text or (not deleted and text in episode.text)
        ]
        if holding or not deleted:
            changes = {name: getattr(holding[0], name) for name in _KEPT} if holding else {}
            new_id = digest("episode", episode.id) if episode.id in deleted else episode.id
            wanted[new_id] = episode.model_copy(update=changes | {"id": new_id})
    for episode in wanted.values():
        if episode.id not in stored:
            plan.added.append(episode)
        elif whole.get(episode.id) != episode.text:
            plan.replaced.append((stored[episode.id], episode))
        elif stored[episode.id].follows != episode.follows:
            plan.replaced.append(
                (stored[episode.id], stored[episode.id].model_copy(update={"follows": episode.follows}))
            )
    # One that today's rules leave out is emptied and not deleted, so that other rules may make it again.
    plan.replaced += [(stored[i], _emptied(stored[i])) for i in whole if i not in wanted]
    texts = {episode.text for episode in wanted.values()}
    plan.gained, plan.lost = len(texts - set(whole.values())), len(set(whole.values()) - texts)
    return plan


def _emptied(episode: MemoryRecord) -> MemoryRecord:
    source = episode.sources[0].model_copy(update={"quote": ""})
    return episode.model_copy(update={"text": "", "sources": [source], "veiled_at": None})
