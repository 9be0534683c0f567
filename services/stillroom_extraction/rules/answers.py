"""Joins a short answer to the question before it: "Where do you live?" and "Tartu." make "I live in Tartu"."""

import re

from stillroom_extraction.rules.lexicon import words
from stillroom_extraction.rules.openings import Clause, without_chatter
from stillroom_extraction.rules.spelling import written_out

LONGEST_ANSWER = 80

_FLAGS = re.IGNORECASE | re.VERBOSE
_LAST_QUESTION = re.compile(r"(?:^|[.!:\n—]|, (?=wh|how|do |are ))\s*([^.!?:\n—]{6,140})\?[^?]{0,100}$", re.IGNORECASE)
_YES = re.compile(r"(?:yes|yeah|yea|yep|yup|indeed|correct|I\ (?:am|do|have))(?:,?\ I\ (?:am|do|have))?\W*$", _FLAGS)
_NO = re.compile(r"(?:no|nope|nah|never|I\ (?:am|do)\ not)(?:,?\ I\ (?:am|do|have)\ not)?\W*$", _FLAGS)
_HEDGE = re.compile(
    r"(?:(?:probably|mostly|mainly|definitely|usually|just|currently|it\ is|its|that\ would\ be),?\ )*", _FLAGS
)
_NO_ANSWER = words("""i my we you your not no none nothing nowhere never rather why what how who which idea sure skip
    pass private secret business depends maybe guess thanks thank ok okay yes good fine great whatever anything later
    nevermind mind please help sorry stop somewhere something hmm dunno is are can do does let same unsure next""")
_POLAR = re.compile(
    r"(?P<aux>do|are|have)\ you\ (?!(?:want|need|mean|think|know|see|sure|ready|able|tried|looking)\b)(?P<rest>.+)",
    _FLAGS,
)
_YOURS = re.compile(r"(?:what|who|when|where|which)\ (?P<verb>is|are)\ your\ (?P<what>[\w' -]+)", _FLAGS)
_YOURS_DOES = re.compile(
    r"(?P<wh>where|what|how\ old)\ (?P<aux>does|is)\ your\ (?P<who>[\w -]+?)(?:\ (?P<verb>live|work|do|study|called|named))?",
    _FLAGS,
)
_OPEN = re.compile(
    r"(?:(?P<before>in|at|for|on)\ )?(?P<wh>how\ many|how\ old|what|which|where|who)(?:\ (?P<noun>[\w -]+?))?"
    r"\ (?P<aux>do|did|are|have|were|should\ I(?=\ call))\ (?:you\ ?)?(?P<rest>.*)",
    _FLAGS,
)
_PREPOSITION = re.compile(r"(?:in|at|on|for|from|near|with|as)\b", re.IGNORECASE)
_ADVERBS = re.compile(
    r" ?\b(?:currently|usually|these days|right now|now|at the moment|mostly|most|exactly|the most)\b"
)


def answered(question_turn: str, reply: str) -> Clause | None:
    asked = _LAST_QUESTION.search(question_turn[-300:].replace("’", "'").replace("*", ""))
    if not asked or "?" in reply:
        return None
    question = _ADVERBS.sub("", without_chatter(written_out(asked[1])))
    question = re.sub(r"(?i)^(?:may|can|could) I (?:ask|have|get) (?=your)", "what is ", question)
    reply = written_out(reply)
    if polar := _POLAR.fullmatch(question):
        if " or " in polar["rest"] or not (_YES.match(reply) or _NO.match(reply)):
            return None
        aux, rest = polar["aux"].lower().replace("are", "am"), _mine(polar["rest"])
        if _YES.match(reply):
            return Clause(f"I {'' if aux == 'do' else aux + ' '}{re.sub(r'(any|ever) ', '', rest)}")
        return Clause(f"I {aux} not {rest}")
    answer = without_chatter(re.split(r"[,.!] (?![A-Z]\w+\W*$)", without_chatter(reply))[0])
    hedge = _HEDGE.match(answer)
    answer = answer[hedge.end() if hedge else 0 :]
    said = answer.lower().split()
    if not 0 < len(said) <= 6 or _NO_ANSWER.intersection(said):
        return None
    statement = _statement(question, answer)
    return Clause(statement) if statement else None


def _mine(text: str) -> str:
    return re.sub(r"\byour\b", "my", text)


def _statement(question: str, answer: str) -> str | None:
    if (theirs := _YOURS_DOES.fullmatch(question)) and (theirs["verb"] or theirs["wh"].lower() == "how old"):
        verb = {"live": "lives in", "work": "works at", "do": "works as", "study": "studies", None: "is"}
        return f"My {theirs['who']} {verb.get(theirs['verb'], 'is called')} {re.sub('^(?:in|at) ', '', answer)}"
    if yours := _YOURS.fullmatch(question):
        return f"My {yours['what']} {yours['verb']} {answer}"
    if not (asked := _OPEN.fullmatch(question)):
        return None
    wh, aux, rest = asked["wh"].lower(), asked["aux"].lower(), _mine(asked["rest"])
    if wh == "how old":
        return f"I am {answer}"
    if aux == "should i":
        return f"I go by {answer}"
    if re.fullmatch(r"do(?: for (?:a living|work))?", rest):
        return (
            f"I work as {_uncapitalised(answer)}"
            if re.match("(?i)an? ", answer)
            else f"I work as a {_uncapitalised(answer)}"
        )
    if re.match(r"(?:want|need|mean|think|looking|trying)\b", rest) or not rest:
        return None
    if wh == "how many":
        answer = _uncapitalised(answer) + ("" if " " in answer else f" {asked['noun']}")
    opening = {"do": "I", "are": "I am", "were": "I was"}.get(aux, f"I {aux}")
    stranded = _PREPOSITION.fullmatch(rest.split()[-1])
    if _PREPOSITION.match(answer):
        return f"{opening} {rest.rpartition(' ')[0] if stranded else rest} {_uncapitalised(answer)}"
    if not stranded and (wh == "where" or asked["before"]):
        return f"{opening} {rest} {asked['before'] or ('at' if rest in ('work', 'study') else 'in')} {answer}"
    # The answer goes where the question word came from: after the verb, before what qualifies it.
    head, *tail = [rest] if stranded else re.split(r" (?=(?:for|at|in|on|when)\b)", rest, maxsplit=1)
    return " ".join([opening, head, _uncapitalised(answer) if re.match("(?:An?|The) ", answer) else answer, *tail])


def _uncapitalised(answer: str) -> str:
    return answer if answer[1:2].isupper() else answer[0].lower() + answer[1:]
