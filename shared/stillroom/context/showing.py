"""Turns a choice into the memories of a reply, and into the ranking that feedback learns from."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np

from stillroom.context.choosing import Selection
from stillroom.context.excerpts import cues_of, excerpt
from stillroom.context.held import held_rows
from stillroom.context.request import UserRequest
from stillroom.context.threads import LONG, Line, Thread
from stillroom.model.api import LeftOut
from stillroom.model.memories import Memory
from stillroom.recall.corpus import Corpus
from stillroom.recall.features import FEATURES
from stillroom.recall.packing import Packed
from stillroom.recall.ranking import Ranking, contributions
from stillroom.recall.weights import Weights

_SHORTEST, _LONGEST = 170, 1000
"""Characters of a long passage that are shown: few for an unlikely one, and all for a sure one."""
_SURE = 0.4
_MOST_RECENT_MISSES = 3


@dataclass(frozen=True)
class Showing:
    corpus: Corpus
    request: UserRequest | None
    choice: Selection
    weights: Weights
    as_of: datetime | None = None
    explain: bool = False

    def threads(self) -> tuple[list[list[Memory]], list[list[Memory]]]:
        """The standing ones and the relevant ones. A row is one memory, however many threads hold it."""
        standing, relevant = self.choice.standing, self.choice.relevant
        firsts: dict[int, tuple[Line, Thread]] = {}
        revised: dict[int, list[int]] = defaultdict(list)
        for thread in (*relevant, *standing):
            firsts.setdefault(thread.lines[0].row, (thread.lines[0], thread))
        for thread in (*relevant, *standing):
            for line in thread.lines:
                firsts.setdefault(line.row, (line, thread))
            for later, earlier in thread.links:
                revised[later].append(earlier)
        shown = {row: self._memory(line, thread, revised[row]) for row, (line, thread) in firsts.items()}
        _fold_facts_into_episodes(shown, {line.row for thread in standing for line in thread.lines})
        of_threads = [[shown[line.row] for line in thread.lines] for thread in (*standing, *relevant)]
        return of_threads[: len(standing)], of_threads[len(standing) :]

    def ranking(self) -> Ranking:
        """Each candidate goes by the id under which it is shown, which is the one that feedback will name."""
        if (seen := self.choice.seen) is None:
            return Ranking([], [], np.zeros((0, len(FEATURES)), np.float32), 0.0, self.weights)
        by_turn, shown = seen.match.turns.leader.copy(), [line.row for t in self.choice.relevant for line in t.lines]
        by_turn[seen.match.turns.of_row[shown]] = shown
        ids = [self.corpus.public_ids[row] for row in by_turn[seen.line.turn[seen.candidates.places]].tolist()]
        return Ranking([], ids, seen.candidates.ranker_features, float(seen.candidates.evidence.max()), self.weights)

    def left_out(self, packed: Packed) -> list[LeftOut]:
        """The near misses."""
        present = {memory.id for memory in packed.memories}
        unpacked = [thread.lines[0].row for thread in (*self.choice.standing, *self.choice.relevant)]
        held = held_rows(self.corpus, self.request).nonzero()[0][-_MOST_RECENT_MISSES:].tolist() if self.request else []
        at_hand = {(turn.session_id, turn.id) for turn in packed.recent}
        missed: dict[str, LeftOut] = {}
        for row, reason in [
            *((r, "budget") for r in unpacked),
            *((r, "recent") for r in held),
            *self.choice.passed_over,
        ]:
            record, memory_id = self.corpus.rows[row].record, self.corpus.public_ids[row]
            if any((source.session_id, source.message_id) in at_hand for source in record.sources):
                reason = "recent"
            if memory_id not in present:
                missed.setdefault(
                    memory_id, LeftOut.model_validate({"id": memory_id, "text": record.text, "reason": reason})
                )
        return list(missed.values())

    @cached_property
    def _cues(self) -> list[str]:
        return cues_of(self.request.query.text) if self.request else []

    def _memory(self, line: Line, thread: Thread, revised: list[int]) -> Memory:
        record, chance, leads = self.corpus.rows[line.row].record, thread.chance, line is thread.lines[0]
        ids = list(dict.fromkeys(self.corpus.public_ids[row] for row in revised))
        extra: dict[str, object] = {"score": chance, "may_revise": ids}
        if record.kind == "episode" and len(record.text) > LONG:
            extra |= self._shortened(line, (chance or 0) * leads)
        if self.explain:
            extra |= {"why": line.why, "explanation": self._explanation(line, chance) if leads else None}
        return record.public(self.as_of, **extra)

    def _shortened(self, line: Line, chance: float) -> dict[str, object]:
        record, focus = self.corpus.rows[line.row].record, self.corpus.rows[line.focus].record
        # What the assistant said is asked for again whole: a fix, a recipe, a list of steps.
        asked_again = self.request.needs["answer"] if self.request and record.role == "assistant" else 0
        sure = chance * (1 + 5 * asked_again) / _SURE
        characters = int(_SHORTEST + (_LONGEST - _SHORTEST) * min(sure, 1))
        anchor = focus.sources[0].quote if focus.kind == "fact" and focus.sources else ""
        start, end = excerpt(
            record.text, characters, self._cues, anchor, a_reply=record.role == "assistant" and not record.speaker
        )
        part = record.text[start:end]
        if part == record.text:
            return {}
        sources = [s.model_copy(update={"quote": part}) if part in s.quote else s for s in record.sources]
        return {"text": "… " * (start > 0) + part + " …" * (end < len(record.text)), "sources": sources}

    def _explanation(self, line: Line, chance: float | None) -> dict[str, float] | None:
        """The ranker's features, and as `selector` the rest of the score's logit."""
        if chance is None or (seen := self.choice.seen) is None:
            return None
        at = (seen.line.turn[seen.candidates.places] == seen.match.turns.of_row[line.row]).nonzero()[0]
        parts = contributions(seen.candidates.ranker_features[at[0]], self.weights) if len(at) else {}
        odds = min(max(chance, 1e-6), 1 - 1e-6)
        return parts | {"selector": round(math.log(odds / (1 - odds)) - sum(parts.values()), 4)}


def _fold_facts_into_episodes(shown: dict[int, Memory], standing: Collection[int]) -> None:
    """Where a turn is shown with the very words of one of its facts, it stands for that fact too."""
    episodes = {(m.session_id, m.sources[0].message_id): m for m in shown.values() if m.kind == "episode"}
    renamed = {}
    for row, fact in shown.items():
        if fact.kind == "fact" and fact.origin == "extracted" and len(fact.sources) == 1 and row not in standing:
            episode = episodes.get((fact.sources[0].session_id, fact.sources[0].message_id))
            if episode and fact.verbatim and not episode.outdated and fact.text in episode.text:
                episode.may_revise = list(dict.fromkeys([*episode.may_revise, *fact.may_revise]))
                shown[row], renamed[fact.id] = episode, episode.id
    for memory in shown.values() if renamed else ():
        memory.may_revise = list(dict.fromkeys(renamed.get(one, one) for one in memory.may_revise))


def together(showings: Sequence[Showing]) -> tuple[list[list[Memory]], list[list[Memory]]]:
    """The standing and the relevant threads of the user's own memory, and among the latter those of spaces."""
    standing, relevant = showings[0].threads()
    for other in showings[1:]:
        own = {memory.text for thread in (*standing, *relevant) for memory in thread}
        # A memory that its user has shared is there twice.
        more = [thread for thread in other.threads()[1] if len(thread) > 1 or not _is_copy(thread[0], own)]
        relevant = list(heapq.merge(relevant, more, key=lambda thread: -(thread[0].score or 0)))
    return standing, relevant


def _is_copy(memory: Memory, texts: Collection[str]) -> bool:
    return memory.origin == "explicit" and memory.text in texts
