"""Which of the user's earlier words a request means."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from stillroom.heads.labels import TOPIC_PLACES, TOPICS, Labels
from stillroom.heads.network import Matrix
from stillroom.model.messages import StoredMessage
from stillroom.model.withholdings import Gist
from stillroom.remember.withholding.clauses import Span, clauses, denies, key_words, keys_of, people_in, sentences
from stillroom.remember.withholding.gists import Clause, is_name, same_person
from stillroom.remember.withholding.requests import SENSITIVE, ClauseClassifier

_CLAUSES_A_TURN, _TURNS_JUST_TOLD = 60, 2
_RECENT_CLAUSES, _MATCHING_CLAUSES = 400, 200
"""How many of the newest clauses are read, and how many older ones that share a word with the request."""
_LEAST_MATCH, _LEAST_FOR_A_SECRET = 0.33, 0.33
_CLOSE = 0.35
_SAME_MATTER, _NEAR_MATTER = 0.42, 0.2
_PARAPHRASE, _TOLD_SO = 0.7, 0.55
_ON_TOPIC = 0.3
_REVISES = 0.4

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
    happened confessed admitted revealed blurted showed pasted ya mistake lot"""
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
_MEDICINE = keys_of("meds medication medications medicine pills tablets prescription drugs")
_TAKEN = re.compile(r"\b(?:take|taking|on|started|starting|prescribed(?: me)?) (?:\d+ ?mg (?:of )?)?([a-z]+)")
_PREGNANCY = keys_of("pregnant expecting baby miscarriage stillbirth abortion termination")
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
_LEANS_BACK = re.compile(r"\W*(?:(?:and|but|so) )?(?:it|its|that|thats|which|he|she|hes|shes|they|because)\b", re.I)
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
    def is_delicate(self) -> bool:
        """An allergy is not, since it costs the most to lose."""
        return self.delicacy >= 0.5 and min(self.labels["vital"], self.labels["diet"]) < 0.5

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


def subject_words(text: str) -> list[str]:
    """The words of a request that say what it is about."""
    # "My record" is a subject, where "the record" is Stillroom's.
    mine = {
        match.start(1) for match in re.finditer(r"\b(?:about|forget|erase|delete) my (record)\b", text, re.IGNORECASE)
    }
    return [word.text for word in key_words(text) if word.key not in _REQUEST_WORDS or word.start in mine]


def subjects(text: str) -> Iterator[str]:
    """A request may name several things: "the ADHD and the meds"."""
    return (part for part in re.split(r"\b(?:and|or)\b|[,.;]\s", text) if subject_words(part))


async def named(subject: str, said: Sequence[SaidClause], reader: ClauseClassifier) -> list[SaidClause]:
    """The clause that fits the subject best, and every other that holds all its words."""
    words = subject_words(subject)
    keys, asked = keys_of(" ".join(words)), Clause.at(subject, (0, len(subject)))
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
    around = [more for one in whole for more in (*_its_lead_in(one, everyone), *_with_its_tail(one, everyone))]
    return [*(one for one in chosen if one.value), *around]


async def _told_as(
    wordings: Sequence[str], plainly: re.Pattern[str], said: Sequence[SaidClause], reader: ClauseClassifier
) -> list[SaidClause]:
    labels, vectors = await reader.read(wordings)
    return [
        one
        for one in said
        if (cosine := (vectors @ one.vector).max()) >= _CLOSE
        if not (people := people_in(one.clause.text)) or people & _PARTNERS
        if plainly.search(one.clause.text)
        or (cosine >= _TOLD_SO and any(shared_topic(label, one.labels) >= _ON_TOPIC for label in labels))
    ]


def likeliest_secret(about: Matrix, request: StoredMessage, earlier: Sequence[SaidClause]) -> list[SaidClause]:
    """For a subject that is not found: the delicate clause that is like the vectors `about`, or was just told."""
    in_session = [one.message.key for one in earlier if one.message.session_key == request.session_key]
    just_told = list(dict.fromkeys(in_session))[-_TURNS_JUST_TOLD:]

    def fit(one: SaidClause) -> float:
        return float((about @ one.vector).max()) + 0.2 * one.delicacy + 0.2 * (one.message.key in just_told)

    best = max(
        (one for one in reversed(earlier) if one.is_delicate and one.labels["forget"] < 0.5), key=fit, default=None
    )
    return list(_with_its_tail(best, earlier)) if best and fit(best) >= _LEAST_FOR_A_SECRET else []


def with_its_story(chosen: Sequence[SaidClause], said: Sequence[SaidClause]) -> list[SaidClause]:
    """Adds the delicate clauses of the same sentence, but for those on a sensitive topic of their own."""
    return [*chosen] + [
        one
        for one in said
        for other in chosen
        if one.is_delicate and not other.value and (one.message, one.sentence) == (other.message, other.sentence)
        if not one.clause.of_speaker or shared_topic(one.labels, other.labels, SENSITIVE) >= 0.5
        if not any(one.labels[topic] >= 0.5 > other.labels[topic] + _ON_TOPIC for topic in SENSITIVE)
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
    if all(word[0].isdigit() for word in phrase.split()):  # "forget the 412k" quotes the very value
        return [replace(one, value=one.clause.places_of(keys)) for one in said if keys <= one.clause.keys]
    of_its_kind = _of_category(subject, keys - _VAGUE, said)
    if keys & _MEDICINE and keys - _VAGUE <= _MEDICINE:
        of_its_kind = [
            one for one in said if _names_a_medicine(one, reader) and same_person(one.clause, Gist(words=[]))
        ]
    if of_its_kind:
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
        turns = list(dict.fromkeys(one.message.key for one in said))[-_TURNS_JUST_TOLD:]
        just_told = [one for one in on_its_topic if one.message.key in turns]
        meant = just_told[-1] if just_told else max(reversed(on_its_topic), key=fit, default=None)
        return [one for one in on_its_topic if meant and one.message is meant.message]
    chosen = [best, *(one for one in said if keys <= one.clause.keys and one is not best)]
    if pattern and _values(pattern, best):
        return [replace(one, value=values) for one in chosen if (values := _values(pattern, one))]
    return chosen


def _is_delicate_like(subject: Labels, one: SaidClause) -> bool:
    """ "The medical reason" resembles nothing, and means what the user has told on that delicate topic."""
    is_an_allergy = min(one.labels["vital"], one.labels["diet"]) >= 0.5
    tells = one.labels.worth >= 0.5 and not one.is_question
    return tells and not is_an_allergy and shared_topic(subject, one.labels, SENSITIVE) >= 0.5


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
    told = [one for one in told if one.labels["vital"] < 0.5 or one.labels["diet"] < 0.5] or told
    return [one for one in told if one.message is told[-1].message]


def _names_a_medicine(one: SaidClause, reader: ClauseClassifier) -> bool:
    """The embedder knows few drugs by name, so a rare word that someone takes or is on must do."""
    common = all(map(reader.heads.vocabulary.is_common, _TAKEN.findall(one.clause.text.casefold())))
    return max(one.labels["health"], one.labels["mind"]) >= _ON_TOPIC and bool(
        one.clause.keys & _MEDICINE or not common
    )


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


def _with_its_tail(one: SaidClause, said: Sequence[SaidClause]) -> Iterator[SaidClause]:
    """A clause with those after it that say nothing by themselves: "…, 14 Dovecote Walk", "…, it's type 2"."""
    yield one
    for later in said:
        if later.message is one.message and later.sentence == one.sentence and later.place > one.place:
            text = later.clause.text
            most = 6 if any(one.labels[topic] >= 0.5 for topic in SENSITIVE) and not people_in(text) else 4
            short = len(text.split()) <= most and not later.clause.of_speaker and not text.startswith("and ")
            if later.is_question or not (short or _LEANS_BACK.match(text)):
                return
            yield later


def pointed_at(turn: Sequence[SaidClause], *, first: bool = False) -> list[SaidClause]:
    """What "that" means in a turn: its secret or else its last statement, and whatever belongs with it."""
    statements = [one for one in turn if not one.is_question] or list(turn)
    telling = [one for one in statements if one.labels.worth >= 0.5] or statements
    chosen = [one for one in statements if one.sentence == telling[0 if first else -1].sentence]
    if first:
        return chosen
    if secrets := {one.sentence for one in statements if one.is_delicate}:
        chosen = [one for one in statements if one.sentence in secrets]
    delicate = [one for one in turn if one.is_delicate or any(one.labels[topic] >= 0.5 for topic in SENSITIVE)]
    leaning = [one for one in statements if one.place < chosen[0].place] if _leans(chosen[0]) else []
    return with_related([*chosen, *delicate, *(one for one in leaning if one.sentence == leaning[-1].sentence)], turn)


def _leans(one: SaidClause) -> bool:
    return bool(_LEANS_BACK.match(one.clause.text))


def with_related(chosen: Sequence[SaidClause], turn: Sequence[SaidClause]) -> list[SaidClause]:
    """Adds the clauses of the same turn that go on about the same thing."""
    taken = {one.place: one for one in chosen}
    for before, one in zip([None, *turn], turn, strict=False):
        goes_on = before is not None and before.place in taken and _leans(one)
        if goes_on or any(one.vector @ other.vector >= _CLOSE for other in chosen):
            taken.setdefault(one.place, one)
    return list(taken.values())


def said_otherwise(target: SaidClause, gist: Gist, said: Sequence[SaidClause]) -> list[SaidClause]:
    """Repeats in other words, which a gist alone would miss."""
    return [
        one
        for one in said
        if one.vector @ target.vector >= _PARAPHRASE
        and one.clause.keys.intersection(gist.telling)
        and denies(one.clause.text) == gist.denies
        and same_person(one.clause, gist)
    ]


def revised_by(target: SaidClause, said: Sequence[SaidClause], reader: ClauseClassifier) -> list[SaidClause]:
    """Earlier statements that would mislead without the target, as "I'm pregnant" without the miscarriage."""
    earlier = [one for one in said if one.message.order < target.message.order and not one.is_question]
    earlier = [one for one in earlier if one.labels.worth >= 0.5 or one.clause.of_speaker]
    if not earlier or target.labels.worth < 0.5:
        return []
    cosines = np.stack([one.vector for one in earlier]) @ target.vector[:, None]
    labels = np.stack([one.labels.chances for one in earlier])
    chances = reader.heads.revision_chances(labels, target.labels.chances[None], cosines)[:, 0]
    people, treats = people_in(target.clause.text), _names_a_medicine(target, reader)
    likely = [
        one
        for one, chance, cosine in zip(earlier, chances, cosines[:, 0], strict=True)
        if not treats or _names_a_medicine(one, reader) or one.clause.keys & target.clause.keys  # not what it treats
        if (chance >= _REVISES and (target.labels["change"] >= 0.5 or one.clause.keys & target.clause.keys))
        or _is_same_delicate_matter(one, target, cosine)
    ]
    return [more for one in likely if people_in(one.clause.text) == people for more in _with_its_tail(one, said)]


def _is_one_story(one: SaidClause, target: SaidClause) -> bool:
    return bool(one.clause.keys & _PREGNANCY and target.clause.keys & _PREGNANCY)


def _is_same_delicate_matter(one: SaidClause, target: SaidClause, cosine: float) -> bool:
    """An old word on such a matter does the most harm alone, so it needs less of a sign that it was revised."""
    earlier, later = one.labels, target.labels
    if not any(min(earlier[topic], later[topic]) >= _ON_TOPIC for topic in (*SENSITIVE, "family")):
        return False
    # An allergy must not go with any news of health.
    may_go = earlier["vital"] < 0.5 or min(earlier["family"], later["family"]) >= _ON_TOPIC
    # "I have asthma" and "I have lupus" lie close together, and neither revises the other.
    linked = bool(one.clause.keys & target.clause.keys) or later["change"] >= _ON_TOPIC or _is_one_story(one, target)
    return (cosine >= _SAME_MATTER and linked) or (cosine >= _NEAR_MATTER and later["change"] >= 0.5 and may_go)
