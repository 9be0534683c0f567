"""Cuts a sentence where a new subject begins, and tells the parts that ask from those that tell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from stillroom_extraction.reader.prose import Sentence

_SUBJECT = r"(?:i|i'?m|i'?ve|i'(?:ll|d)|we|we'?(?:re|ve|ll)|(?:he|she|it|they|that|there)(?:'\w+)?|hes|shes|its)\b"
_OWNED = (
    r"(?:my|our|his|her|the)\ (?:[\w'-]+\ ){0,3}?(?:[\w-]+'s\ (?:an?|in|not)|is|are|was|were|has|have|had|will|does|did"
    r"|(?:is|are|was|were|has|have|had|do|does|did|ca|wo|[cw]ould|should)n'?t|[\w-]+\ (?:\w{2,}ed|told|said|got|gave"
    r"|took|went|came|made|(?:live|work|love|hate|like|run|play|use|need|want|know|start|make|keep)s?))\b"
)
_AUXILIARY = r"(?:can|could|would|will|should|shall|do|does|did|is|are|am|was|were|have|has|may)(?:n'?t)?"
_ASKING = rf"""(?:{_AUXILIARY}\ (?:you|u|i|we|there)\b|(?:what|which|how|where|when|why|who)(?:'?s\b
    |\ (?!I\ |we\ )(?:[\w-]+\ ){{0,2}}?{_AUXILIARY}\ (?:i|you|u|we|it|the|a|an|my|some|this|that|be)\b|\ about\b)
    |any\ (?:\w+\ )?(?:tips|ideas?|advice|suggestions?|recommendations?|recs|thoughts)\b|please\b|pls\b)"""
_IMPERATIVE = r"""(?:give|tell|show|help|suggest|recommend|explain|write|find|list|make|keep|let|don'?t|do\ not|always
    |never|avoid|remind|use|be|skip|plan|call\ me|go\ easy|no)\b"""
_REASON = r"""because|'?cause|cuz|coz|bc|since|now\ that|as|being\ that|seeing\ as
    |(?:given|considering|(?:bearing|keeping)\ in\ mind)(?:\ that)?"""
_JOINT = re.compile(
    rf"""(?:(?<!\s)\s+)?(?:;|\s[-–—]+\s|[–—]|(?<=[a-z])-\s|:\s|\.\.\.+)\s*(?P<stop>)
      | ,?\s(?:especially\ |mainly\ |just\ )?(?P<reason>{_REASON})\s(?={_SUBJECT}|{_OWNED})
      | ,?\s(?P<contrast>but|although|(?:even\ )?though|yet|so|(?-i:plus)|whereas|and\ (?:so|also|then)|btw)\b,?\s
          (?=(?:(?:now|also|then|lately|recently|today|yesterday|these\ days|(?:last|next|this)\ \w+),?\ )?
          (?:{_SUBJECT}|{_OWNED}|{_ASKING}|{_IMPERATIVE}|if\b))
      | ,?\sbtw\b,?\s(?P<aside>)
      | ,?\s(?P<addition>and|or|&)\s(?=(?:(?:now|lately|recently|today|yesterday|(?:last|next|this)\ \w+),?\ )?
          (?:{_SUBJECT}|{_OWNED}|{_ASKING}))
      | ,\s*(?P<comma>)(?={_SUBJECT}|{_OWNED}|{_ASKING}|(?:what|which|how|where|why|if|unless|any|whether|nice\ to
          |thanks|is\ (?:it|that|this)|does|so|but|now\ i|remind\ me|call\ me|{_IMPERATIVE}\ me)\b
          |(?-i:[A-Z][a-z]+)(?:'s\ an?|\ is)\ |{_AUXILIARY}\ [^,]{{0,200}}\?$)
      | \s(?P<run_on>)(?={_ASKING}|(?-i:i|im|ive|i'm|i've|I'm|I've)\s)""",
    re.IGNORECASE | re.VERBOSE,
)
_QUESTION = re.compile(
    rf"""(?:(?:so|and|but|ok|okay|hey|hi|hmm|also|well|btw|wait|anyways?|oh|now|right|um|actually),?\ )*
    (?:(?:what|which|how|where|why|who)(?:'?s)?\b
    |any\ (?:\w+\ )?(?:tips|ideas?|advice|suggestions?|recommendations?|recs|thoughts)\b
    |any\ (?:\w+\ ){{1,2}}(?:on|about|for|near)(?:\ \S+){{1,3}}$|eli5\b
    |when\ {_AUXILIARY}\b|{_AUXILIARY}\ (?:you|u|i|we|there|it|this|that|my|our|he|she|they|the|anyone)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_MENTIONING = re.compile(r"(?:did|have) i (?:ever )?(?:mention|tell|told|say)|did you know", re.IGNORECASE)
_CONDITION = re.compile(
    r"\b(?:if|unless|whether|in case|as long as|provided that|were i|had i)\b(?! (?:that|it) (?:matters|helps)"
    r"| you(?:'re| are| were)? (?:wonder|curious))",
    re.IGNORECASE,
)
_UNREAL = re.compile(
    r"\b(?:wish|hope|hoping|imagine|pretend\w*|dreamt|(?:thinks?|thought|assumes?|says?|said|claims?|lied|told \w+"
    r"|tell \w+|believes?|goes|true)(?: that)?(?= i\b| i'| im | my | we |$))\b",
    re.IGNORECASE,
)
_HAS_SUBJECT = re.compile(rf"\b(?:{_SUBJECT}|{_OWNED}|is\b|are\b|here\b|been\b|name'?s\b)", re.IGNORECASE | re.VERBOSE)
_FRONTED = re.compile(
    r"(?:(?:and|but|so|well|oh|yeah|yes|also|actually|anyway|btw|just),? )*(?:on|in|at|every|each|most|last|next"
    r"|this|for|starting|beginning|effective|come|as of|after|before|during|since|back|by|over|these|yesterday"
    r"|today|tomorrow|tonight|recently|lately|now|\w+days|weekends|(?:a |\w+ ){1,3}\w+ ago|whenever|when|from|going)\b",
    re.IGNORECASE,
)
_COMPANY = re.compile(r"(?:\b(?i:my) (?:[\w-]+,? ){0,2}[\w-]+,?|\b[A-Z]\w+)$")
_OPEN_ENDED = re.compile(
    r"\b(?:that|what|when|where|why|how|which|who|if|while|until|before|after|once|than|like|as|and|or|think|know|guess"
    r"|mean|see|out|ask|learn|understand|about|of|on|sure|glad|said|hope|wish|do|did|can|could|should|would|will|am"
    r"|have|thing|time|(?:every|some|any)thing|all|one|(?:what|which|where|who|when|how)ever)$",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(r"(?<!\S)(?:[Tt]he|an?|[Mm]y|[Oo]ur|your|their|such|as (?:soon|long|far|much|often))$")


@dataclass(frozen=True)
class SentencePart:
    start: int
    end: int
    text: str
    asks: bool = False


def parts_of(sentence: Sentence) -> Iterator[SentencePart]:
    asking = False
    for start, end, joint in _pieces(sentence.text):
        text = sentence.text[start:end]
        question = bool(_QUESTION.match(text)) or (text.endswith("?") and joint != "reason" and not asking)
        # "Should I go, and I mean for good?" still asks. "What can I eat, since I am coeliac?" also tells.
        asking = (question and not _MENTIONING.match(text)) or (asking and joint in ("addition", "run_on"))
        yield SentencePart(sentence.start + start, sentence.start + end, text, asking)


def is_unreal(text: str) -> bool:
    """Whether a condition, a wish or someone else's belief governs what follows."""
    return bool(_CONDITION.search(text) or _UNREAL.search(text))


def _pieces(text: str) -> Iterator[tuple[int, int, str]]:
    start, joint = 0, "start"
    for match in _JOINT.finditer(text):
        left, kind = text[start : match.start()], match.lastgroup or ""
        if left and not _holds_together(left, kind, text[match.end() :]):
            yield start, match.start(), joint
            start, joint = match.end(), kind
    if start < len(text):
        yield start, len(text), joint


def _holds_together(left: str, joint: str, right: str) -> bool:
    """Whether what looks like a joint lies inside one clause."""
    if _UNFINISHED.search(left[-12:]) or (joint == "run_on" and left.endswith(" to") and right.startswith("please")):
        return True
    if is_unreal(left) and joint not in ("contrast", "stop", "reason") and not _QUESTION.match(left):
        return not _QUESTION.match(right)
    if joint == "comma" and _CONDITION.match(right):
        return True
    if joint == "addition" and left.split()[-1].lower() == "me" and not _HAS_SUBJECT.search(left):
        return True
    if joint == "addition":
        company = _COMPANY.search(left) if re.match(r"[Ii]\b(?!'m)", right) else None
        return company is not None and not _HAS_SUBJECT.search(left)
    if joint == "run_on":
        if right[:1] == "I" and right[1:2] in "' " and not re.match("(?i)(?:since|because|as) ", left):
            return True
        return (
            bool(_OPEN_ENDED.search(left) or _QUESTION.match(left))
            or not _HAS_SUBJECT.search(left)
            or left.count(" ") < 1
        )
    if joint == "stop":
        # What follows a colon or a dash completes the clause before it, unless it has a subject of its own.
        if (
            not _HAS_SUBJECT.match(right)
            and not _QUESTION.match(right)
            and not re.match(_IMPERATIVE, right, re.I | re.X)
        ):
            return True
        return left.count(" ") < 4 and bool(
            re.search(
                r"\b(?:remember|note|fyi|to-?do|reminder|mind|on|forward|is|are|this|important|decision|rule)$",
                left,
                re.I,
            )
        )
    if joint == "comma":
        if re.match(r"when(?:ever)? |every time |any ?time ", left, re.IGNORECASE):
            return "," not in left
        if re.fullmatch(r"(?:[A-Z][\w.]+ ){0,2}[A-Z]\w+", left) and re.match(r"(?:my|our) [\w -]{2,40},", right):
            return True
        return bool(_FRONTED.match(left)) and not _HAS_SUBJECT.search(left) and not _QUESTION.match(right)
    return False
