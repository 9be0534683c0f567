"""The clauses of a turn that may hold a fact. Only these are parsed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stillroom.model.messages import StoredMessage
from stillroom_extraction.reader.answers import LONGEST_ANSWER, answered
from stillroom_extraction.reader.clauses import Part, is_conditional, parts_of
from stillroom_extraction.reader.corrections import corrected, is_correction
from stillroom_extraction.reader.directives import directed
from stillroom_extraction.reader.lexicon import FEMALE, MALE, RELATIONS, SETTINGS, TALKING, any_of, words
from stillroom_extraction.reader.openings import RELATION, Clause, plain_clauses, without_chatter
from stillroom_extraction.reader.parser import placeholder
from stillroom_extraction.reader.prose import HIDDEN, PERSONAL, QUOTED, leaves_a_game, own_sentences, starts_a_game
from stillroom_extraction.reader.spelling import written_out

MAX_CLAUSES = 60
"""Of a longer turn, the first and last halves of this many are read."""

SHORT_MESSAGE = 120
"""What fills a message no longer than this is likely the point of it."""

_MAX_NAMES = 26
_HIDDEN_RUN = re.compile(f"{HIDDEN}+")
_MENTION = re.compile(
    rf"\b(?P<owner>[Mm]y|[Oo]ur|an?|one) (?P<who>(?:(?!of |and |to |with |for )[a-z-]+ ){{0,2}}?"
    rf"(?P<role>{RELATION}))(?:'s name|(?!'))"
    r"(?:,? (?:is )?(?:called |named )?(?P<name>(?!Qx)[A-Z][a-z]+\b(?!')))?"
)
_RELATIONS = RELATIONS | {f"{relation}s" for relation in RELATIONS}
_WORD = re.compile(r"[a-zé-]+")
_INTRODUCTION = re.compile(
    r"^(?:[Hh](?:i|ey|ello),? (?:this|it) is ([A-Z][a-z]+)\W*$|(?i:this|it) is ([A-Z][a-z]+),? (?:by the way|btw))"
)
_AILMENT = re.compile(
    r"\b[Mm]y (?:((?:[a-z]+ ){1,2}(?:allergy|intolerance))|(diabetes|asthma|arthritis|epilepsy|ADHD))\b"
)
_ASIDE = re.compile(r"\bI, (?:as|being) (an? [^,]{3,40}),")
_DESCRIBED = re.compile(r",? who ([^,?]{4,80})")
_PRONOUN = re.compile(r"(he|she|his|her) ", re.IGNORECASE)
_THE_SETTING = re.compile(rf"(?:the (?:[\w-]+ ){{0,3}}?)?{any_of(SETTINGS)} ", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"(?:i|we|my|our) ", re.IGNORECASE)
_REQUEST = re.compile(r"\?|```|\b(?:can|could) you\b|\bhelp me\b", re.IGNORECASE)
_CORRECTION = re.compile(
    r"\b(?:actually|typo|correction|i meant|scratch that|oops|change of plans?|update:|sorry[,:]|no,? wait"
    r"|I misspoke)|, not (?-i:[A-Z\d])",
    re.I,
)
_ONLY_A_PRONOUN = re.compile(
    r"(?:I|we) (?:(?:am|do|not|have|will|can|would|just|really|also) )*\w+ (?:it|that|them|you|your|those|these|how"
    r"|what)\b"
    r"(?! (?:when|the|a|my|I|[A-Z]))"
)
_OTHER_SENSES = words("stand come support follow owe help hope dream care share see")
_MERE_TALK = re.compile(
    rf"(?:I|we) (?:(?:do|not|just|really|totally|can|also|still) )*(?:{any_of(TALKING - _OTHER_SENSES)}|could|might)\b"
    r"|I (?:see|am (?:(?:so|really|not|very) )*(?:sure|glad|happy|sorry|here|wondering|excited|proud|worried))\b",
    re.IGNORECASE,
)
_MEASURED = re.compile(r"the .*(?:\d|\bdue\b|day\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    turn: StoredMessage
    quote: str
    clause: Clause
    names: Sequence[str] = ()
    """What the clause's placeholders stand for."""
    in_request: bool = False
    """The turn asks for help, so what it says of wanting and doing is likely about that one task."""
    corrects: bool = False
    among_people: bool = False


def candidates(turn: StoredMessage, before: Sequence[StoredMessage]) -> list[Candidate]:
    """`before` is the turns that lead up to it, oldest first."""
    if any(earlier.role == "user" and starts_a_game(earlier.text) for earlier in before) and not leaves_a_game(
        turn.text
    ):
        return []
    among_people = bool(turn.name) and not any(earlier.role == "assistant" and not earlier.name for earlier in before)
    own = [
        earlier.text
        for earlier in before
        if (earlier.role, earlier.name) == (turn.role, turn.name) and earlier.memorable
    ]
    found = list(_said(turn, among_people, own[-1] if own and not among_people else ""))
    if is_correction(turn.text[: LONGEST_ANSWER + 1].strip()):
        found = []
    if not found and len(turn.text) <= LONGEST_ANSWER:
        found = list(_completed(turn, [earlier for earlier in before if earlier.memorable], among_people))
    found = list({(each.clause, tuple(each.names)): each for each in reversed(found)}.values())[::-1]
    return found if len(found) <= MAX_CLAUSES else found[: MAX_CLAUSES // 2] + found[-MAX_CLAUSES // 2 :]


def _completed(turn: StoredMessage, before: Sequence[StoredMessage], among_people: bool) -> Iterator[Candidate]:
    """A short turn may finish the other's question, or correct one word of the sender's last statement."""
    reply = turn.text.replace("’", "'").strip()
    own = [earlier for earlier in before if (earlier.role, earlier.name) == (turn.role, turn.name)]
    if own and is_correction(reply):
        said = [each.clause for each in _said(own[-1], among_people) if not each.names]
        if clause := corrected(said, reply):
            yield Candidate(turn, turn.text.strip(), clause, corrects=True, among_people=among_people)
    elif before and before[-1] not in own and (clause := answered(before[-1].text, reply)):
        yield Candidate(turn, turn.text.strip(), clause, among_people=among_people)


def _said(turn: StoredMessage, among_people: bool, earlier: str = "") -> Iterator[Candidate]:
    in_request = not among_people and bool(_REQUEST.search(turn.text))
    brief = len(turn.text) <= SHORT_MESSAGE and not in_request
    corrects = bool(_CORRECTION.search(turn.text[:80]))
    mentioned = list(_MENTION.finditer(earlier)) if len(earlier) <= LONGEST_ANSWER else []
    for sentence in own_sentences(turn.text, personal_only=among_people):
        if not sentence.text:
            mentioned = []
        for part in parts_of(sentence):
            if among_people and not PERSONAL.search(part.text) and not part.text[:8].lower().startswith("remember"):
                continue
            if QUOTED in part.text or len(_HIDDEN_RUN.findall(part.text)) > _MAX_NAMES:
                continue
            text, names = _with_placeholders(part, turn.text)
            text = written_out(text)
            text = without_chatter(text if among_people else _INTRODUCTION.sub(r"My name is \1\2", text))
            if _PRONOUN.match(text):
                text = _resolved(text, mentioned)
            else:
                mentioned = [] if _RELATIONS.isdisjoint(_WORD.findall(text)) else list(_MENTION.finditer(text))
            for clause in _clauses(text, part, mentioned, among_people, brief):
                quote = turn.text[part.start : part.end]
                yield Candidate(turn, quote, clause, names, in_request, corrects, among_people)


def _clauses(
    text: str, part: Part, mentioned: list[re.Match[str]], among_people: bool, brief: bool
) -> Iterator[Clause]:
    clauses = directed(text, among_people)
    if part.asks and not re.match("(?i)(?:can|could|would|will) you", text):
        clauses = []
    elif clauses is None:
        clauses = [] if part.asks or is_conditional(text) else list(plain_clauses(text))
    kept = [clause for clause in clauses if _may_hold_a_fact(clause, among_people, brief)]
    yield from (replace(clause, text=clause.text[0].upper() + clause.text[1:]) for clause in kept)
    if not is_conditional(text):
        yield from _in_passing(text, [mention for mention in mentioned if mention.string == text], bool(kept))


def _in_passing(text: str, mentioned: list[re.Match[str]], told: bool) -> Iterator[Clause]:
    """What even a question takes for granted: "my daughter Ines", "my wife, who sails", "my nut allergy"."""
    for mention in (each for each in mentioned if each["owner"].lower() in ("my", "our")):
        if mention.start() and (described := _DESCRIBED.match(text, mention.end())):
            yield Clause(" ".join(filter(None, ("My", mention["who"], mention["name"], described[1]))))
        elif mention["name"] and not told and not mention["role"].endswith(("rs", "ns", "ds", "ts", "gs", "es")):
            yield Clause(f"My {mention['who']} is called {mention['name']}")
    if aside := _ASIDE.search(text):
        yield Clause(f"I am {aside[1]}")
    if (ailment := _AILMENT.search(text)) and not told:
        yield Clause(f"I have {ailment[2] or ('an ' if ailment[1][0] in 'aeiou' else 'a ') + ailment[1]}")


def _may_hold_a_fact(clause: Clause, among_people: bool, brief: bool) -> bool:
    if " " not in clause.text or "\\(" in clause.text or " = " in clause.text or _PRONOUN.match(clause.text):
        return False
    if clause.mode in ("noted", "instruction"):
        return True
    # Between people, a left-out subject is as often the other person, or whatever was last spoken of.
    if clause.mode == "guessed" and among_people and clause.text.startswith(("I am", "I love", "I have been a")):
        return False
    if not _FIRST_PERSON.match(clause.text):
        return not among_people and bool(_THE_SETTING.match(clause.text) or (brief and _MEASURED.match(clause.text)))
    return not _MERE_TALK.match(clause.text) and not _ONLY_A_PRONOUN.match(clause.text)


def _with_placeholders(part: Part, message: str) -> tuple[str, list[str]]:
    names: list[str] = []

    def stand_in(run: re.Match[str]) -> str:
        start, end = part.start + run.start(), part.start + run.end()
        stop_inside = message[end : end + 1] in ('"', "”") and message[end - 1] in ".,"
        names.append(message[start : end - 1] + message[end] if stop_inside else message[start:end])
        return placeholder(len(names) - 1)

    return _HIDDEN_RUN.sub(stand_in, part.text), names


def _resolved(text: str, mentioned: list[re.Match[str]]) -> str:
    """Puts the one person whom the clause before named in the place of "he" or "she"."""
    pronoun, _, rest = text.partition(" ")
    other_sex = FEMALE if pronoun.lower() in ("he", "his") else MALE
    fitting = [each for each in mentioned if each["role"] not in other_sex and each["role"] != "family"]
    if len(fitting) != 1 or (fitting[0]["role"].endswith("s") and fitting[0]["role"] != "boss"):
        return text
    name = None if rest.startswith(("name ", "is called ", "is named ")) else fitting[0]["name"]
    who = " ".join(filter(None, ("My", fitting[0]["who"], name)))
    return f"{who}'s {rest}" if pronoun.lower() in ("his", "her") else f"{who} {rest}"
