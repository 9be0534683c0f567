"""Words a statement in the third person, so that it reads alone."""

import re
from collections.abc import Sequence

from stillroom_extraction.reader.candidates import Candidate
from stillroom_extraction.reader.parser import PLACEHOLDER, Word
from stillroom_extraction.reader.statements import Statement

_THEY = {"i": "they", "me": "them", "my": "their", "mine": "theirs", "myself": "themselves"}
_THEY |= {"we": "they", "us": "them", "our": "their", "ours": "theirs", "ourselves": "themselves"}
_SINGULAR = {"am": "is", "are": "is", "were": "was", "have": "has", "do": "does", "go": "goes"}
_SPARE = frozenset(("just", "actually", "really", "also", "even", "totally", "definitely", "absolutely", "both", "all"))
_ADDRESSED = {"i": "the user", "me": "the user", "my": "the user's", "you": "the assistant", "your": "the"}


def worded(statement: Statement, instead: str = "") -> str:
    """An unnamed user is left out as a subject: "Lives in Leeds." A named speaker is named."""
    source = statement.source
    name, company = source.turn.name, source.clause.company
    group = [word for word in statement.group if word.lower not in _SPARE or word is statement.group[-1]]
    if statement.verb == "have" and group[-1].lower == "got" and not statement.negated:
        group.pop()
    verbs = [word.text for word in group]
    if not statement.own:
        opening = _joined(statement.subject)
        if statement.subject[0].lower in ("my", "our"):
            opening = f"{name or 'the user'}'s {_joined(statement.subject[1:])}"
    elif company:
        opening = f"{name or 'the user'} and {re.sub('^[Mm]y ', 'their ', company)}"
    elif statement.plural and statement.verb == "be" and statement.complement and statement.complement[-1].tag != "JJ":
        opening = f"{name or 'the user'} and others"
    else:
        opening = name or ""
        finite = next(at for at, word in enumerate(group) if word is group[-1] or word.is_verb or word.tag == "MD")
        verbs[finite] = _singular(group[finite], statement.tense == "present")
    said = [instead] if instead else [*verbs, _rest(statement)]
    return _sentence([opening, *said], source, capital=not name or not opening.startswith(name))


def worded_instruction(parsed: Sequence[Word], source: Candidate) -> str:
    who = source.turn.name
    pieces = []
    for word in parsed:
        text = _ADDRESSED.get(word.lower, word.text if word.index else word.lower)
        if word.index and parsed[word.index - 1].lower in ("i", "you"):
            text = _singular(word, word.tag in ("VBP", "VB"))
        pieces.append((text.replace("the user", who) if who else text) + " " * word.spaced)
    return _sentence([f"Standing instruction{f' from {who}' if who else ''}:", "".join(pieces)], source)


def _rest(statement: Statement) -> str:
    when = statement.when
    dated = [word for word in statement.rest if statement.is_date(word)]
    if not when or not when.wording or not dated:
        return _joined(statement.rest)
    before = [word for word in statement.rest if word.index < dated[0].index]
    after = [word for word in statement.rest if word.index > dated[-1].index]
    wording = (
        when.wording.removeprefix("on ")
        if statement.verb == "be" and not before and when.wording[3:4].isdigit()
        else when.wording
    )
    return f"{_joined(before)} {wording}{' ' * dated[-1].spaced}{_joined(after)}"


def _joined(said: Sequence[Word]) -> str:
    pieces = []
    for at, word in enumerate(said):
        text = word.text if word.text == "US" else _THEY.get(word.lower, word.text)
        if word.lower in ("am", "was") and any(each.lower == "i" for each in said[max(0, at - 2) : at]):
            text = "are" if word.lower == "am" else "were"
        pieces.append(text + " " * word.spaced)
    return "".join(pieces).strip()


def _singular(verb: Word, present: bool) -> str:
    word = verb.lower
    if word in _SINGULAR:
        return _SINGULAR[word]
    if not present or verb.tag in ("MD", "VBD", "VBZ"):
        return word
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "sh", "ch", "x", "z", "o")) else "s")


def _sentence(pieces: Sequence[str], source: Candidate, capital: bool = True) -> str:
    text = " ".join(" ".join(pieces).split()).replace("can not", "cannot").replace("Can not", "Cannot").rstrip(" ,.")
    text = text[0].upper() + text[1:] if capital else text
    return restored(text, source) + "."


def restored(text: str, source: Candidate) -> str:
    """With each placeholder's own words again."""

    def original(found: re.Match[str]) -> str:
        number = ord(found[1]) - ord("a")
        return source.names[number] if number < len(source.names) else found[0]

    return re.sub(PLACEHOLDER.pattern, original, text, flags=re.IGNORECASE) if source.names else text
