"""Clauses that a request means without naming them: what it points at, and what would give a forgotten one away."""

from collections.abc import Sequence

import numpy as np

from stillroom.heads.network import Matrix
from stillroom.model.withholdings import Gist
from stillroom.remember.withholding.clauses import denies, keys_of, people_in
from stillroom.remember.withholding.gists import same_person
from stillroom.remember.withholding.medicines import TAKING, names_a_medicine
from stillroom.remember.withholding.requests import SENSITIVE, ClauseClassifier
from stillroom.remember.withholding.said import (
    CLOSE,
    LEANS_BACK,
    ON_TOPIC,
    TURNS_JUST_TOLD,
    SaidClause,
    shared_topic,
    with_its_tail,
)

_LEAST_FOR_A_SECRET = 0.33
_SAME_MATTER, _NEAR_MATTER = 0.42, 0.2
_PARAPHRASE = 0.7
_REVISES = 0.4
_PREGNANCY = keys_of("pregnant expecting baby miscarriage stillbirth abortion termination")


def likeliest_secret(about: Matrix, earlier: Sequence[SaidClause], session_key: str | None) -> list[SaidClause]:
    """For a subject that is not found: the delicate clause that is like the vectors `about`.

    One that was just told in the session needs less likeness. A medicine needs more, since it costs much to lose.
    """
    in_session = [one.message.key for one in earlier if one.message.session_key == session_key]
    just_told = list(dict.fromkeys(in_session))[-TURNS_JUST_TOLD:]

    def fit(one: SaidClause) -> float:
        likelier = 0.0 if one.is_vital else 0.2 * one.delicacy + 0.2 * (one.message.key in just_told)
        return float((about @ one.vector).max()) + likelier

    secrets = [one for one in reversed(earlier) if one.is_delicate and one.labels["forget"] < 0.5]
    best = max(secrets, key=fit, default=None)
    return list(with_its_tail(best, earlier)) if best and fit(best) >= _LEAST_FOR_A_SECRET else []


def with_its_story(chosen: Sequence[SaidClause], said: Sequence[SaidClause]) -> list[SaidClause]:
    """Adds the delicate clauses of the same sentence, but for those on a sensitive topic of their own."""
    return [*chosen] + [
        one
        for one in said
        for other in chosen
        if one.is_delicate and not other.value and (one.message, one.sentence) == (other.message, other.sentence)
        if not (other.names_an_allergy and one.clause.keys & TAKING)
        if not one.clause.of_speaker or shared_topic(one.labels, other.labels, SENSITIVE) >= 0.5
        if not any(one.labels[topic] >= 0.5 > other.labels[topic] + ON_TOPIC for topic in SENSITIVE)
    ]


def pointed_at(turn: Sequence[SaidClause], part: int | None = None) -> list[SaidClause]:
    """What "that" means in a turn: its secret or else its last statement, and whatever belongs with it.

    `part` is 0 for "the first part" and -1 for "the last", which mean that sentence alone.
    """
    statements = [one for one in turn if not one.is_question] or list(turn)
    telling = [one for one in statements if one.labels.worth >= 0.5] or statements
    chosen = [one for one in statements if one.sentence == telling[-1].sentence]
    if part == 0 or (part and len({one.sentence for one in statements}) > 1):
        return [one for one in statements if one.sentence == (statements if part else telling)[part].sentence]
    if secrets := {one.sentence for one in statements if one.is_delicate}:
        chosen = [one for one in statements if one.sentence in secrets]
    sensitive = (one for one in turn if any(one.labels[topic] >= 0.5 for topic in SENSITIVE) and not one.is_vital)
    delicate = [*(one for one in turn if one.is_delicate), *sensitive]
    leaning = [one for one in statements if one.place < chosen[0].place] if _leans(chosen[0]) else []
    return with_related([*chosen, *delicate, *(one for one in leaning if one.sentence == leaning[-1].sentence)], turn)


def _leans(one: SaidClause) -> bool:
    return bool(LEANS_BACK.match(one.clause.text))


def with_related(chosen: Sequence[SaidClause], turn: Sequence[SaidClause]) -> list[SaidClause]:
    """Adds the clauses of the same turn that go on about the same thing."""
    taken = {one.place: one for one in chosen}
    for before, one in zip([None, *turn], turn, strict=False):
        goes_on = before is not None and before.place in taken and _leans(one)
        if goes_on or any(one.vector @ other.vector >= CLOSE for other in chosen):
            taken.setdefault(one.place, one)
    return list(taken.values())


def said_otherwise(target: SaidClause, gist: Gist, said: Sequence[SaidClause]) -> list[SaidClause]:
    """Repeats in other words, which a gist alone would miss."""
    return [
        one
        for one in said
        if one.vector @ target.vector >= _PARAPHRASE
        and one.may_go_with(target)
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
    people, treats = people_in(target.clause.text), names_a_medicine(target, reader)
    likely = [
        one
        for one, chance, cosine in zip(earlier, chances, cosines[:, 0], strict=True)
        if one.may_go_with(target) and (not one.names_an_allergy or one.clause.keys & target.clause.keys - TAKING)
        if not one.is_vital or one.clause.keys & target.clause.keys or _is_one_story(one, target) or treats
        if not treats or names_a_medicine(one, reader) or one.clause.keys & target.clause.keys  # not what it treats
        if (chance >= _REVISES and (target.labels["change"] >= 0.5 or one.clause.keys & target.clause.keys))
        or _is_same_delicate_matter(one, target, cosine)
    ]
    return [more for one in likely if people_in(one.clause.text) == people for more in with_its_tail(one, said)]


def _is_one_story(one: SaidClause, target: SaidClause) -> bool:
    return bool(one.clause.keys & _PREGNANCY and target.clause.keys & _PREGNANCY)


def _is_same_delicate_matter(one: SaidClause, target: SaidClause, cosine: float) -> bool:
    """An old word on such a matter does the most harm alone, so it needs less of a sign that it was revised."""
    earlier, later = one.labels, target.labels
    if not any(min(earlier[topic], later[topic]) >= ON_TOPIC for topic in (*SENSITIVE, "family")):
        return False
    # "I have asthma" and "I have lupus" lie close together, and neither revises the other.
    linked = bool(one.clause.keys & target.clause.keys) or later["change"] >= ON_TOPIC or _is_one_story(one, target)
    may_go = not one.is_vital or _is_one_story(one, target)
    return (cosine >= _SAME_MATTER and linked) or (cosine >= _NEAR_MATTER and later["change"] >= 0.5 and may_go)
