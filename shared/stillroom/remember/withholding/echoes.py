"""What gives a forgotten statement away without repeating it: the reply to it, its figures, and later hints."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from stillroom.grouping import grouped
from stillroom.heads.labels import TOPICS, Labels
from stillroom.heads.network import Matrix
from stillroom.model.messages import StoredMessage
from stillroom.model.withholdings import Place, Withholding
from stillroom.recall.words import is_small_talk
from stillroom.remember.withholding.clauses import Span, clauses, key_words, keys_of, outside, sentences
from stillroom.remember.withholding.figures import figures_in
from stillroom.remember.withholding.requests import SENSITIVE, SURE, ClauseClassifier
from stillroom.remember.withholding.said import SaidClause, read_clauses, shared_topic
from stillroom.remember.withholding.veil import Veil, place_in

_MOST_TURNS, _MOST_A_REPLY, _MOST_SENTENCES = 40, 40, 300
"""How many forgotten turns are followed, and how many sentences are read of one reply and of all the later ones."""
_TURNS_KEPT = 200
"""How many of the user's last turns show what else the assistant may be drawing on."""
_RELATED, _CLOSE, _SAME_MATTER = 0.22, 0.35, 0.45
_ON_TOPIC = 0.3
_INTIMATE = ("health", "mind", "mobility", "family")
"""On these, even impersonal advice tells what it answers: "book a midwife"."""
_PERSONAL = re.compile(r"\b(?:you|your|i|it|that|this|them|both|he|him|she|her)\b|!", re.IGNORECASE)
_THEIRS = re.compile(r"\b(?:your|you['’]re|you have) (\w+)", re.IGNORECASE)
_POINTS_BACK = re.compile(r"\W*(?:it|that|this|they|he|she)\b", re.IGNORECASE)
_ANY_QUESTION = keys_of("advice tips ideas thoughts suggestions help expect know first start need mean normal bad best")


@dataclass(frozen=True)
class _Sentence:
    """What is left of one of the assistant's sentences."""

    place: Place
    text: str
    is_whole: bool
    labels: Labels
    vector: Matrix


async def with_echoes(
    forgetting: Withholding, history: Sequence[StoredMessage], reader: ClauseClassifier
) -> Withholding:
    """Adds the places in `history`, which is oldest first, that give away what the user's own places say."""
    places = grouped((place for place in forgetting.places if not place.asks), lambda place: place.message)
    turns = [turn for turn in history if turn.memorable and turn.private_to in forgetting.audiences]
    turns = [turn for turn in turns if turn.key in places or forgetting.project in (None, turn.project)]
    if forgetting.everything:  # the reply says what it has forgotten
        answers = [reply for asked, reply in _exchanges(turns) if asked.order == forgetting.until]
        forgetting = _with(forgetting, [place_in(reply, (0, len(reply.text))) for reply in answers])
    if not (told := [turn for turn in turns if turn.role == "user" and turn.key in places][-_MOST_TURNS:]):
        return forgetting
    spans = {turn.key: sorted((place.start, place.end) for place in places[turn.key]) for turn in told}
    requests = {place.message for place in forgetting.places if place.asks}
    said = await read_clauses([turn for turn in turns if turn.key in spans or turn.key in requests], reader, set())
    touched = [one for one in said if len(outside(one.clause.span, spans.get(one.message.key, ()))) > 1]
    gone = [one for one in touched if not _left(one.message.text, one.clause.span, spans[one.message.key])]
    exchanges = [
        (asked, reply) for asked, reply in _exchanges(turns) if told[0].order <= asked.order <= forgetting.until
    ]

    figures = {f.value for turn in told for span in spans[turn.key] for f in figures_in(turn.text, span)}
    replies = [reply for _, reply in exchanges]
    forgetting = _with(forgetting, await _figures(figures, replies, touched, reader, alone=not gone))
    if not gone:  # only a value was meant
        return _with(forgetting, _worked_out(exchanges, spans, figures))
    veil = Veil([forgetting])
    found: list[Place] = []
    prompts = Counter(reply.key for reply in replies)
    for asked, reply in exchanges:
        own = [one for one in gone if one.message is asked]
        if not own and asked.key not in requests:
            continue
        hidden, read = veil.hidden(asked), await _read([reply], veil, reader)
        rest = [one for one in said if one.message is asked and _left(asked.text, one.clause.span, hidden)]
        rest = [one for one in rest if not is_small_talk(one.clause.text)]
        # With nothing else to answer, all of the reply is about it. In a foreign one, only shared words show otherwise.
        foreign = reader.heads.vocabulary.is_foreign(asked.text) and not reader.heads.multilingual
        wholly = bool(own) and prompts[reply.key] == 1 and (foreign or not rest)
        found += _answering(read, own or gone, rest, wholly=wholly)
    heard = [turn for turn in turns if turn.role == "user" and turn.order <= forgetting.until][-_TURNS_KEPT:]
    kept = keys_of(" ".join(_left(turn.text, (0, len(turn.text)), veil.hidden(turn))[:2000] for turn in heard))
    return _with(forgetting, found + await _hints(exchanges, gone, forgetting, veil, kept, reader))


def _with(forgetting: Withholding, places: Sequence[Place]) -> Withholding:
    every = {(place.order, place.start, place.end, place.asks): place for place in (*forgetting.places, *places)}
    return forgetting.model_copy(update={"places": list(every.values())})


def _left(text: str, span: Span, hidden: Sequence[Span]) -> str:
    return " ".join(text[start:end] for start, end in outside(span, hidden)).strip()


def _exchanges(turns: Sequence[StoredMessage]) -> Iterator[tuple[StoredMessage, StoredMessage]]:
    """Each turn of the assistant's, after each of the user's turns that it answers."""
    waiting: dict[str, list[StoredMessage]] = {}
    answered: set[str] = set()
    for turn in turns:
        if turn.role == "user":
            earlier = [] if turn.session_key in answered else waiting.get(turn.session_key, [])
            waiting[turn.session_key] = [*earlier[-2:], turn]
            answered.discard(turn.session_key)
        elif turn.role == "assistant":
            answered.add(turn.session_key)
            yield from ((asked, turn) for asked in waiting.get(turn.session_key, ()))


async def _read(replies: Sequence[StoredMessage], veil: Veil, reader: ClauseClassifier) -> list[_Sentence]:
    found: list[tuple[Place, str, bool]] = []
    for reply in reversed(replies):
        if len(found) < _MOST_SENTENCES:
            for span in sentences(reply.text)[:_MOST_A_REPLY]:
                if keys_of(text := _left(reply.text, span, veil.hidden(reply))) or text == reply.text[slice(*span)]:
                    found.append((place_in(reply, span), text, text == reply.text[slice(*span)]))
    if not found:
        return []
    labels, vectors = await reader.read([text for _, text, _ in found])
    return [_Sentence(*one, label, vector) for one, label, vector in zip(found, labels, vectors, strict=True)]


def _nearness(vector: Matrix, said: Sequence[SaidClause]) -> float:
    return max((float(vector @ one.vector) for one in said), default=0)


def _on_topic(labels: Labels, said: Sequence[SaidClause], topics: Sequence[str] = TOPICS) -> bool:
    return any(shared_topic(labels, one.labels, topics) >= SURE for one in said)


async def _figures(
    values: set[Decimal],
    replies: Sequence[StoredMessage],
    told: Sequence[SaidClause],
    reader: ClauseClassifier,
    *,
    alone: bool,
) -> list[Place]:
    """The clauses in which the figures come back, or the figures `alone`. A round one needs a like subject."""
    found = [
        (reply, span, figure)
        for reply in (replies if values else ())
        if any(figure.value in values for figure in figures_in(reply.text))
        for span in clauses(reply.text)
        for figure in figures_in(reply.text, span)
        if figure.value in values
    ][-_MOST_SENTENCES:]
    if not found:
        return []
    labels, vectors = await reader.read([reply.text[slice(*span)] for reply, span, _ in found])
    return [
        place_in(reply, figure.span if alone else span)
        for (reply, span, figure), label, vector in zip(found, labels, vectors, strict=True)
        if figure.is_exact or _on_topic(label, told) or _nearness(vector, told) >= _CLOSE
    ]


def _worked_out(
    exchanges: Sequence[tuple[StoredMessage, StoredMessage]], spans: Mapping[str, Sequence[Span]], figures: set[Decimal]
) -> list[Place]:
    """The reply to a forgotten figure works with it, and "3,850 a month" gives a salary away."""
    told = [(asked, reply) for asked, reply in exchanges if asked.key in spans]
    given = {figure.value for asked, _ in told for figure in figures_in(asked.text)} - figures
    direct = [reply for asked, reply in told if any(any(figures_in(asked.text, span)) for span in spans[asked.key])]
    return [place_in(reply, f.span) for reply in direct for f in figures_in(reply.text) if f.value not in given]


def _answering(
    reply: Sequence[_Sentence], gone: Sequence[SaidClause], rest: Sequence[SaidClause], *, wholly: bool
) -> Iterator[Place]:
    """The sentences of a reply that answer the forgotten clauses, and not the rest of their turn."""
    others = [one for one in rest if one.clause.keys - _ANY_QUESTION]
    words = {key for one in others for key in one.clause.keys} - {key for one in gone for key in one.clause.keys}
    topics: set[str] = {topic for one in gone for topic in one.labels.topics if topic in SENSITIVE}
    if any(topic in _INTIMATE for one in gone for topic in one.labels.topics):
        topics.update(_INTIMATE)
    topics -= {topic for one in others for topic in one.labels.topics}
    goes = opens = True
    for one in reply:
        to_gone, to_others = _nearness(one.vector, gone), _nearness(one.vector, others)
        personal = bool(_PERSONAL.search(one.text))
        if to_gone >= max(_SAME_MATTER if not personal else _CLOSE, to_others) and one.is_whole:
            goes = True
        elif keys_of(one.text) & words or to_others >= max(_CLOSE, to_gone):
            goes = False
        elif any(one.labels[topic] >= (_ON_TOPIC if to_gone >= _RELATED else SURE) for topic in topics):
            goes = True
        elif not one.is_whole:  # "Since you're diabetic, try lentils" has lost what gave it away
            continue
        else:
            reacts = opens and personal and one.labels["substance"] < SURE
            goes = wholly or reacts or (goes and bool(_POINTS_BACK.match(one.text)))
        opens = opens and goes
        if goes:
            yield one.place


def _cited(text: str, reader: ClauseClassifier) -> set[int]:
    """The words by which a sentence may refer to something that the user told."""
    rare = {word.key for word in key_words(text) if not reader.heads.vocabulary.is_common(word.text)}
    return rare | keys_of(" ".join(_THEIRS.findall(text)))


async def _hints(
    exchanges: Sequence[tuple[StoredMessage, StoredMessage]],
    gone: Sequence[SaidClause],
    forgetting: Withholding,
    veil: Veil,
    kept: set[int],
    reader: ClauseClassifier,
) -> list[Place]:
    """Where the assistant brings the matter up unasked: "Can I use a sauna?" "Not until after the birth.".

    A sentence that cites one of the `kept` words draws on something else that the user told: "Given your asthma…".
    """
    told, sessions = {one.message.key for one in gone}, {place.session for place in forgetting.places}
    prompts = {reply.key: asked for asked, reply in exchanges if asked.key not in told}
    replies = {reply.key: reply for _, reply in exchanges if reply.key in prompts}
    telling = {key for gist in forgetting.gists for key in gist.telling}
    # Those that heard it come last, so that they are read first.
    read = await _read(sorted(replies.values(), key=lambda reply: reply.session_key in sessions), veil, reader)
    likely = [
        one
        for one in read
        if _nearness(one.vector, gone)
        >= (_RELATED if one.place.session in sessions or keys_of(one.text) & telling else _CLOSE)
        if keys_of(one.text) & telling
        or (_on_topic(one.labels, gone, SENSITIVE) and not _cited(one.text, reader) & kept)
    ]
    if not likely:
        return []
    asked = [prompts[one.place.message] for one in likely]
    left = [_left(turn.text, (0, len(turn.text)), veil.hidden(turn)) for turn in asked]
    _, vectors = await reader.read([text or "ok" for text in left])
    return [
        one.place
        for one, vector in zip(likely, vectors, strict=True)
        if _nearness(one.vector, gone) > one.vector @ vector
    ]
