"""Lasting instructions to the assistant. They enter every context, so both their form and the heads must show one."""

import re

from stillroom.heads.labels import Labels
from stillroom.remember.predicates import about
from stillroom_extraction.reader.lexicon import words
from stillroom_extraction.reader.parser import Word
from stillroom_extraction.reader.phrases import key, keyed, starts
from stillroom_extraction.reader.plain import POLITE
from stillroom_extraction.reader.slots.alternatives import kind_of
from stillroom_extraction.reader.slots.slot import Slot

_SAID_TO_LAST = 0.3
"""The least chance of being an instruction for an order that says that it lasts."""
_UNMARKED = 0.9

_FLAGS = re.IGNORECASE | re.VERBOSE
_FROM_NOW = (
    r"from\ (?:now|here)\ on(?:\ out)?|(?:going|moving)\ forward|in\ (?:the\ )?future|by\ default|at\ all\ times"
)
_OCCASION = r"when(?:ever)?|(?:every|each|any)\ ?time"
_LASTING = re.compile(rf"\b(?:{_FROM_NOW}|always|never|ever|stop\ using|whenever|(?:every|each|any)\ time)\b", _FLAGS)
_ON_ASKING = re.compile(rf"\b(?:{_OCCASION})\ I\ (?:ask|request|say|mention|share|send|paste)\b", _FLAGS)
_AROUND = re.compile(rf"^(?:(?:{_FROM_NOW})[,:]?\ )?{POLITE}(?:remember\ to\ )?|,?\ (?:{_FROM_NOW})$", _FLAGS)
_NO_ORDER = re.compile(
    rf"""(?!(?:{_OCCASION})\b)(?:I|we|my|our|if|for|so|one|like|as|an?|it|that|this
      |they|he|she|their|his|her|the|there|what|how|why|which|is|are|do\ (?:you|I)|does|should|call\ me
      |you\ (?:are|were|do|have|can)|\w+\ (?:is|are)|\w{{3,}}ing|(?:always|never)\ (?:mind|been|had|\w+ed))\b""",
    _FLAGS,
)
_WISH = re.compile(
    r"I\ (?:would\ |do\ not\ |never\ |always\ )?(?:prefer|like|rather|want|appreciate)\b.*\byour?\b", _FLAGS
)
_LANGUAGES = words("""english french german spanish italian portuguese dutch polish swedish danish norwegian finnish
    czech greek hungarian romanian russian ukrainian turkish arabic hebrew persian hindi urdu bengali tamil chinese
    mandarin cantonese japanese korean vietnamese thai indonesian swahili catalan welsh""")
_FORBIDDING = words("never not stop no avoid")
_ORDERING = words("always use give include add answer reply respond")
_ABOUT_REPLIES = words("""always only just ever do please in to with me your all use answer reply respond response speak
    talk write switch back instead again anymore""")


def order_in(text: str) -> str:
    """What a written-out clause tells its reader to do, without "please" and "from now on", if it has that form."""
    order = _AROUND.sub("", text)
    return order if " " in order and not re.fullmatch(_FROM_NOW, order, _FLAGS) and not _NO_ORDER.match(order) else ""


def names_an_occasion(text: str) -> bool:
    """Whether an order is for each time that something is asked, and so outlasts the task at hand."""
    return bool(_ON_ASKING.search(text))


def is_instruction(text: str, labels: Labels, *, in_a_task: bool) -> bool:
    """Within a long task, an order is about that task unless it says otherwise."""
    if not order_in(text) and not _WISH.match(text) and not re.match(rf"(?:{_FROM_NOW}),?\ \w", text, _FLAGS):
        return False
    if in_a_task:
        return (
            bool(re.search(_FROM_NOW, text, _FLAGS) or names_an_occasion(text)) and labels["procedure"] >= _SAID_TO_LAST
        )
    return labels["procedure"] >= (_SAID_TO_LAST if _LASTING.search(text) else _UNMARKED)


def instruction_slot(order: list[Word]) -> Slot:
    topic = [word for word in order if word.lower not in _ORDERING | _FORBIDDING and word.lemma not in _ORDERING]
    forbids = starts(order, "never", "stop", "no", "avoid") or starts(order[1:], "not")
    choices = [keyed(word) for word in topic if kind_of(keyed(word)) in ("units", "temperature", "indentation")]
    contest = kind_of(choices[0]) if len(choices) == 1 and not re.match(_OCCASION, order[0].lower, _FLAGS) else None
    if language := _reply_language(order):
        contest, choices, forbids = "language", [language[0]], language[1]
    value = choices[0] if contest else key(topic) or key(order)
    exclusive = bool(contest) and not forbids
    return Slot(about("instruction", contest or value), value, "procedure", exclusive=exclusive, negated=forbids)


def _reply_language(parsed: list[Word]) -> tuple[str, bool] | None:
    """The language that an order is about, if it is about nothing else, and whether it forbids it."""
    wanted: list[str] = []
    refused: list[str] = []
    forbidding = False
    for word in parsed:
        if word.lower in _LANGUAGES:
            (refused if forbidding else wanted).append(word.lower)
        elif word.lower in _FORBIDDING or word.lower == "of":
            forbidding = True
        elif word.lower == ",":
            forbidding = False
        elif word.lower not in _ABOUT_REPLIES and word.lemma not in _ABOUT_REPLIES:
            return None
    named = wanted or refused
    return (named[0], not wanted) if len(named) == 1 else None
