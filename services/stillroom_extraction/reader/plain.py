"""Restates a part of a sentence as clauses that begin with their subject, which is the form that the grammar reads."""

import re
from dataclasses import dataclass, replace

from stillroom_extraction.reader.lexicon import DIETS, RELATION, TIMES, any_of


@dataclass(frozen=True)
class PlainClause:
    text: str
    exact: bool = True
    """It says just what the sender said, so a fact may be worded from it. Otherwise it only serves to find a slot."""
    noted: bool = False
    """The sender asked for it to be remembered."""


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


CHATTER = _pattern(
    r"""(?:(?:oh|ah|ok|okay|alright|so|and|but|well(?=,|\ I\b)|yes|yeah|yea|yep|yup|nope|nah|no(?=,|\ I\b|\ wait)|hi|hey
      |hello|wow|hmm+|oops|sorry|wait|also|plus|anyways?|actually|honestly|personally|unfortunately|sadly|btw|then
      |by\ the\ way|(?:thanks|sure|right|cool|great|you\ know)(?=,)|although|though|because|given\ that|now\ that
      |(?:like|as)\ I\ (?:said|mentioned|told\ you)(?:\ before|\ earlier)?(?=,|\ I\b|\ my\b)
      |(?:since|as|that)(?=\ (?:I|we|my|our)\b)|for\ context|(?:update|correction|typo)(?=[:,])|in\ fact|scratch\ that
      |in\ real\ life|(?:it\ )?turns\ out|I\ meant?(?=,|\ I\b|\ my\b)|speaking\ of\ [\w' -]{2,50}(?=,|$)
      |did\ I\ mention)\b(?!-)[\s,:!.-]*)+"""
)
POLITE = (
    r"(?:(?:please|just|(?:can|could|would|will)\ you|I\ (?:want|need|would\ like)\ you\ to|you\ (?:should|must)),?\ )*"
)
_TAIL = 32
_TRAILING = _pattern(
    r"(?:[\s,](?:btw|by\ the\ way|though|too|as\ well|fyi|(?<!to\ )please|thanks|actually|honestly|unfortunately"
    r"|anyway|after\ all|at\ all|if\ (?:it|that)\ (?:matters|helps))|,\ ?(?:ok|sorry|you\ know)|[\s,.!?…:;-])"
    rf"{{1,{_TAIL}}}$"
)
_NAME = r"(?-i:(?:(?:Dr|Mr|Mrs|Ms|Prof)\.?\ )?[A-Z][^\W\d_]+(?:[ -][A-Z][^\W\d_]+)?)"
_TASK = _pattern(
    rf"""{POLITE}(?:remind\ me\ (?P<when>(?:[\w:]+\ ){{1,5}}?)??to|(?:set|add)\ a\ reminder\ to|to-?do:|note\ to\ self:
      |(?:do\ not\ let\ me\ forget|I\ (?:must|need\ to|have\ to)\ (?:remember|not\ forget))\ to)\ (?P<task>.+)"""
)
_NOTE = _pattern(
    rf"""{POLITE}(?:remember(?:\ this)?|(?:keep|bear)\ in\ mind|(?:make\ a\ |take\ )?note(?<!^note)|do\ not\ forget|fyi
      |for\ (?:the\ record|future\ reference)|so\ you\ know)
      (?:\ that\b|[:,]|(?=\ (?:I|we|my|our|the)\b))\ ?(?P<note>.+)"""
)
_SOMEONE_ELSE = _pattern(
    r"""(?:it\ (?:is|was)\ (?:actually\ )?)?(?P<who>my\ [\w -]{2,30}?)\ (?:(?:is\ the\ one\ )?(?:who|that)\ )?
      (?P<verb>is\ the\ one(?:\ with)?|is|has|\w+s(?!\ (?:is|has|who)\b))\ (?P<rest>.+?),?\ (?:and\ )?not\ (?:me|I)"""
)
_NOT_ME = _pattern(
    r"(?:it\ is\ not\ me|I\ am\ not\ the\ one)\ (?:(?:who|that)\ (?P<verb>\w+)\ |(?P<with>with\ ))?(?P<rest>.+)"
)
_FRONTED = _pattern(r"(?P<front>(?:[^\s,]+\ ){0,6}?[^\s,]+),?\ (?P<rest>(?:I|we)\ .*)")
_ADVERBIAL = _pattern(r"(?:on|in|at|for|since|from|every|most|starting|beginning|effective|come|as\ of|now$)\b")
_SUBJECT = _pattern(r"(?:I|we|my|our|the|he|she|his|her)\b")
_RESTATED = [
    (_pattern(source), plain, exact)
    for source, plain, exact in (
        (rf"({_NAME}),\ (my\ [\w -]{{2,30}}),\ (.+)", r"\2 \1 \3", True),
        (rf"((?:my|our)\ [\w -]{{2,30}}?),\ ({_NAME}),\ (.+)", r"\1 \2 \3", True),
        (r"(?:\w+\ )*calls?\ me\ ((?-i:[A-Z])\w+|\w+$).*", r"I go by \1", False),
        (rf"I\ am\ ({_NAME}),\ .+", r"I am \1", False),
        (r"(?>(my\ [\w' ]+\ is)\ not\ )[\w ]+,\ (?:it\ is|its)\ (.+)", r"\1 actually \2", False),
        (r"I\ never\ said\ (?:that\ )?I\ (?:am|was)\ (.+)", r"I am not \1", False),
        (r"(?:let\ us|we\ will)\ ((?:go\ with|stick\ with|switch\ to|use)\ .+)", r"We decided to \1", False),
        (rf"(?:my\ {RELATION}\ and\ I|me\ and\ my\ {RELATION})\ (.+)", r"We \1", False),
        (r"(?:as|being)\ (an?\ [^,]+)$", r"I am \1", False),
        (r"((?!I\ |it\ |th)[\w ]{2,30})\ is\ (?:now\ )?my\ (?:\w+\ )?(favou?rite\ \w+)$", r"My \2 is \1", False),
        (rf"home\ is\ (?:now\ )?(?:in\ )?({_NAME}.*)", r"I live in \1", False),
        (r"((?:[\w-]+\ )?[\w-]+)\ here$", r"I am a \1", False),
    )
]
_LEAD = r"(?:(?:just|finally|recently|still|currently|really|never|already|originally|now|no\ longer|not)\ )*"
_LEFT_OUT = [
    (subject, _pattern(_LEAD + source))
    for subject, source in (
        ("I have", r"been\b"),
        ("My", rf"(?:name\ is|favou?rite\ \w+\ is|{RELATION}\ (?:is|has|\w+s|\w+ed)\ )"),
        ("I am", rf"(?:allergic|\w+\ intolerant|based|married|engaged|from|{any_of(DIETS)})\b"),
        ("I am", r"(?:living|working|moving|starting)\b"),
        ("I", r"(?:\w{3,}ed|got|went|bought|took|ran|quit|sold|had|gave\ up|left|love|hate|prefer|live|work)\ "),
        ("I", r"(?:can\ not|do\ not\ (?:eat|drink|like|own|live|work)|need\ to|have\ to|want\ to)\ "),
    )
]


def without_chatter(text: str) -> str:
    opening = CHATTER.match(text := text.lstrip(" ,.-("))
    text = text[opening.end() if opening else 0 :]
    return text[:-_TAIL] + _TRAILING.sub("", text[-_TAIL:])


def plain_clauses(text: str) -> list[PlainClause]:
    """`text` is written out and has no chatter around it. There is always a clause, though maybe with no subject."""
    if task := _TASK.match(text):
        return [PlainClause(f"I need to {task['task']} {task['when'] or ''}".strip(), noted=True)]
    if (note := _NOTE.match(text)) and not re.search(r"\byour?\b", note["note"]):
        return [replace(clause, noted=True) for clause in plain_clauses(note["note"])]
    if other := _SOMEONE_ELSE.fullmatch(text):
        verb = {"is the one": "is", "is the one with": "has"}.get(other["verb"], other["verb"])
        return [PlainClause(f"{other['who']} {verb} {other['rest']}"), _denial(verb, other["rest"])]
    if other := _NOT_ME.fullmatch(text):
        return [_denial(other["verb"] or ("has" if other["with"] else "is"), other["rest"])]
    return [_subject_first(text)]


def _denial(verb: str, rest: str) -> PlainClause:
    denied = {"is": "am not", "has": "do not have"}.get(verb) or f"do not {re.sub('(?<=ch|sh|ss)es$|s$', '', verb)}"
    return PlainClause(f"I {denied} {rest}")


def _subject_first(text: str) -> PlainClause:
    for pattern, plain, exact in _RESTATED:
        if found := pattern.match(text):
            return PlainClause(found.expand(plain), exact)
    if _SUBJECT.match(text):
        return PlainClause(text)
    if fronted := _FRONTED.match(text):
        front = fronted["front"]
        if _ADVERBIAL.match(front) or front.split()[-1].lower().removesuffix("s") in TIMES:
            exact = front.lower().startswith(("for ", "on ", "last ", "yesterday", "today")) and front.count(" ") < 2
            return PlainClause(f"{fronted['rest']} {lowered(front)}", exact)
    subject = next((subject for subject, pattern in _LEFT_OUT if pattern.match(text)), None)
    return PlainClause(f"{subject} {lowered(text)}" if subject else text, exact=False)


def lowered(text: str) -> str:
    return text if text[1:2].isupper() else text[:1].lower() + text[1:]
