"""What one request to forget means: a subject, what was just said, what comes next, or everything."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from stillroom.grouping import grouped
from stillroom.heads.labels import TOPICS
from stillroom.model.memories import PERSONAL_TYPES
from stillroom.model.messages import StoredMessage
from stillroom.model.withholdings import Place
from stillroom.recall.words import is_small_talk
from stillroom.remember.withholding import languages, related, sparing, targets
from stillroom.remember.withholding.clauses import Span, clauses, outside, sentences
from stillroom.remember.withholding.gists import is_fragment
from stillroom.remember.withholding.lists import without_other_items
from stillroom.remember.withholding.requests import CERTAIN, SENSITIVE, SURE, ClauseClassifier, ForgetRequest
from stillroom.remember.withholding.said import SaidClause
from stillroom.remember.withholding.targets import subject_keys, subject_words, subjects
from stillroom.remember.withholding.veil import place_in
from stillroom.remember.withholding.wording import OF_MEMORY

_LONG_TURN = 1000
"""After a longer turn, "that" means all of it."""
_EVERYTHING = re.compile(
    r"\b(?:everything|all|anything)\b.{0,40}\b(?:about me|on me|(?:i|i['’]?ve|i have) (?:ever )?told (?:you|u)|you know"
    r"|stored)\b|\bmemory of me\b|\b(?:clear|wipe|erase|reset) your (?:\w+ )?memory\W*$",
    re.IGNORECASE,
)
_BARE_EVERYTHING = re.compile(r"\b(?:everything|all)(?: else)?\W*$", re.IGNORECASE)
_THIS_SESSION = re.compile(
    r"\b(?:forget|erase|wipe|delete|remember|save|store|keep) (?:all of |any of )?(?:this|our|the) (?:whole |entire )?"
    r"(?:conversation|chat|exchange|session)\b|\beverything (?:from today|i(?:['’]?ve)? said)\b",
    re.IGNORECASE,
)
_WHOLE_TURN = re.compile(r"\b(?:all|any|everything|anything|message)\b", re.IGNORECASE)
_FIRST = re.compile(r"\bfirst (?:part|bit|thing|half|sentence)\b", re.IGNORECASE)
_LAST = re.compile(r"\b(?:last|second) (?:part|bit|thing|half|sentence)\b", re.IGNORECASE)
_BACKWARD = re.compile(r"\b(?:that|thats|was|above|just (?:said|told))\b|^(?!.*\bthis\b).*\bit\b", re.IGNORECASE)
_AHEAD = re.compile(r"\b(?:next|about to|going to|gonna|follow\w*|below|coming|something)\b|(?::|\.\.\.|…)$", re.I)
_EVERYDAY = frozenset(TOPICS) - {*SENSITIVE, "work", "study", "family", "identity"}
_NAMING = re.compile(r"\b(?:my|about(?! to)|the \w+ (?:stuff|thing|part|bit))\b", re.IGNORECASE)
_OWN_THING = re.compile(r"\bmy\b", re.IGNORECASE)
_NOUN_PHRASE = re.compile(r"(?:about |the |my |that \w+ (?:about|i)\b)", re.IGNORECASE)
_AS_WELL = re.compile(r"(?:and )?(?:the|my) (?:\w+ ){1,3}(?:too|as well)\W*", re.IGNORECASE)
_BARE_THAT = re.compile(
    r"^(?:(?!\b(?:the|about)\b).)*\bthat(?=\W*$|, | (?:on|out|off|from|stored|saved)\b)", re.IGNORECASE
)
_FORWARD = re.compile(r"\b(?:next|about to|follow\w*|below|coming|something|this)\b", re.IGNORECASE)


@dataclass
class Meant:
    said: list[SaidClause] = field(default_factory=list)
    asking: list[Span] = field(default_factory=list)
    """More of the message that belongs to the request."""
    subjects: list[str] = field(default_factory=list)
    wholly: list[Place] = field(default_factory=list)
    """Stretches that are meant whole. Of a long one, `said` holds only the ends."""
    spared: list[SaidClause] = field(default_factory=list)
    """These stay, whatever else would take them along."""
    everything: bool = False
    looks_ahead: bool = False

    def spare(self, spared: list[SaidClause], exception: re.Match[str]) -> None:
        """The exception's own words belong to the request, unless they tell something new."""
        self.spared += spared
        if subject_keys(exception[1]) <= {key for one in spared for key in one.clause.keys}:
            self.asking.append(exception.span())


def lies_in(one: SaidClause, request: StoredMessage, asking: Sequence[Span]) -> bool:
    return one.message is request and len(outside(one.clause.span, asking)) > 1


async def meant_by(
    message: StoredMessage,
    request: ForgetRequest,
    asking: Sequence[Span],
    said: Sequence[SaidClause],
    earlier: Sequence[StoredMessage],
    reader: ClauseClassifier,
) -> Meant | None:
    """`asking` holds the clauses of all the turn's requests. An unsure request counts only for a secret."""
    if request.foreign_subject is not None:
        return _meant_by_words(message, request, said)
    before = [one for one in said if one.place < (message.order, request.sentence)]
    in_session = [turn for turn in earlier if turn.session_key == message.session_key]
    about_work = request.doubtful and _is_about_work(before, in_session)
    unsure = request.faint or (
        about_work and not (_OWN_THING.search(message.text, *request.sentence) and not in_session)
    )
    if unsure and _follows_a_result(in_session):
        return None
    exception = sparing.exception_to(request, message.text)
    request = sparing.up_to(exception, request) if exception else request
    meant = await _by_its_wording(message, request, asking, said, in_session, reader)
    if exception and (spared := await sparing.spared_by(exception[1], meant.subjects, before, reader)):
        if meant.everything or (not meant.subjects and _BARE_EVERYTHING.search(message.text, *request.asking[0])):
            meant = Meant(before, wholly=_whole(earlier))  # by its places, since `everything` knows no exception
        meant.spare(spared, exception)
    meant.said, others = without_other_items(subject_keys(", ".join(meant.subjects)), meant.said, said, reader)
    meant.spared += others
    is_bare = bool(in_session) and not any(one.message is message for one in said)
    settled = meant.everything or meant.wholly or meant.looks_ahead or (meant.said and (meant.subjects or is_bare))
    looks_back = not request.private or meant.subjects or _BACKWARD.search(message.text[slice(*request.sentence)])
    if looks_back and not settled and not _has_a_secret(meant.said):
        # What was merely said last gives way to a secret that the request's turn is about.
        _, asked = await reader.read([message.text[slice(*request.sentence)]])
        about = np.vstack([asked, *(one.vector for one in said if one.message is message)])
        others = [one for one in before if one.message is not message]
        meant.said = related.likeliest_secret(about, others, None if meant.said else message.session_key) or meant.said
    meant.said = related.with_its_story(meant.said, said)
    return None if unsure and not _has_a_secret(meant.said, CERTAIN) else meant


def _has_a_secret(said: Sequence[SaidClause], least: float = 0.0) -> bool:
    return any((one.is_delicate and one.delicacy >= least) or one.value for one in said)


async def _by_its_wording(
    message: StoredMessage,
    request: ForgetRequest,
    asking: Sequence[Span],
    said: Sequence[SaidClause],
    in_session: Sequence[StoredMessage],
    reader: ClauseClassifier,
) -> Meant:
    text = message.text
    all_asked = " ".join(text[start:end] for start, end in asking)
    asked = ", ".join(text[start:end] for start, end in request.asking)
    before = [one for one in said if one.place < (message.order, request.sentence)]
    beside = [one for one in said if one.message is message and one.sentence == request.sentence]
    names = list(subjects(asked))
    if not names and _THIS_SESSION.search(asked):
        return Meant(
            [one for one in before if one.message.session_key == message.session_key], wholly=_whole(in_session)
        )
    if not names and not request.private and _EVERYTHING.search(asked):
        return Meant(everything=True)
    # "Don't remember the interview stuff" names its subject, while "don't remember this" points at it.
    points = not names or (_FORWARD.search(asked) and not _NAMING.search(asked)) or asked.endswith(":")
    if request.private and points and (covered := _covered(message, request, all_asked, said)):
        return covered
    # "That thing about my record, erase it" and "I shouldn't have given you the code. Remove it."
    pointers = [] if names else _pointers(text, request)
    pointers = [s for s in pointers if any(lies_in(one, message, [s]) for one in said) or OF_MEMORY.search(text, *s)]
    names = names or [name for start, end in pointers for name in subjects(text[start:end])]
    found = [
        one
        for name in names
        for one in await targets.named(name, apart_from(before + beside, pointers, message), reader)
    ]
    if request.private and not found and (covered := _covered(message, request, all_asked, said)):
        return covered
    # Words that match nothing may be a mere aside: "too much information, don't save it".
    refers = any(OF_MEMORY.search(text[start:end]) or _NOUN_PHRASE.match(text, start) for start, end in pointers)
    bare = _BARE_THAT.search(asked) or (request.private and not _NAMING.search(asked) and _BACKWARD.search(asked))
    if found or (names and (refers if pointers else not bare)):
        told = [one for one in beside if pointers and one.labels.worth >= SURE]
        return Meant(found + told, pointers, names)
    last = _last_said(message, asked, before, beside)
    for start, end in (span for span in clauses(text, request.sentence) if span[0] > request.asking[0][0]):
        if _AS_WELL.fullmatch(text, start, end) and subject_words(text[start:end]):
            last = [*last, *await targets.named(text[start:end], before, reader)]
    pasted = [one.message for one in last[:1] if one.message is not message and len(one.message.text) > _LONG_TURN]
    return Meant(last, wholly=_whole(pasted))


def _meant_by_words(message: StoredMessage, request: ForgetRequest, said: Sequence[SaidClause]) -> Meant:
    """For a request in a language that the heads cannot read."""
    if languages.EVERYTHING.search(message.text, *request.sentence):
        return Meant(everything=True)
    before = [one for one in said if one.place < (message.order, request.sentence)]
    if subject := request.foreign_subject:
        return Meant([one for one in before if languages.names(subject, one.clause.text)], subjects=[subject])
    here = [one for one in said if one.message is message and not one.clause.text.endswith(("?", "？"))]
    if request.private and any(len(one.clause.keys) > 1 for one in here):
        return Meant(here)
    near = [one for one in before if one.message.session_key == message.session_key]
    return Meant([one for one in near if one.message is near[-1].message])


def apart_from(said: Sequence[SaidClause], spans: Sequence[Span], message: StoredMessage) -> list[SaidClause]:
    return [one for one in said if not lies_in(one, message, spans)]


def _is_about_work(before: Sequence[SaidClause], in_session: Sequence[StoredMessage]) -> bool:
    """Whether the last exchange was about a task or a list, where "delete that" is an edit."""
    last = [one for one in before if in_session and one.message is before[-1].message]
    task = any(one.labels["task"] + one.labels["oneoff"] + one.labels["handover"] >= SURE for one in last)
    personal = any(one.labels.worth >= SURE and one.labels.type in (*PERSONAL_TYPES, "event") for one in last)
    return _follows_a_result(in_session) or task or not personal


def _follows_a_result(in_session: Sequence[StoredMessage]) -> bool:
    return any(turn.role == "assistant" and (len(turn.text) > 400 or "\n" in turn.text) for turn in in_session[-1:])


def _pointers(text: str, request: ForgetRequest) -> list[Span]:
    """The clauses beside a bare "erase it" that may say what "it" is."""
    if beside := [span for span in clauses(text, request.sentence) if span[0] < request.asking[0][0]]:
        return beside
    every = sentences(text)
    near = [s for s in every if s[1] <= request.sentence[0]][-1:] + [s for s in every if s[0] >= request.sentence[1]][
        :1
    ]
    return [span for span in near if OF_MEMORY.search(text[span[0] : span[1]])]


def _covered(message: StoredMessage, request: ForgetRequest, asked: str, said: Sequence[SaidClause]) -> Meant | None:
    """What "off the record" comes with, or else what follows it. None if it looks back."""
    here = [one for one in said if one.message is message]
    beside = [one for one in here if one.sentence == request.sentence and one.labels["private"] < 0.3]
    after = [one for one in here if one.sentence > request.sentence]
    if any(not is_small_talk(one.clause.text) and subject_words(one.clause.text) for one in beside):
        handed_over = len(message.text) > _LONG_TURN and ":" in message.text[slice(*request.sentence)]
        rest = [place_in(message, (request.sentence[0], len(message.text)))] if handed_over else []
        return Meant(related.with_related(beside, [*beside, *after]), wholly=rest)
    forward = _AHEAD.search(message.text, *request.sentence)
    if _BACKWARD.search(asked) and not forward:
        return None
    if after:
        return Meant(after, [request.sentence], wholly=[place_in(message, (request.sentence[1], len(message.text)))])
    if any(one.sentence < request.sentence and one.labels.worth >= SURE for one in here):
        return None
    if not forward and _has_just_confided(message, said):
        return None
    ahead = [one for one in said if one.message.order > message.order]
    return Meant(ahead, [request.sentence], wholly=_whole([one.message for one in ahead[:1]]), looks_ahead=True)


def _has_just_confided(message: StoredMessage, said: Sequence[SaidClause]) -> bool:
    """Whether a lone "keep this between us" follows something that one might want kept so."""
    near = [one for one in said if one.message.session_key == message.session_key and one.message.order < message.order]
    return any(
        any(one.labels[topic] >= SURE for topic in SENSITIVE)
        or not (one.labels.type == "preference" or one.labels["task"] >= SURE or _EVERYDAY & set(one.labels.topics))
        for one in near
        if one.message is near[-1].message and one.clause.of_speaker and not one.is_question
    )


def _whole(turns: Sequence[StoredMessage]) -> list[Place]:
    return [place_in(turn, (0, len(turn.text))) for turn in turns]


def _last_said(
    message: StoredMessage, asked: str, before: Sequence[SaidClause], beside: Sequence[SaidClause]
) -> list[SaidClause]:
    """What a bare "that" means: the nearest thing that the user told, in this turn or the last few."""
    if told := [one for one in beside if one.labels.worth >= SURE]:
        return told
    near = [one for one in before if one.message.session_key == message.session_key]
    if not near and before and re.search(r"\b(?:said|told|last|earlier|yesterday)\b", asked, re.IGNORECASE):
        near = list(before)
    turns = list(grouped(near, lambda one: one.message.key).values())[::-1][:3]
    part = 0 if _FIRST.search(asked) else -1 if _LAST.search(asked) else None
    for turn in turns:
        # A reaction such as "ugh, cringe" tells nothing, and an earlier request has been dealt with.
        if any(one.labels["forget"] >= SURE for one in turn) and turn[0].message is not message:
            return []
        least = SURE if turn[0].message is message else 0
        if any(one.labels.worth >= least and one.labels["idle"] < SURE and not is_fragment(one.clause) for one in turn):
            return turn if _WHOLE_TURN.search(asked) else related.pointed_at(turn, part)
    return next((turn for turn in turns if turn[0].message is not message), [])
