"""Asks each kind of slot in turn."""

from dataclasses import replace

from stillroom.heads.labels import Labels
from stillroom.remember.predicates import about
from stillroom_extraction.reader.lexicon import ONE_OF_MANY, words
from stillroom_extraction.reader.phrases import is_specific, key, keyed, loose_word
from stillroom_extraction.reader.slots.identity import identity
from stillroom_extraction.reader.slots.likes_and_uses import habit, practice
from stillroom_extraction.reader.slots.places import place
from stillroom_extraction.reader.slots.slot import Slot
from stillroom_extraction.reader.slots.tasks import decision, deed, intention
from stillroom_extraction.reader.slots.things_and_settings import adjustment, belonging
from stillroom_extraction.reader.statement import Statement

_ONLY_ONE = words("boss manager doctor gp dentist therapist landlord vet")


def slot_of(s: Statement, labels: Labels) -> Slot | None:
    if not s.own and not s.relation:
        return belonging(s)
    if s.relation and s.verb in ("die", "pass away") and s.is_news and all(w.tag != "POS" for w in s.subject):
        name = key([word for word in s.subject if word.is_name])
        return Slot(about("has", keyed(s.relation)), "1", "relationship", negated=True, detail=name, thing="")
    found = place(s, labels) or identity(s)
    # "I don't like it" says what it says, but not of what.
    if not found and not loose_word(s.body):
        found = decision(s) or adjustment(s) or intention(s) or habit(s) or deed(s) or practice(s)
    if found and s.is_passing and not found.predicate.startswith(("task:", "age", "birthday")):
        # A week with no tennis, or a month in Lisbon, ends nothing.
        found = replace(found, exclusive=False, changed=False, detail=f"{found.detail} {key(s.rest)} meanwhile".strip())
    if not found or not s.relation:
        return found
    # Two sentences about "my friend", or two names for "my brother", may be about two people.
    naming = found.predicate == "name"
    several = s.relation.lemma not in _ONLY_ONE if naming else s.relation.lemma in ONE_OF_MANY
    one = not several or is_specific(s.subject) or s.corrects or (s.changed and naming)
    return replace(found, type="relationship", exclusive=found.exclusive and one)
