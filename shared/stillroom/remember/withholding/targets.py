"""Which of the user's earlier words a request names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from stillroom.heads.labels import TOPIC_PLACES, Labels
from stillroom.model.withholdings import Gist
from stillroom.remember.withholding.clauses import Span, key_words, keys_of, people_in
from stillroom.remember.withholding.gists import Clause, is_name, same_person
from stillroom.remember.withholding.medicines import MEDICINE, TAKING, medicines_in
from stillroom.remember.withholding.requests import SENSITIVE, ClauseClassifier
from stillroom.remember.withholding.said import (
    ALLERGY,
    CLOSE,
    ON_TOPIC,
    TURNS_JUST_TOLD,
    SaidClause,
    shared_topic,
    with_its_tail,
)

_LEAST_MATCH = 0.33
_TOLD_SO = 0.55

_REQUEST_WORDS = keys_of(
    """forget forgotten erase wipe purge scrub delete del remove discard rid clear drop strike flush lose gone shred
    scratch delte delet deleet remve forgt foget froget heard
    disregard expunge memory remember memorise memorize retain store storage save keep kept record file notes profile
    know hold hang onto told tell gave given give said say mention mentioned share shared type typed wrote bring brought
    pretend want wanted rather prefer kindly shouldnt mean meant take whatever anywhere anything everything ever back
    earlier part first second message chat conversation information info details number omg ugh oops wait crap cringe
    need right away good real longer anymore came come let lets regret wish confidential private ask asking favour
    one two moment completely entirely permanently also hey hm hmm whole entire long term ur between stay
    ourselves yourself secret quiet confidence strictly log too anyone anybody soul
    amnesia recollection note trace books unhear unsee untell unlearn unremember dispose destroy
    redact scrap ditch withdraw withdrawn retract vanish rub cross blot slip mind ear hole chuck bin
    happened confessed admitted revealed blurted showed pasted ya mistake lot though tho altogether"""
)
_CATEGORIES = {
    key: topics
    for words, topics in (
        ("health medical illness condition diagnosis", ("health", "mind", "mobility")),
        ("mental psychological emotional", ("mind",)),
        ("money finances financial", ("money",)),
        ("beliefs", ("beliefs",)),
        ("work job", ("work",)),
        ("family", ("family",)),
    )
    for key in keys_of(words)
}
_VAGUE = keys_of("issues problems troubles situation history matters business personal related whole")
_ONE_MATTER = re.compile(r"\b(?:thing|bit|part|condition|diagnosis|illness|issue|problem|situation)\b", re.I)
_TOLD_AS = {
    key: (wordings, re.compile(plainly, re.IGNORECASE))
    for words, wordings, plainly in (
        (
            "record legal criminal prison jail conviction",
            ("my criminal conviction", "I served time in prison", "I was arrested by the police"),
            r"\bi (?:did|served|got) (?:time|\w+ (?:months|years))(?: inside| in \w+)? for\b",
        ),
        (
            "pregnancy miscarriage",
            ("I'm pregnant", "I'm expecting", "we're having a baby", "I had a miscarriage"),
            r"\b(?:i['’]?m|i am|we['’]?re|we are) expecting(?! (?:an?|the|my|some|to|it)\b)",
        ),
        (
            "ex",
            ("my ex", "my former boyfriend", "my former girlfriend", "we broke up", "we got divorced"),
            r"\bmy (?:old|former|last|previous) (?:boyfriend|girlfriend|partner|husband|wife|fianc\w+)\b",
        ),
    )
    for key in keys_of(words)
}
"""Matters that people name in one word and tell in quite others: like these wordings, or plainly in this pattern."""
_PARTNERS = keys_of("ex boyfriend girlfriend husband wife partner")
_NUMBER = re.compile(r"[$£€]?\d(?:[\d,./-]|\s(?=\d))*(?<=\d)(?:\s?(?:k|kg|kilos|lbs?|pounds|stone|grand)\b)?", re.I)
_VALUES = (
    (
        re.compile(r"(?<!mail )(?<!\bip )\badd?ress?\b", re.I),
        re.compile(
            r"\b\d+\w? (?:[A-Z][\w'’-]+ ?){1,4}(?<! )|\b\d+\w? (?:\w+ ){1,3}(?:road|street|lane|avenue|rd|st)\b"
        ),
    ),
    (re.compile(r"\bip(?: add?ress?)?\b", re.I), re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}\b")),
    (re.compile(r"\be-?mail(?: add?ress?)?\b", re.I), re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")),
    (
        re.compile(r"\b(?:password|token|key|login)\b", re.I),
        re.compile(r"(?<![\w-])(?=[\w-]{0,80}\d)(?=[\w-]{0,80}[a-zA-Z])[\w-]{6,}"),
    ),
    (re.compile(r"\b(?:number|figure|amount|code|pin|salary|income|pay|weight|age|card|how much)s?\b", re.I), _NUMBER),
)
"""A request that names one of these means only the value, where the clause has one."""


def subject_words(text: str) -> list[str]:
    """The words of a request that say what it is about."""
    # "My record" is a subject, where "the record" is Stillroom's.
    mine = {
        match.start(1) for match in re.finditer(r"\b(?:about|forget|erase|delete) my (record)\b", text, re.IGNORECASE)
    }
    return [word.text for word in key_words(text) if word.key not in _REQUEST_WORDS or word.start in mine]


def subject_keys(text: str) -> set[int]:
    return keys_of(" ".join(subject_words(text)))


def subjects(text: str) -> Iterator[str]:
    """A request may name several things: "the ADHD and the meds"."""
    return (part for part in re.split(r"\b(?:and|or)\b|[,.;]\s", text) if subject_words(part))


async def named(subject: str, said: Sequence[SaidClause], reader: ClauseClassifier) -> list[SaidClause]:
    """The clause that fits the subject best, and every other that holds all its words."""
    keys, asked = subject_keys(subject), Clause.at(subject, (0, len(subject)))
    people = people_in(subject.casefold())
    everyone, matter = said, _TOLD_AS.get(min(keys - _VAGUE)) if len(keys - _VAGUE) == 1 else None
    if people or re.search(r"\b(?:my|i['’]?m|i am|that i|where i)\b", subject, re.IGNORECASE):
        whose = Gist(words=sorted(asked.keys), people=sorted(people))
        said = [one for one in said if same_person(one.clause, whose)]
    chosen = await _best_fits(subject, matter[0] if matter else (), said, reader) if said else []
    if matter:
        chosen += await _told_as(*matter, everyone if people else said, reader)
    if keys == people:
        chosen += _by_name(people, chosen, everyone)
    whole = [one for one in chosen if not one.value]
    around = [more for one in whole for more in (*_its_lead_in(one, everyone), *with_its_tail(one, everyone))]
    return [*(one for one in chosen if one.value), *around]


async def _told_as(
    wordings: Sequence[str], plainly: re.Pattern[str], said: Sequence[SaidClause], reader: ClauseClassifier
) -> list[SaidClause]:
    labels, vectors = await reader.read(wordings)
    return [
        one
        for one in said
        if (cosine := (vectors @ one.vector).max()) >= CLOSE
        if not (people := people_in(one.clause.text)) or people & _PARTNERS
        if plainly.search(one.clause.text)
        or (cosine >= _TOLD_SO and any(shared_topic(label, one.labels) >= ON_TOPIC for label in labels))
    ]


def _by_name(people: set[int], chosen: Sequence[SaidClause], said: Sequence[SaidClause]) -> list[SaidClause]:
    """After "my ex Darius", what is said of Darius is said of the ex."""
    names = {
        word.key
        for one in chosen
        for relation, word in pairwise(one.clause.words)
        if relation.key in people and word.start == relation.end + 1 and is_name(word, one.clause)
    }
    return [one for one in said if names & one.clause.keys]


async def _best_fits(
    subject: str, wordings: Sequence[str], said: Sequence[SaidClause], reader: ClauseClassifier
) -> list[SaidClause]:
    phrase = " ".join(subject_words(subject))
    keys = keys_of(phrase)
    # "Forget the 412k" quotes the very value, while "forget about 2019" names a story by it.
    if all(word[0].isdigit() for word in phrase.split()) and "about" not in subject:
        return [replace(one, value=one.clause.places_of(keys)) for one in said if keys <= one.clause.keys]
    of_its_kind = _of_category(subject, keys - _VAGUE, said)
    if keys & MEDICINE and keys - _VAGUE <= MEDICINE:
        of_its_kind = [one for one in medicines_in(said, reader) if same_person(one.clause, Gist(words=[]))]
    # An allergy resembles much that is medical, and costs the most to lose, so it must be named.
    if not ALLERGY.search(subject):
        said = [one for one in said if not one.names_an_allergy or keys & one.clause.keys - TAKING]
    if of_its_kind or not said:
        return of_its_kind
    labels, vectors = await reader.read(wordings or [phrase, f"my {phrase}"])
    topics = np.maximum(labels[0].chances, labels[1].chances)[TOPIC_PLACES]
    pattern = next((value for name, value in _VALUES if _is_named(name, subject)), None)

    def fit(one: SaidClause) -> float:
        on_topic = float(np.minimum(topics, one.labels.chances[TOPIC_PLACES]).max())
        has_value = bool(pattern and _values(pattern, one))
        score = float((vectors @ one.vector).max()) + 0.4 * len(keys & one.clause.keys) / len(keys)
        score += 0.2 * (one.delicacy - 0.3)
        return score + 0.15 * on_topic + 0.3 * has_value - 0.1 * (1 - one.labels.worth) - 0.05 * one.is_question

    best = max(reversed(said), key=fit)
    if fit(best) < _LEAST_MATCH:
        on_its_topic = [one for one in said if _is_delicate_like(labels[1], one)]
        turns = list(dict.fromkeys(one.message.key for one in said))[-TURNS_JUST_TOLD:]
        just_told = [one for one in on_its_topic if one.message.key in turns]
        meant = just_told[-1] if just_told else max(reversed(on_its_topic), key=fit, default=None)
        return [one for one in on_its_topic if meant and one.message is meant.message]
    chosen = [best, *(one for one in said if keys <= one.clause.keys and one is not best)]
    if pattern and _values(pattern, best):
        return [replace(one, value=values) for one in chosen if (values := _values(pattern, one))]
    return chosen


def _is_delicate_like(subject: Labels, one: SaidClause) -> bool:
    """ "The medical reason" resembles nothing, and means what the user has told on that delicate topic."""
    tells = one.labels.worth >= 0.5 and not one.is_question
    return tells and not one.is_like_an_allergy and shared_topic(subject, one.labels, SENSITIVE) >= 0.5


def _of_category(subject: str, keys: set[int], said: Sequence[SaidClause]) -> list[SaidClause]:
    """ "My health stuff" is all that the user told of their own health, and "the money thing" the latest such turn."""
    if not keys or not keys <= _CATEGORIES.keys():
        return []
    topics = min((_CATEGORIES[key] for key in keys), key=len)
    told = [
        one
        for one in said
        if one.labels.worth >= 0.5 and not one.is_question and not one.clause.text.endswith("?")
        if any(one.labels[topic] >= 0.5 for topic in topics) or keys <= one.clause.keys
        if "family" in topics or same_person(one.clause, Gist(words=[]))
    ]
    if topics[0] in SENSITIVE and not _ONE_MATTER.search(subject):
        return told
    if topics[0] not in SENSITIVE and not re.search(r"\b(?:stuff|thing|bit|part)\b", subject, re.IGNORECASE):
        return []  # "my job" is one fact, which its meaning finds
    # An allergy is seldom "the health thing", and costs the most to lose.
    told = [one for one in told if not one.is_like_an_allergy] or told
    return [one for one in told if one.message is told[-1].message]


def _is_named(value: re.Pattern[str], subject: str) -> bool:
    """ "My card" names a value, and "my card debt" does not."""
    for match in value.finditer(subject):
        after = subject[match.end() :].split()[:1]
        if match[0].casefold() == "how much" or not subject_words("".join(after)):
            return True
    return False


def _values(pattern: re.Pattern[str], one: SaidClause) -> list[Span]:
    found = [match.span() for match in pattern.finditer(one.message.text, *one.clause.span)]
    return [span for span in found if span[1] - span[0] > 1]


def _its_lead_in(one: SaidClause, said: Sequence[SaidClause]) -> list[SaidClause]:
    """A bare phrase on the same delicate topic just before a clause: "scan came back, it's a tumour"."""
    before = [other for other in said if other.message is one.message and other.sentence == one.sentence]
    return [
        other
        for other in [other for other in before if other.place < one.place][-1:]
        if not other.clause.of_speaker and not one.clause.text.startswith(("and ", "also "))
        if other.labels.type == "event" and shared_topic(one.labels, other.labels, SENSITIVE) >= 0.5
    ]
