"""The clauses of a user's earlier turns, as the heads read them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stillroom.heads.labels import TOPICS, Labels
from stillroom.heads.network import Matrix
from stillroom.model.messages import StoredMessage
from stillroom.remember.withholding.clauses import Span, clauses, keys_of, people_in, sentences
from stillroom.remember.withholding.gists import Clause
from stillroom.remember.withholding.requests import SENSITIVE, ClauseClassifier

_CLAUSES_A_TURN = 60
TURNS_JUST_TOLD = 2
_RECENT_CLAUSES, _MATCHING_CLAUSES = 400, 200
"""How many of the newest clauses are read, and how many older ones that share a word with the request."""
CLOSE = 0.35
ON_TOPIC = 0.3
ALLERGY = re.compile(r"allerg|anaphyla|intoleran|\breact(?:ion|s|ed)? (?:\w+ )?to\b|\bcan(?:no|['’])?t take\b", re.I)
LEANS_BACK = re.compile(r"\W*(?:(?:and|but|so) )?(?:it|its|that|thats|which|he|she|hes|shes|they|because)\b", re.I)
_QUESTION = re.compile(r"\W*(?:\w+ )?(?:what|whats|how|why|which|should|can|could|does|do|is|any)\b(?<!\bit is)", re.I)


@dataclass(frozen=True)
class SaidClause:
    """One clause of a user's turn, as the heads read it."""

    message: StoredMessage
    sentence: Span
    clause: Clause
    labels: Labels
    vector: Matrix
    delicacy: float
    value: Sequence[Span] = ()
    """If there are any, only these stretches are meant."""

    @property
    def place(self) -> tuple[str, Span]:
        return self.message.order, self.clause.span

    @property
    def is_vital(self) -> bool:
        """Such as an allergy or a medicine, which must not go by association."""
        return self.labels["vital"] >= 0.5

    @property
    def names_an_allergy(self) -> bool:
        """The heads cannot tell a drug that harms someone from one that they take, so the words decide."""
        return self.labels["health"] >= ON_TOPIC and bool(ALLERGY.search(self.clause.text))

    @property
    def is_like_an_allergy(self) -> bool:
        return self.names_an_allergy or (self.is_vital and self.labels["diet"] >= 0.5)

    def may_go_with(self, other: "SaidClause") -> bool:
        """An allergy is not forgotten along with something else."""
        return not self.names_an_allergy or other.names_an_allergy

    @property
    def is_delicate(self) -> bool:
        """An allergy is not, since it costs the most to lose."""
        return self.delicacy >= 0.5 and not self.is_like_an_allergy

    @property
    def is_question(self) -> bool:
        tells = self.labels.worth >= 0.5 and self.clause.of_speaker
        return not tells and bool(self.clause.text.endswith("?") or _QUESTION.match(self.clause.text))


async def read_clauses(turns: Sequence[StoredMessage], reader: ClauseClassifier, wanted: set[int]) -> list[SaidClause]:
    """The newest clauses, and older ones that hold a wanted word. Oldest first."""
    found: list[tuple[StoredMessage, Span, Clause]] = []
    for turn in reversed(turns):
        if len(found) >= _RECENT_CLAUSES + _MATCHING_CLAUSES:
            break
        recent = len(found) < _RECENT_CLAUSES
        if recent or wanted & keys_of(turn.text):
            spans = [(sentence, span) for sentence in sentences(turn.text) for span in clauses(turn.text, sentence)]
            every = [(turn, sentence, Clause.at(turn.text, span)) for sentence, span in reversed(spans)]
            matching = [one for one in every if one[2].keys & wanted][:_CLAUSES_A_TURN]
            ends = [*every[: _CLAUSES_A_TURN // 2], *every[-_CLAUSES_A_TURN // 2 :]] if recent else []
            found += {one[2].span: one for one in (*matching, *ends) if one[2].keys}.values()
    if not found:
        return []
    labels, vectors = await reader.read(texts := [clause.text for _, _, clause in found])
    read = zip(found, labels, vectors, reader.heads.delicacy(texts, vectors).tolist(), strict=True)
    said = [SaidClause(*one, label, vector, delicacy) for one, label, vector, delicacy in read]
    return sorted(said, key=lambda one: one.place)


def shared_topic(one: Labels, other: Labels, topics: Sequence[str] = TOPICS) -> float:
    return max(min(one[topic], other[topic]) for topic in topics)


def with_its_tail(one: SaidClause, said: Sequence[SaidClause]) -> Iterator[SaidClause]:
    """A clause with those after it that say nothing by themselves: "…, 14 Dovecote Walk", "…, it's type 2"."""
    yield one
    for later in said:
        if later.message is one.message and later.sentence == one.sentence and later.place > one.place:
            text = later.clause.text
            most = 6 if any(one.labels[topic] >= 0.5 for topic in SENSITIVE) and not people_in(text) else 4
            short = len(text.split()) <= most and not later.clause.of_speaker and not text.startswith("and ")
            if later.is_question or not later.may_go_with(one) or not (short or LEANS_BACK.match(text)):
                return
            yield later
