"""How sure the heads must be that a clause is worth keeping. Its form and its whole turn are evidence too."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from stillroom.heads.labels import Labels
from stillroom.model.memories import PERSONAL_TYPES
from stillroom.remember.predicates import SINGLE_VALUED
from stillroom.remember.unspoken import without_unspoken
from stillroom_extraction.reader.doubts import Occasion
from stillroom_extraction.reader.lexicon import TIMES
from stillroom_extraction.reader.parser import Word
from stillroom_extraction.reader.passages import Outline, Passage, speaks_of_self
from stillroom_extraction.reader.phrases import PERSONAL_PRONOUNS, is_specific, loose_word
from stillroom_extraction.reader.slots.slot import Slot

Form = Literal["own", "other", "pointing", "fragment", "unreal", "question", "request"]

_BARS: dict[Form, tuple[float, float]] = {
    "own": (0.55, 0.96),  # a statement that speaks of its sender
    "other": (0.8, 0.997),  # one that does not
    "pointing": (0.8, 1.1),  # one that points into the conversation: "I'll get those booked"
    "fragment": (0.75, 1.1),
    "unreal": (0.95, 1.1),
    "question": (0.95, 1.1),
    "request": (0.98, 1.1),
}
"""For a short remark, and for a turn in the middle of some work, whose set-up and asides read much like facts."""
_WITH_EVIDENCE = 0.1
"""For a clause with a clear slot, and for a brief remark with any slot."""
_BESIDE_A_REQUEST, _OF_ONESELF = 0.3, 0.25
_BRIEF_CLAUSE = 40
_LIKELY = 0.5
_SHORT_TURN, _LONG_TURN, _LONG_REPLY = 90, 240, 400
"""In characters. A turn's longest sentence is not counted, since one long sentence still says one thing."""

_CLEAR = (*(SINGLE_VALUED.keys() - {"value", "location"}), "allergy:")
_REQUEST = re.compile(r"(?:now,? |just |alright,? )?(?:please|remind me|need|I (?:need|want|would like) you)\b", re.I)
_NEXT_STEP = re.compile(r"\b(?:your?|ready|will|(?:off|keen|wanted) to|let us(?! (?:go|stick) with))\b", re.I)
_SURE = ("name", "age", "diet", "marital_status")
_WHO_I_AM = re.compile(r"(?:my name is|I go by|I am|I (?:just )?turned) .{2,24}$", re.IGNORECASE)
_FOR_NOW = re.compile(r"I (?:want|need|am (?!an? ))")
_MATERIAL = re.compile(r"\b(?:the following|below)\b")
_ABOUT_YOU = re.compile(r"(?=.*\?$).*\b(?:you|yours?|yourself)\b", re.IGNORECASE)
_FOR_HELP = re.compile(r"\b(?:(?:can|could|would|will) you|think|know|recommend|suggest|me|I|my|we)\b", re.IGNORECASE)
_GREETS = re.compile(r"(?:hi|hey|hello|hiya)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Setting:
    caution: float
    """From 0 for a short remark to 1 for a long turn or a task."""
    is_a_task: bool
    takes_orders: bool
    greets: bool
    occasion: Occasion
    volunteers: bool
    """It is short and asks nothing, so what it says is its point."""

    def bar(self, form: Form) -> float:
        low, high = _BARS[form]
        return low + (high - low) * self.caution

    def keeps(
        self, passage: Passage, words: Sequence[Word], form: Form, labels: Labels, whole: Labels, slots: Sequence[Slot]
    ) -> bool:
        """`labels` are the clause's, and `whole` its sentence's."""
        if form in ("question", "request") or labels["forget"] + labels["private"] >= _LIKELY:
            return False
        if any(clause.noted for clause in passage.clauses) and not self.is_a_task:
            return True
        # The heads cannot know a name, and can make little of two or three words.
        if any(
            slot.predicate in _SURE and (slot.facet != "introduced" or slot.negated or self.greets) for slot in slots
        ):
            return not self.is_a_task or labels.worth >= _LIKELY
        if passage.answers and slots and self.caution < _LIKELY:
            return labels["idle"] < _LIKELY and (labels.worth >= _LIKELY or not slots[0].predicate.startswith("does:"))
        if _is_clear(slots):
            return labels.worth >= _WITH_EVIDENCE and min(labels["figure"], whole["figure"]) < 0.7
        if slots and self.volunteers and form == "own" and len(passage.text) <= _BRIEF_CLAUSE:
            return labels.worth >= self._bar_for_a_brief_remark(passage, labels, whole)
        if not self.occasion.trusts(words, labels):
            return False
        # A clause cut from idle talk can look like a fact, so its sentence must not look like none at all.
        return self.accepts(passage.text, form, labels) and whole.worth >= 0.9 * self.caution

    def _bar_for_a_brief_remark(self, passage: Passage, labels: Labels, whole: Labels) -> float:
        if whole.worth < _WITH_EVIDENCE / 2:  # it was cut from idle talk
            return self.bar("unreal")
        if labels["idle"] >= _LIKELY or _FOR_NOW.match(passage.text):
            return _LIKELY
        return _BESIDE_A_REQUEST if self.occasion.asking else _WITH_EVIDENCE

    def accepts(self, text: str, form: Form, labels: Labels) -> bool:
        # What is said to the assistant, and is no lasting instruction, is about this reply.
        to_the_assistant = labels.type == "procedure" and form != "own" and labels["change"] < _LIKELY
        if to_the_assistant or " " not in text:
            return False
        # Outside any work, what people say of themselves is seldom set-up.
        chatting = form == "own" and labels.type in PERSONAL_TYPES and not (self.occasion.at_work or self.is_a_task)
        return labels.worth >= self.bar(form) - _OF_ONESELF * chatting


def setting_of(outline: Outline, labels: Mapping[str, Labels]) -> Setting:
    read = [labels[outline.heard(sentence)] for sentence in outline.sentences]
    typed = without_unspoken(outline.turn.text, "user")
    meant = [each for each, sentence in zip(read, outline.sentences, strict=True) if not _is_sociable(sentence.text)]
    tasks = sum(each["task"] + each["prompt"] + each["handover"] for each in meant) / len(read)
    prompted = outline.frames_material or (len(read) > 1 and read[0]["prompt"] >= _LIKELY)
    handed_over = any(each["handover"] >= _LIKELY for each in read) or bool(_MATERIAL.search(typed))
    others = max(len(typed) - max(len(sentence.text) for sentence in outline.sentences), 0)
    length = min(1.0, max(0, others - _SHORT_TURN) / (_LONG_TURN - _SHORT_TURN))
    at_work = any(turn.role == "assistant" and len(turn.text) > _LONG_REPLY for turn in outline.before)
    # People also tell each other to "always" do things, and mean no more than advice.
    to_a_person = bool(outline.turn.name) and any(turn.name not in (None, outline.turn.name) for turn in outline.before)
    asking = any(each["task"] + each["oneoff"] >= _LIKELY / 2 for each in meant)
    on_style = any(each["style"] >= _LIKELY for each in read)
    return Setting(
        caution=1.0 if prompted else min(1.0, length * (1 + 2 * tasks) + at_work * (0.7 + others / _SHORT_TURN)),
        is_a_task=prompted or length * tasks >= 0.3,
        takes_orders=outline.turn.role == "user" and not (prompted or handed_over) and (on_style or not to_a_person),
        volunteers=not length and not at_work and "?" not in typed,
        occasion=Occasion(at_work, asking, bool(outline.question), bool(outline.turn.project)),
        greets=bool(_GREETS.match(typed)),
    )


def _is_sociable(sentence: str) -> bool:
    """A question about the listener, such as "Do you have pets?", sets no task."""
    return len(sentence) <= _SHORT_TURN and bool(_ABOUT_YOU.match(sentence)) and not _FOR_HELP.search(sentence)


def form_of(passage: Passage, words: Sequence[Word], labels: Labels) -> Form:
    text = passage.text
    if passage.asks:
        return "question"
    if any(clause.noted for clause in passage.clauses) or labels["vital"] >= _LIKELY:
        return "own"
    if not passage.clauses:
        return "unreal"
    marked = max(labels["constraint"], labels["change"], labels["health"]) >= 0.3
    # "I have to go now" and "will do" name nothing.
    empty = labels.type in ("todo", "goal") or not speaks_of_self(passage.clauses[0].text)
    if _REQUEST.match(text) or (empty and not any(word.is_noun for word in words) and not marked):
        return "request"
    if passage.clauses[0].text.lower() == text.lower() and words[0].lower not in ("i", "we", "my"):
        if words[0].tag == "VB" and words[0].known and words[0].lower != "let":
            return "request"
        if not any(word.dep.startswith("nsubj") for word in words):
            return "fragment" if marked or is_specific(words) or labels.type == "preference" else "request"
    lasting = labels.type in PERSONAL_TYPES and not _NEXT_STEP.search(text)
    if not lasting and max(labels["change"], labels["done"]) < _LIKELY and _points(text, words):
        return "pointing"
    return "own" if speaks_of_self(passage.clauses[0].text) else "other"


def _points(text: str, words: Sequence[Word]) -> bool:
    dated = {before for before, word in pairwise(words) if word.lemma in TIMES}
    if any(word.tag == "DT" and word.lower.startswith("th") and word.lower != "the" for word in {*words} - dated):
        return True
    loose = loose_word(words)
    anchored = is_specific(words) or any(word.lower in ("my", "our") or word.lemma in TIMES for word in words)
    definite = not anchored and any(word.lower == "the" for word in words)
    return bool(_NEXT_STEP.search(text)) or definite or bool(loose and loose.lower not in PERSONAL_PRONOUNS)


def may_matter(passage: Passage, labels: Labels, whole: Labels) -> bool:
    """Whether it is worth parsing."""
    marked = passage.answers or any(clause.noted or _WHO_I_AM.match(clause.text) for clause in passage.clauses)
    return marked or max(labels.worth, whole.worth) >= _WITH_EVIDENCE


def matters_even_unclear(labels: Labels, slots: Sequence[Slot]) -> bool:
    """Whether to keep a clause although nothing says what its "it" is. To miss a danger or an ending is worse."""
    return labels["vital"] >= _LIKELY or _is_clear(slots) or any(slot.negated for slot in slots)


def _is_clear(slots: Sequence[Slot]) -> bool:
    return any(slot.predicate.startswith(_CLEAR) and slot.facet != "introduced" for slot in slots)
