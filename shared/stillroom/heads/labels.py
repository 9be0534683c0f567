"""What the heads say of a text. Labels are stored in the index, so a change of their order calls for a reindex."""

from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from stillroom.model.memories import FactType, Topic

Chances = NDArray[np.float32]
"""Probabilities, each from 0 to 1."""

FACT_TYPES: tuple[FactType, ...] = get_args(FactType)
TOPICS: tuple[Topic, ...] = get_args(Topic)
KINDS = (*FACT_TYPES, "task", "idle", "oneoff", "figure", "prompt", "handover", "forget", "private")
"""A sentence is of one kind: a type of fact, or one of the things that are none. The sentences' README defines each."""
FLAGS = ("constraint", "vital", "change", "done", "substance")
"""Each holds or not by itself. `substance` tells an assistant's content from its pleasantries."""
LABELS = (*KINDS, *TOPICS, *FLAGS, "foreign")
"""`foreign` is 1 for a text in a language that the embedder does not know, whose other labels are then 0."""
PLACE = {name: place for place, name in enumerate(LABELS)}
FACT_PLACES = slice(0, len(FACT_TYPES))
TOPIC_PLACES = slice(len(KINDS), len(KINDS) + len(TOPICS))

Intent = Literal[
    "advice", "general", "lookup", "answer", "resume", "profile", "open", "gather", "followup", "smalltalk"
]
INTENTS: tuple[Intent, ...] = get_args(Intent)

_LEAST_TOPIC = 0.3
_MOST_TOPICS = 3


@dataclass(frozen=True, slots=True)
class Labels:
    """What one statement tells. `labels["change"]` is the chance that it changes something said before."""

    chances: Chances

    def __getitem__(self, name: str) -> float:
        return float(self.chances[PLACE[name]])

    @property
    def worth(self) -> float:
        """The chance that it tells something worth keeping about the speaker, their people or their work."""
        return float(self.chances[FACT_PLACES].sum())

    @property
    def type(self) -> FactType:
        return FACT_TYPES[int(self.chances[FACT_PLACES].argmax())]

    @property
    def topics(self) -> list[Topic]:
        """The likeliest first."""
        chances = self.chances[TOPIC_PLACES]
        return [TOPICS[at] for at in np.argsort(-chances)[:_MOST_TOPICS].tolist() if chances[at] >= _LEAST_TOPIC]


@dataclass(frozen=True, slots=True)
class Needs:
    """What one request is after."""

    intents: Chances
    """By INTENTS."""
    topics: Chances
    """By TOPICS: the chance that what the user has said on each bears on the answer."""
    foreign: bool = False
    """It is in a language that the embedder does not know."""

    @classmethod
    def of(cls, intent: Intent, *, foreign: bool = False) -> Self:
        """On no topic in particular. A request that the heads cannot read is taken to ask for advice."""
        intents = np.array([other == intent for other in INTENTS], np.float32)
        return cls(intents, np.zeros(len(TOPICS), np.float32), foreign)

    def __getitem__(self, intent: Intent) -> float:
        return float(self.intents[INTENTS.index(intent)])

    @property
    def intent(self) -> Intent:
        return INTENTS[int(self.intents.argmax())]
