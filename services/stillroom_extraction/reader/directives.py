"""What a sender tells the assistant to remember, to remind them of, or to do from now on."""

import re

from stillroom_extraction.reader.openings import Clause, plain_clauses, without_chatter

_FLAGS = re.IGNORECASE | re.VERBOSE
_POLITE = (
    r"(?:(?:please|just|can\ you|could\ you|would\ you|will\ you|I\ (?:want|need|would\ like)\ you\ to"
    r"|you\ (?:should|must)|(?:remember|make\ sure|be\ sure|try)\ (?:to|you)(?=\ always|\ never)),?\ )*"
)
_TASK = re.compile(
    rf"""{_POLITE}(?:remind\ me\ (?P<when>(?:[\w:]+\ ){{1,5}}?)??to|(?:set|add|make)\ a\ (?:reminder|note)\ to
      |do\ not\ let\ me\ forget\ to
      |(?:to-?do|reminder|note\ to\ self):(?:\ to)?|I\ (?:must|need\ to|have\ to)\ (?:remember
      |not\ forget)\ to)\ (?P<task>.+)""",
    _FLAGS,
)
_WISH = re.compile(
    rf"""(?:I\ (?:would\ )?(?:prefer|like|rather|appreciate(?=.*\ (?:always|never)\ ))\ (?:it\ )?(?:that\ |when[ ]
      |if\ )?you\ (?:to\ )?(?<!would\ like\ you\ to\ )(?!to\b)
      |{_POLITE}(?:remember|do\ not\ forget)\ to\ (?=(?:use|include|answer|reply|respond|cite|explain
      |format)\b))(?P<order>.+)""",
    _FLAGS,
)
_PRESENT = {"kept": "keep", "used": "use", "gave": "give", "wrote": "write", "did": "do", "answered": "answer"}
_POLITE_PAST = re.compile(rf"\b(?:{'|'.join(_PRESENT)})\b")
_SHOPPING = re.compile(rf"{_POLITE}(?:add|put)\ (.+)\ (?:to|on)\ (?:my|the)\ (?:shopping|grocery)\ list", _FLAGS)
_UNWANTED = re.compile(r"I (?:do not|never) want you to ((?:ever |use |call |suggest |recommend |mention |include ).+)")
_OWN_TASK = re.compile(r"(?:remember|do not forget) to (?!always|never)(?P<task>.+)", re.IGNORECASE)
_DECISION = re.compile(r"(?:decision|decided|agreed|it is settled)[:,] we (?:will|are going to) (.+)", re.IGNORECASE)
_LISTED = re.compile(rf"{_POLITE}(?:add|put)\ (?P<task>.+)\ (?:to|on)\ my\ (?:to-?\ ?do|task)s?(?:\ list)?", _FLAGS)
_REMINDER = re.compile(
    rf"{_POLITE}remind\ me\ (?:about|of)\ (?P<task>(?:my|the)\ .+\ (?:on|at|next|tomorrow)\b.*)", _FLAGS
)
_NOTE = re.compile(
    rf"""{_POLITE}(?:remember(?:\ this)?|(?:keep|bear)\ in\ mind|(?:make\ a\ |take\ )?note|do\ not\ forget
      |be\ aware|fyi|heads[ -]up
      |for\ (?:the\ record|future\ reference|your\ information)|so\ you\ know|remind\ me(?=\ that)|(?:save|store)\ this
      |for\ later|important(?=:)|decision)(?:\ that\b|[:,]|(?=\ (?!(?:to|when|how|what|about|me|of
      |it)\b)))\ ?(?P<note>.+)""",
    _FLAGS,
)
_AGREED = re.compile(
    r"""(?:let\ us|we\ will|we\ are\ going\ to|I\ will|I\ am\ going\ to)\ (?:just\ )?
      (?P<choice>(?:go\ with|stick\ (?:with|to)|settle\ on|switch\ to|standardi[sz]e\ on|adopt)\ .+)
      |(?:let\ us|we\ will)\ (?:just\ )?(?P<use>use\ .+)|(?:we\ are|I\ am)\ (?P<going>going
      |sticking)\ (?P<with>with\ (?!my\b).+)""",
    _FLAGS,
)
_FROM_NOW = (
    r"from\ now\ on|from\ here\ on(?:\ out)?|going\ forward|moving\ forward|in\ (?:the\ )?future"
    r"|by\ default|at\ all\ times|henceforth"
)
_OCCASION = (
    r"whenever|every\ time|each\ time|any\ ?time|when(?=\ (?:you|I\ ask|I\ say|I\ (?:give|send|paste"
    r"|share))\b)|^when(?=\ \w+ing\b)"
)
_STANDING = re.compile(
    rf"""\b(?:{_FROM_NOW}|{_OCCASION}|(?:in|for)\ (?:all|every)\ (?:of\ )?(?:your\ |future\ )*(?:answer|repl
      |respons|code|example)\w*
      |ever\ again|any\ ?more)\b|^{_POLITE}(?:always|never|do\ not\ ever)\b""",
    _FLAGS,
)
_STYLE = re.compile(
    rf"""{_POLITE}(?:keep\ (?:all\ )?(?:your\ |the\ )?(?:answers|replies|responses|explanations)\b|stop\ \w+ing\b
      |(?:do\ not\ (?:use|add|include)|no(?:\ more)?|avoid)\ (?:any\ )?(?:emoji|bullet|markdown|jargon|em[ -]dash
      |disclaimer|exclamation)
      |do\ not\ (?:call\ me|apologi[sz]e)|(?:only\ )?(?:answer|reply|respond|speak
      |talk)\ (?:to\ me\ )?(?:only\ )?in\ \w+\ only
      |(?:address|refer\ to)\ me\ as)""",
    _FLAGS,
)
_OPENING = re.compile(rf"(?:(?:{_FROM_NOW})[,:]?\ )?{_POLITE}", _FLAGS)
_CLOSING = re.compile(rf",?\ (?:{_FROM_NOW})$", _FLAGS)
_ON_OCCASION = re.compile(rf"(?:{_OCCASION})\b", _FLAGS)
_NO_ORDER = re.compile(
    r"""(?:I|we|my|our|it|that|this|they|he|she|the|there|what|how|why|which|is|are|do\ (?:you|I)|does|should)\b
      |(?:always|never)\ (?:mind|been|had|thought|heard|seen|tried|knew|again|a|an|so|good|great|nice|happy|here
      |\w+ed|give\ up)\b""",
    _FLAGS,
)
_ASSISTANT = re.compile(r"\b(?:answers?|repl(?:y|ies)|responses?|respond|from now on|going forward|I ask)\b", re.I)


def directed(text: str, among_people: bool) -> list[Clause] | None:
    """The clauses that a directive comes to, or None if the text is none.

    People also tell each other to "remember" and to "always" do things, and mean no more than advice.
    """
    if task := _TASK.match(text):
        return [Clause(f"I need to {task['task']} {task['when'] or ''}".strip(), "noted")]
    if (wish := _WISH.match(text)) and not among_people:
        # "I would prefer it if you kept it short" asks for the present in the past tense.
        return [Clause(_POLITE_PAST.sub(lambda verb: _PRESENT[verb[0]], wish["order"], count=1), "instruction")]
    if (task := _OWN_TASK.match(text)) and not among_people:
        return [Clause(f"I need to {task['task']}", "noted")]
    if shopping := _SHOPPING.fullmatch(text):
        return [Clause(f"I need to buy {shopping[1]}", "noted")]
    if (unwanted := _UNWANTED.match(text)) and not among_people:
        return [Clause(f"do not {unwanted[1]}", "instruction")]
    if decided := _DECISION.match(text):
        return [Clause(f"We decided to {decided[1]}")]
    if task := _LISTED.fullmatch(text) or _REMINDER.match(text):
        return [Clause(f"I need to remember {task['task']}", "noted")]
    if (note := _NOTE.match(text)) and not re.search(r"\byou(?:r|rself)?\b", note["note"]):
        inner = without_chatter(note["note"])
        noted = not among_people or bool(re.search(r"\d", inner))
        return directed(inner, among_people) or list(plain_clauses(inner, "noted" if noted else "said"))
    if agreed := _AGREED.match(text):
        choice = agreed["choice"] or agreed["use"] or f"{agreed['going'][:-3]} {agreed['with']}"
        return [Clause(f"We decided to {choice}")]
    if (_STANDING.search(text) or _STYLE.match(text)) and (not among_people or _ASSISTANT.search(text)):
        return _instruction(text)
    return None


def _instruction(text: str) -> list[Clause] | None:
    opening = _OPENING.match(text)
    order = _CLOSING.sub("", text[opening.end() if opening else 0 :])
    if wish := re.match(r"I (?:want|need|would like|prefer) (?!to )(.+)", order):
        return [Clause(f"give me {wish[1]}", "instruction")] if order != text else None
    if order.lower().startswith("call me "):
        return list(plain_clauses(order))
    main = order.partition(", ")[2] if _ON_OCCASION.match(order) and ", " in order else order
    if _NO_ORDER.match(main) or " " not in order:
        return None
    return [Clause(order, "instruction")]
