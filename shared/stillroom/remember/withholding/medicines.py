"""Which clauses tell of a medicine that someone takes, and which give its dose without naming it."""

import re
from collections.abc import Iterator, Sequence

from stillroom.remember.withholding.clauses import keys_of, people_in
from stillroom.remember.withholding.requests import ClauseClassifier
from stillroom.remember.withholding.said import ON_TOPIC, SaidClause

MEDICINE = keys_of("meds medication medications medicine pills tablets prescription drugs")
TAKING = MEDICINE | keys_of("take taking took")
"""Two clauses that share only such words are not about one thing."""

_TAKEN = re.compile(
    r"\b(?:take|taking|on|started|starting|prescribed(?: me)?|(?:tapering|coming) off) (?:\d+ ?mg (?:of )?)?([a-z]+)"
)
_AMOUNT = re.compile(r"\d ?(?:mgs?|mcg|[uµμ]g|iu|m(?:illi|icro)grams?)\b(?! of)", re.IGNORECASE)
_DOSE = re.compile(r"\bdos(?:e|age)\b(?! of)")
_WORD = re.compile(r"\b[a-z]{4,}\b")
_FAINTLY = 0.05
_ENDINGS = ("in", "ine", "ol", "ole", "ide", "pam", "pram", "pril", "artan", "sone", "fen", "mab", "ium")
_PRESCRIBERS = keys_of("doctor gp psychiatrist nurse")
_OF_A_DOSE = TAKING | _PRESCRIBERS | keys_of("dose dosage milligrams micrograms upped halved tapering bumped")


def names_a_medicine(one: SaidClause, reader: ClauseClassifier) -> bool:
    return _may_name_a_medicine(one, reader) and _is_of_health(one) and not one.names_an_allergy


def medicines_in(said: Sequence[SaidClause], reader: ClauseClassifier) -> list[SaidClause]:
    """To the heads, a brand such as Truvada is on no topic at all."""
    unplaced = (one for one in said if not one.labels.topics and one.labels["health"] >= _FAINTLY)
    brands = {one.place for one in unplaced if _may_name_a_medicine(one, reader) and not one.is_question}
    return [one for one in said if one.place in brands or names_a_medicine(one, reader)]


def its_doses(target: SaidClause, said: Sequence[SaidClause], reader: ClauseClassifier) -> Iterator[SaidClause]:
    """ "They upped it to 100 mg" is about the medicine that was named last. In another session it must say "dose"."""
    if target.value or not (_may_name_a_medicine(target, reader) or _AMOUNT.search(target.clause.text)):
        return
    people = _PRESCRIBERS | people_in(target.clause.text)
    for one in (one for one in said if one.place > target.place):
        text, is_near = one.clause.text.casefold(), one.message.session_key == target.message.session_key
        is_a_dose = _DOSE.search(text) or (is_near and _AMOUNT.search(text))
        named = [word for word in _WORD.findall(text) if _may_be_a_drug(word, reader)] if is_a_dose else []
        if is_a_dose or _is_of_health(one) or _may_name_a_medicine(one, reader):
            named += [*_taken_in(one), *filter(_ends_like_a_drug, _WORD.findall(text))]
        if keys_of(" ".join(named)) - _OF_A_DOSE - target.clause.keys:
            return  # another medicine
        if is_a_dose and people_in(text) <= people:
            yield one


def _may_name_a_medicine(one: SaidClause, reader: ClauseClassifier) -> bool:
    return bool(one.clause.keys & MEDICINE) or any(_may_be_a_drug(word, reader) for word in _taken_in(one))


def _may_be_a_drug(word: str, reader: ClauseClassifier) -> bool:
    """The embedder knows few drugs by name, so a rare word must do, or a common one that ends as their names do."""
    return not reader.heads.vocabulary.is_common(word) or _ends_like_a_drug(word)


def _ends_like_a_drug(word: str) -> bool:
    return len(word) >= 7 and word.endswith(_ENDINGS)


def _taken_in(one: SaidClause) -> list[str]:
    return _TAKEN.findall(one.clause.text.casefold())


def _is_of_health(one: SaidClause) -> bool:
    return max(one.labels["health"], one.labels["mind"]) >= ON_TOPIC
