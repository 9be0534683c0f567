"""Sorts what is known at present by topic. Like a context, it never gives a statement without its later words."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from stillroom.context.revisions import MAY_REVISE, Statements
from stillroom.context.scoring import Models
from stillroom.grouping import grouped
from stillroom.heads.labels import TOPICS, Labels
from stillroom.model.memories import DOCUMENT, MemoryRecord
from stillroom.model.profile import ProfileField, ProfileLine, ProfileName, ProfileStatement, ProfileTopic
from stillroom.model.view import View
from stillroom.recall.corpus import Corpus, Link, Mask, Trait
from stillroom.recall.packing import Counter
from stillroom.recall.quoting import entry, plain_name, shortened
from stillroom.remember.echo import SECTION_NOTES, closing, opening

OTHER = "other"

_LINES_A_TOPIC, _MOST_NAMES, _LONGEST = 12, 30, 400
_LIKELY = 2 * MAY_REVISE
_STEPS = 3
_PROJECT = re.compile(
    r"\b(?i:build(?:s|ing)?|work(?:s|ing)? on|launch(?:es|ed|ing)?|maintain(?:s|ing)?|develop(?:s|ing)?"
    r"|(?:project|app|repo|product|startup|library|service)(?: is)?(?: called| named)?) "
    r"(?!I\b)([A-Z][\w.-]{1,40}(?: [A-Z][\w.-]{1,40}){0,2})"
)


class Known(NamedTuple):
    row: int
    record: MemoryRecord
    topic: str
    later: list[MemoryRecord]


def known_in(corpus: Corpus, view: View, models: Models) -> list[Known]:
    """The facts that hold, the most telling first. In a space, only those that are about none of its members."""
    traits = corpus.traits
    facts = corpus.visible(view) & (traits[Trait.FACT] > 0) & (traits[Trait.ASSISTANT] + traits[Trait.PERSONAL] == 0)
    rows = [row for row in facts.nonzero()[0].tolist() if _is_a_statement(corpus.rows[row].record)]
    if not rows:
        return []
    statements, known = Statements(corpus, view, np.zeros(len(facts), bool), models), []
    every = statements.mask.nonzero()[0].tolist()
    later = dict(zip(every, statements.later_words(every), strict=True))
    for row in rows:
        record, words = corpus.rows[row].record, [word for word in later.get(row, ()) if word.chance >= _LIKELY]
        if record.type == "todo" and any(word.ends for word in words):
            continue
        found = {word.row for word in words}
        for _ in range(_STEPS):
            found |= {word.row for one in found for word in later.get(one, ()) if word.chance >= 0.5}
        # A fact and its episode say the same.
        once = {corpus.links[Link.MESSAGE, r]: r for r in sorted(found, key=traits[Trait.FACT].item)}
        told = [_in_full(corpus, r, statements.mask) for r in once.values()]
        topic = next(iter(record.topics or Labels(corpus.labels[row]).topics), OTHER)
        known.append(Known(row, record, topic, sorted(told, key=lambda one: (one.valid_from, one.order))))
    return sorted(known, key=lambda one: (-one.record.importance, -one.record.valid_from.timestamp(), one.record.id))


def _in_full(corpus: Corpus, row: int, visible: Mask) -> MemoryRecord:
    """Its short turn, for a fact in the speaker's own words that tells only a part of it."""
    fact = corpus.rows[row].record
    if fact.kind != "fact" or not fact.verbatim:
        return fact
    own = (visible & (corpus.links[Link.MESSAGE] == corpus.links[Link.MESSAGE, row])).nonzero()[0].tolist()
    records = [corpus.rows[other].record for other in own]
    whole = (one for one in records if one.kind == "episode" and fact.text in one.text and len(one.text) <= _LONGEST)
    return next(whole, fact) if sum(one.kind == "fact" for one in records) > 1 else fact


def _is_a_statement(record: MemoryRecord) -> bool:
    return record.type != DOCUMENT and not record.passage


def statement_of(record: MemoryRecord) -> ProfileStatement:
    return ProfileStatement(
        memory_id=record.parent_id or record.id,
        text=shortened(record.text, _LONGEST),
        type=record.type,
        since=None if record.undated else record.valid_from,
        user_id=(record.space and record.user_id) or None,
        source=record.sources[-1] if record.sources else None,
    )


def _line(known: Known) -> ProfileLine:
    return ProfileLine(**vars(statement_of(known.record)), later=list(map(statement_of, known.later)))


def topics_of(known: Sequence[Known]) -> list[ProfileTopic]:
    by_topic = grouped(known, lambda one: one.topic)
    return [
        ProfileTopic(topic=topic, lines=list(map(_line, own[:_LINES_A_TOPIC])), more=len(own[_LINES_A_TOPIC:]))
        for topic in (*TOPICS, OTHER)
        if (own := by_topic.get(topic))
    ]


def people_in(known: Sequence[Known]) -> list[ProfileName]:
    named = ((e.name, e.role, one.record) for one in known for e in one.record.entities if e.kind == "person")
    return _names(named)


def projects_in(known: Sequence[Known]) -> list[ProfileName]:
    """Those that facts were placed in, and those that facts name."""
    facts = [one.record for one in known]
    placed = [(fact.project, None, fact) for fact in facts if fact.project]
    named = [(name.rstrip("."), None, fact) for fact in facts for name in _PROJECT.findall(fact.text)]
    about = (fact for fact in facts if fact.type == "project")
    return _names([*placed, *named, *((e.name, None, f) for f in about for e in f.entities if e.kind == "thing")])


def _names(named: Iterable[tuple[str, str | None, MemoryRecord]]) -> list[ProfileName]:
    by_name = sorted(grouped(named, lambda one: one[0].casefold()).values(), key=len, reverse=True)
    return [
        ProfileName(
            name=own[0][0],
            role=next((role for _, role, _ in own if role), None),
            memory_ids=[record.id for *_, record in own[:_LINES_A_TOPIC]],
        )
        for own in by_name[:_MOST_NAMES]
    ]


def prompt_of(fields: Sequence[ProfileField], known: Sequence[Known], max_tokens: int, counter: Counter) -> str:
    """The fields, and then as many of the most telling lines as fit."""
    fields = [field for field in fields if field.value]
    shown = {id(one) for own in grouped(known, lambda one: one.topic).values() for one in own[:_LINES_A_TOPIC]}
    known = [one for one in known if id(one) in shown]

    def block(count: int) -> str:
        lines = [entry(f"[about {plain_name(field.name)}]", str(field.value)) for field in fields[:count]]
        topics = topics_of(known[: max(count - len(fields), 0)])
        later = {one.memory_id for topic in topics for line in topic.lines for one in line.later}
        for topic in topics:
            own = (line for line in topic.lines if line.memory_id not in later or line.later)
            lines += [text for line in own for text in _entries(topic.topic, line)]
        return "\n".join([opening("profile"), SECTION_NOTES["profile"], *lines, closing("profile")]) if lines else ""

    counts = range(1, len(fields) + len(known) + 1)
    return block(bisect_right(counts, max_tokens, key=lambda count: counter.count(block(count))))


def _entries(topic: str, line: ProfileLine) -> Iterator[str]:
    for one in (line, *line.later):
        about = [topic, str(one.since.date()) if one.since else None, one.user_id and f"from {plain_name(one.user_id)}"]
        yield entry(f"[about {', '.join(filter(None, about))}{', later' * (one is not line)}]", one.text)
