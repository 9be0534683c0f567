"""Joins a short answer to the question before it: "Where do you live?" and "Tartu." make "I live in Tartu"."""

import re

from stillroom_extraction.reader.lexicon import NUMBERS, words
from stillroom_extraction.reader.plain import PlainClause, lowered, without_chatter
from stillroom_extraction.reader.spelling import written_out

_LONGEST_ANSWER = 80
_LONGEST_OFFER = 300
_FLAGS = re.IGNORECASE | re.VERBOSE
_LAST_QUESTION = re.compile(
    r"(?:^|[.!:](?= )|[\n—]|, (?=wh|how|do |are ))[^\S\n]*+([^.!?:\n—]{6,140})\?[^?]{0,100}$", re.IGNORECASE
)
_OFFER = re.compile(r"\b(?:I(?:'d|\ would|\ can|\ could|\ suggest|\ recommend)|shall\ (?:I|we)|options|or)\b", _FLAGS)
_ACCEPTS = re.compile(
    r"""(?:\w{2,6},?\ )?(?:do\ (?:it|that)|go\ (?:ahead|for\ it)|let'?s\ do\ (?:it|that)
      |(?:[\w']+\ ){0,3}the\ (?:first|second|third|last)(?:\ one|\ option)?)(?:,?\ please)?[.!]*""",
    _FLAGS,
)
_YES = re.compile(r"(?:yes|yeah|yea|yep|yup|indeed|correct|I\ (?:am|do|have))(?:,?\ I\ (?:am|do|have))?\W*$", _FLAGS)
_NO = re.compile(
    r"(?:no|nope|nah|never|I\ (?:am|do)\ not)(?:,?\ (?:I\ (?:am|do|have)\ not|never|not\ at\ all))?\W*$", _FLAGS
)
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
    r"(?P<wh>where|what|how\ old)\ (?P<aux>does|is)\ your\ (?P<who>[\w -]+?)(?:\ (?P<verb>live|work|do|study|called"
    r"|named))?",
    _FLAGS,
)
_OPEN = re.compile(
    r"(?:(?P<before>in|at|for|on)\ )?(?P<wh>how\ many|how\ old|what|which|where|who)(?:\ (?P<noun>[\w -]+?))??"
    r"\ (?P<aux>do|did|are|have|were|should\ I\ call)\ you\b\ ?(?P<rest>(?s:.*))",
    _FLAGS,
)
_PAST = {"grow": "grew", "go": "went", "buy": "bought", "choose": "chose", "meet": "met", "get": "got", "take": "took"}
_PAST |= {"do": "did", "have": "had", "make": "made", "see": "saw", "eat": "ate", "write": "wrote", "run": "ran"}
_PREPOSITION = re.compile(r"(?:in|at|on|for|from|near|with|as)\b", re.IGNORECASE)
_ADVERBS = re.compile(
    r" ?\b(?:currently|usually|these days|right now|now|at the moment|mostly|most|exactly|the most)\b"
)


def last_question(text: str) -> str:
    """The question with which a turn ends, if it ends with one."""
    asked = _LAST_QUESTION.search(text[-300:].replace("’", "'").replace("*", ""))
    return f"{asked[1].strip()}?" if asked and asked[1][0].isalpha() else ""


def agreed_to(turn: str, reply: str) -> str:
    """The offer that a reply accepts or picks from, if the turn before is brief and the offer names something."""
    if len(turn) > _LONGEST_OFFER or not _ACCEPTS.fullmatch(reply):
        return ""
    offers = [said for said in re.split(r"(?<=[.!?])\s+", turn) if _OFFER.search(said) and re.search(r" [A-Z]\w", said)]
    return offers[0] if len(offers) == 1 else ""


def answered(question: str, reply: str) -> PlainClause | None:
    if "?" in reply or len(reply) > _LONGEST_ANSWER:
        return None
    question = _ADVERBS.sub("", without_chatter(written_out(question.partition(", so ")[0])))
    question = re.sub(r"(?i)^(?:may|can|could) I (?:ask|have|get) (?=your)", "what is ", question)
    question = re.sub(
        r"(?i)^(?:\w+ you )?(?:tell me|remind me|let me know) (where|what|which \w+) you", r"\1 do you", question
    )
    question = re.sub(r"(?i)^wh\w+ (?:city|town|country) are you in$", "where do you live", question)
    question = re.sub(r"(?i)^(?=your )", "what is ", question)
    reply = re.sub(r" (?:is fine|will do|works)\W*$", "", written_out(reply))
    if polar := _POLAR.fullmatch(question):
        return _yes_or_no(polar["aux"].lower().replace("are", "am"), _mine(polar["rest"]), reply)
    statement = (answer := _short_answer(reply)) and _statement(question, answer)
    return PlainClause(statement) if statement else None


def _yes_or_no(aux: str, rest: str, reply: str) -> PlainClause | None:
    if _NO.match(reply):
        return PlainClause(f"I {aux} not {rest}")
    if _YES.match(reply):
        return (
            None
            if " or " in rest
            else PlainClause(f"I {'' if aux == 'do' else aux + ' '}{re.sub(r'(any|ever) ', '', rest)}")
        )
    had = re.match(r"(?:have|got) (?:any |an? )?(.+)", rest)
    if not had or not (answer := lowered(_short_answer(reply) or "")):
        return None
    if "allerg" in had[1]:
        return PlainClause(f"I am allergic to {answer.removeprefix('to ')}")
    counted = answer.split()[0] in NUMBERS or answer[0].isdigit() or answer.startswith(("a ", "an "))
    return PlainClause(f"I have {answer}" + ("" if " " in answer else f" {had[1]}")) if counted else None


def _short_answer(reply: str) -> str | None:
    answer = without_chatter(re.split(r"[,.!] (?![A-Z]\w+\W*$)", without_chatter(reply))[0])
    hedge = _HEDGE.match(answer)
    answer = answer[hedge.end() if hedge else 0 :]
    said = answer.lower().split()
    if not 0 < len(said) <= 6 or _NO_ANSWER.intersection(said):
        return None
    return lowered(answer) if said[0] in NUMBERS or (len(said) > 1 and answer[1:].islower()) else answer


def _mine(text: str) -> str:
    return re.sub(r"\byour\b", "my", text)


def _statement(question: str, answer: str) -> str | None:
    if (theirs := _YOURS_DOES.fullmatch(question)) and (theirs["verb"] or theirs["wh"].lower() == "how old"):
        verbs = {"live": "lives in", "work": "works at", "do": "works as", "study": "studies", None: "is"}
        return f"My {theirs['who']} {verbs.get(theirs['verb'], 'is called')} {re.sub('^(?:in|at) ', '', answer)}"
    if yours := _YOURS.fullmatch(question):
        return f"My {yours['what']} {yours['verb']} {answer}"
    if not (asked := _OPEN.fullmatch(question)):
        return None
    wh, aux, rest = asked["wh"].lower(), asked["aux"].lower(), _mine(asked["rest"])
    if wh == "how old":
        return f"I am {answer}"
    if aux == "should i call":
        return f"I go by {answer}"
    if re.fullmatch(r"do(?: for (?:a living|work))?", rest):
        return (
            f"I work as {lowered(answer)}"
            if re.match("(?i)an? ", answer)
            else f"I work as {'an' if answer[0].lower() in 'aeiou' else 'a'} {lowered(answer)}"
        )
    if re.match(r"(?:want|need|mean|think|looking|trying|get|getting|see|seeing)\b", rest) or not rest:
        return None
    if wh == "how many":
        answer = lowered(answer) + ("" if " " in answer else f" {asked['noun']}")
    opening = {"do": "I", "are": "I am", "were": "I was"}.get(aux, f"I {aux}")
    if aux == "did":
        verb, _, more = rest.partition(" ")
        opening, rest = (
            "I",
            f"{_PAST.get(verb) or re.sub('e$', '', re.sub('(?<![aeiou])y$', 'i', verb)) + 'ed'} {more}".strip(),
        )
    stranded = _PREPOSITION.fullmatch(rest.split()[-1])
    if _PREPOSITION.match(answer):
        return f"{opening} {rest.rpartition(' ')[0] if stranded else rest} {lowered(answer)}"
    if not stranded and (wh == "where" or asked["before"]):
        return (
            f"{opening} {rest} {asked['before'] or ('at' if rest in ('work', 'study', 'studied') else 'in')} {answer}"
        )
    # The answer goes where the question word came from: after the verb, before what qualifies it.
    head, *tail = [rest] if stranded else re.split(r" (?=(?:for|at|in|on|when)\b)", rest, maxsplit=1)
    return " ".join([opening, head, lowered(answer) if re.match("(?:An?|The) ", answer) else answer, *tail])
