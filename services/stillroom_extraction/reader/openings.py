"""Rewrites a part of a sentence as plain clauses that begin with their subject."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from stillroom_extraction.reader.lexicon import DIETS, RELATIONS, SETTINGS, TIMES, TRADES, VAGUE, WEEKDAYS, any_of

Mode = Literal["said", "guessed", "noted", "instruction"]


@dataclass(frozen=True)
class Clause:
    text: str
    mode: Mode = "said"
    """`guessed` if its subject was left out, `noted` if the sender asked for it to be remembered."""
    company: str = ""
    """Who else "we" are, as in "my wife and I"."""


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


RELATION = rf"{any_of(RELATIONS)}s?\b"
_NAME = r"(?-i:(?:(?:Dr|Mr|Mrs|Ms|Prof)\.?\ )?[A-Z][^\W\d_]+(?:[ -][A-Z][^\W\d_]+)?)"
_CHATTER = _pattern(
    r"""(?:(?:oh|ah|ok|okay|so|and|but|well|yes|yeah|yea|yep|yup|nope|nah|no(?=,|\ I\b|\ wait)|hi|hey|hello|yo|hiya
      |wow|hmm+
      |oops|sorry|wait|also|plus|anyway|anyways|actually|honestly|basically|personally|frankly|unfortunately|sadly
      |luckily
      |thankfully|fortunately|btw|by\ the\ way|thanks|sure|right(?!\ now)|cool|great(?=,)|alright|then|although|though
      |because|since(?=\ (?:I|we|my|our)\b)|as(?=\ (?:I|we|my|our)\b)|given(?:\ that)?|considering(?=\ (?:that|I|my)\b)
      |seeing\ as|now\ that|that(?=\ I\b)|for\ (?:context|background|reference|what\ it\ is\ worth)|fun\ fact
      |guess\ what
      |(?:good|big|bad)\ news|update|correction|typo|on\ an?(?:other|\ different|\ side|\ \w+er)\ note
      |on\ the\ other\ hand|to\ be\ (?:honest|clear|fair)|in\ fact|of\ course|in\ real\ life|irl
      |(?:it\ )?turns\ out|as\ you\ know|like\ I\ said|I\ mean[t]?(?=,|\ I\b|\ my\b)|the\ thing\ is|believe\ it\ or\ not
      |(?:did|have)\ I\ (?:ever\ )?(?:mention(?:ed)?|tell\ you|told\ you|say)|did\ you\ know|you\ should\ know
      |I\ (?:should|forgot\ to|have\ to|must)\ (?:mention|say|add|admit|tell\ you)|scratch\ that|change\ of\ plans?
      |I\ (?:just\ |recently\ )?(?:found\ out|learned|realised|realized)(?=\ (?:that\ )?(?:I|my|we)\b)
      |I\ am\ (?:\w+\ )?(?:happy|excited|proud|thrilled|pleased)\ to\ (?:say|share|announce|report))\b[\s,:!.-]*)+"""
)
_TRAILING = _pattern(
    r"(?:[\s,]+(?:btw|by\ the\ way|though|too|as\ well|haha|fyi|please|thanks|actually|honestly|unfortunately|sadly"
    r"|you\ know|you\ see|for\ context|ok|okay|right|anyway|myself|sorry|for\ sure|after\ all|if\ (?:it"
    r"|that)\ (?:matters|helps))|[\s,.!?…:;-])+$"
)
_TAIL = 32
_OWN = r"(?:I|we|my|our)\b"
_ASIDE = _pattern(
    r"(?:speaking\ |and\ )?(?:as|being)\ (?P<role>an?\ [^,]{2,60}?|(?<=being\ )[\w-]+(?:\ \w+)?(?=,|$)"
    r"|someone\ (?:who|with)\ [^,]{2,60}?)(?:,\ |\ (?=I\b)|$)"
)
_FRONT = _pattern(rf"(?P<front>(?:[^\s,]+\ ){{0,7}}?[^\s,]+),?\ (?P<rest>{_OWN}.*)")
_ADVERBIAL = _pattern(
    r"(?:on|in|at|for|after|before|during|since|back|by|over|outside|from|until|every|each|most|twice|once\ a)\b"
)
_TIME_OPENING = _pattern(
    r"\S+$|.*\ ago$|(?:just\ |earlier\ |later\ |early\ )?(?:last|next|this|these|one|some|yesterday|tomorrow|the"
    r"|\w+days?)\b"
)
_ADVERB = _pattern(
    r"now|usually|often|sometimes|normally|currently|recently|finally|mostly|generally|just|still|originally"
)
_WHEN_YOUNG = _pattern(
    r"(?P<front>when\ (?:I|it\ comes\ to)\ [\w ]{1,30}?|as\ a\ (?:kid|child|teen\w*)|growing\ up),?\ (?P<rest>I\b.*)"
)
_COMPANY = _pattern(
    rf"(?:(?P<first>my\ (?:[\w-]+,?\ ){{0,2}}[\w-]+|{_NAME}),?\ and\ (?:I|me)|me\ and\ (?P<second>my\ "
    rf"(?:\w+\ )?{RELATION}|{_NAME}))\ (?P<rest>.+)"
)
_WHO = _pattern(r"(?P<who>my\ [\w -]{2,40}?)(?:,?\ who\ |,\ (?P<is>)(?=an?\ ))(?P<aside>[^,]{3,80}),\ (?P<rest>.+)")
_NAME_FIRST = _pattern(rf"(?P<name>{_NAME}),\ (?P<who>my\ [\w -]{{2,30}}),\ ")
_NAME_BETWEEN = _pattern(rf"^(?P<who>(?:my|our)\ [\w -]{{2,30}}?)(?:,\ |\ \()(?P<name>{_NAME})[,)]\ ")
_INVERTED = _pattern(
    rf"(?P<value>(?!(?:it|that|this|there|here|they|he|she|you|what|which|these|those|I|we|my"
    rf"|our)\b)[^,]{{2,40}}?)\ (?P<verb>is|are|was|has\ (?:always\ )?been)\ "
    rf"(?P<what>(?:now\ )?(?:my|our)\ (?:[\w-]+\ ){{0,2}}?(?:{RELATION}|favou?rite\b.*|(?:main|go-to|native|first"
    rf"|primary|daily|preferred)\ [\w ]+|name|preference.*|birthday|anniversary|hobby|hometown|employer|passion))$"
)
_CALLED = _pattern(
    r"(?:(?:you\ can\ |just\ |please\ )*call|(?:everyone|everybody|people|they|(?:my\ )?friends"
    r"|most\ people)\ (?:just\ )?calls?)"
    r"\ me\ (?!(?:at|on|back|when|later|tomorrow|crazy|old|an?|if|in|after|before)\b)(?P<name>[\w.-]+(?:\ "
    r"(?-i:[A-Z])\w+)?)"
)
_INTRODUCED = _pattern(rf"I\ am\ (?P<name>{_NAME}|\d\d),\ (?:and\ )?(?P<rest>(?:an?|\d\d|from)\b.+)")
_AGE_AND_SEX = re.compile(r"(?:I am )?(\d\d) ?[MF](?:,| here)")
_HERE = _pattern(r"(?:an?\ )?(?P<role>(?:[\w-]+\ ){0,3}[\w-]+)\ here")
_ROLE_ENDING = _pattern(
    rf"(?:\w{{3}}(?:er|or|ist|ian|ic|ant|ent)|\b{any_of(TRADES | DIETS)}|\b(?:mum|mom|dad|fan|newbie)(?:\ of\ \w+)?)$"
)
_LEAD = r"(?:(?:just|finally|recently|still|currently|also|really|absolutely|never|always|already|originally|now)\ )*"
_FINITE = _pattern(
    r"\b(?:is|are|was|were|has|can|could|will|would|must|should|says|said|thinks|helps|makes|gives|sounds|feels"
    r"|means|brings)\b"
)
_LEFT_OUT = [
    (subject, _pattern(_LEAD + source))
    for subject, source in (
        ("I have", r"been\b"),
        ("I have been", rf"{any_of(DIETS | {'sober', 'married'})}\ (?:for|since)\b"),
        ("I am a", r"(?:[\w-]+\ ){1,2}by\ (?:trade|profession|day)|(?:proud\ )?owner\ of\ an?\ "),
        (
            "I am a",
            rf"(?:(?:retired|former|senior|junior|trainee|freelance|software|\w+-time"
            rf"|\w+[ -]year)\ )+{any_of(TRADES)}\b",
        ),
        ("I", rf"have\ (?:an?|two|three|\d)\ (?:\w+\ )?(?:allergy|{RELATION})"),
        ("I was", r"(?:born|raised|diagnosed|promoted|laid\ off)\b"),
        (
            "I am",
            rf"(?:allergic|based|married|engaged|retired|pregnant|lactose|not\ a\ (?:\w+\ )?fan|from\ {_NAME}$"
            rf"|\d\d\ years\ old|{any_of(DIETS)}(?:\ (?:for|since|now)\b|$))",
        ),
        (
            "I am a",
            r"(?:(?:big|huge|massive|lifelong)\ (?:\w+\ )?fan\b|(?:single\ )?(?:mum|mom|dad|father|mother)\ (?:of"
            r"|to)\ )",
        ),
        (
            "I am",
            r"(?!(?:some|any|no|every)thing|morning|evening|during|amazing|interesting|looking|sending|hoping|being"
            r"|having|seeing)\w{2,}ing\ ",
        ),
        ("I", r"(?:\w{3,}ed|got|went|bought|took|ran|won|lost|quit|sold|had|met|began|broke|gave\ up|left|grew\ up)\ "),
        (
            "I",
            r"(?:love|hate|prefer|adore|live\ in|work\ (?:at|as|for|in)|no\ longer|can\ not\ (?:stand|eat|have)"
            r"|need\ to|have\ to|do\ not\ (?:really\ )?(?:eat|drink|like|own|drive|smoke))\b",
        ),
        ("My", r"name(?:\ is|'s)\b"),
        ("I", r"(?:used\ to|work\ (?:nights|from|\w+-time|remotely)|(?:play|teach|speak)\ \w+\ (?:in|at|for)\ an?)\b"),
        ("My", rf"(?:{RELATION}(?:\ is|\ has|\ and\ I|\ \w+s\ )|favou?rite\ \w+\ is)"),
    )
]
_IDIOMS = [
    (_pattern(source), plain)
    for source, plain in (
        (r"the\ name\ is\ (.+)", r"My name is \1"),
        (rf"(?:this|it)\ is\ ({_NAME})\ (?:here|speaking|again)$|({_NAME})\ speaking$", r"My name is \1\2"),
        (rf"home\ is\ (?:now\ )?(?:in\ )?({_NAME}.*)|({_NAME})\ is\ (?:my\ )?home\b(?!town)", r"I live in \1\2"),
        (
            r"(?!it|th[ia])([\w -]{2,40})\ (?:is|are)\ (?:just\ )?(not\ )?(?:really\ )?my\ (?:thing|jam|cup\ of\ tea)$",
            r"I am \2into \1",
        ),
        (r"give\ me\ (.+\ over\ .+)\ any\ day", r"I prefer \1"),
        (r"(?:I\ )?love\ me\ (?:some|a\ good)\ (.+)", r"I love \1"),
        (r"(.+)\ (?:is|was)\ my\ first\ day\ (at\ .+)", r"I started \2 \1"),
        (rf"I\ (?:now\ )?call\ ({_NAME})\ home", r"I live in \1"),
        (r"what\ I\ (?:really\ )?(love|like|enjoy|hate|prefer)(?:\ most|\ best)?\ is\ (.+)", r"I \1 \2"),
        (r"(?!it|th[ia])([\w .+#-]{2,30})\ (?:is|are)\ what\ I\ (love|like|enjoy|prefer|use)\b(.*)", r"I \2 \1\3"),
        (r"were\ (\w+ing\ .+)", r"We are \1"),
        (r"I\ am\ more\ of\ (an?\ .+)", r"I am \1"),
        (r"(I|we)\ ended\ up\ (?:picking|choosing|going\ with)\ (.+)", r"\1 chose \2"),
        (r"(?:the|our|my)\ team\ (?:has\ )?((?:agreed|decided|chose|settled|picked|switched|moved)\ .+)", r"We \1"),
        (
            r"(?!it|th)[\w ]{2,30}\ (?:gives?|makes?)\ me\ (?:\w+\ )?(?:hives|migraines?|rash|headaches|sick|ill"
            r"|gag|heartburn)$",
            r"\g<0>",
        ),
    )
]
_THIRD = _pattern(rf"(?:the|he|she|his|her|{any_of(SETTINGS)})\ ")
_FIRST = _pattern(_OWN)


def without_chatter(text: str) -> str:
    opening = _CHATTER.match(text := text.lstrip(" ,.-("))
    text = text[opening.end() if opening else 0 :]
    return text[:-_TAIL] + _TRAILING.sub("", text[-_TAIL:])


def plain_clauses(text: str, mode: Mode = "said") -> Iterator[Clause]:
    """`text` is written out and has no chatter around it."""
    if young := _WHEN_YOUNG.match(text):
        text = f"{young['rest']} {_lowered(young['front'])}"
    elif aside := _ASIDE.match(text):
        if aside["role"].split()[-1] not in VAGUE | {
            "aside",
            "rule",
            "treat",
            "joke",
            "start",
            "test",
            "bonus",
            "note",
        }:
            role = re.sub(
                "^someone with", "I have", re.sub("^someone who", "Who", aside["role"], flags=re.I), flags=re.I
            )
            yield Clause(
                role if role.startswith("I ") else _as_i(role[4:]) if role.startswith("Who ") else f"I am {role}"
            )
        text = text[aside.end() :]
    if profile := _AGE_AND_SEX.match(text):
        yield Clause(f"I am {profile[1]}")
    elif called := _CALLED.match(text):
        yield Clause(f"I go by {called['name']}")
    elif introduced := _INTRODUCED.match(text):
        yield from (Clause(f"I am {introduced[part]}") for part in ("name", "rest"))
    elif who := _WHO.match(text):
        yield Clause(f"{who['who']} {'' if who['is'] is None else 'is '}{who['aside']}")
        yield Clause(f"{who['who']} {who['rest']}")
    elif clause := _subject_first(text, mode):
        yield clause


def _subject_first(text: str, mode: Mode) -> Clause | None:
    for pattern, plain in _IDIOMS:
        if idiom := pattern.match(text):
            return Clause(idiom.expand(plain), "noted" if plain == r"\g<0>" else mode)
    if named := _NAME_FIRST.match(text) or _NAME_BETWEEN.match(text):
        text = f"{named['who']} {named['name']} {text[named.end() :]}"
    if company := _COMPANY.match(text):
        return Clause(f"We {company['rest']}", mode, company["first"] or company["second"])
    if _FIRST.match(text):
        return Clause(text, mode)
    if inverted := _INVERTED.match(text):
        return Clause(f"{inverted['what'].removeprefix('now ')} {inverted['verb']} {inverted['value']}", mode)
    if (fronted := _FRONT.match(text)) and (clause := _unfronted(fronted["front"], fronted["rest"], mode)):
        return clause
    if mode == "noted" or _THIRD.match(text):
        return Clause(text, mode)
    if here := _HERE.fullmatch(text):
        role = _lowered(here["role"])
        if _ROLE_ENDING.search(role) and not re.search(
            r"\b(?:over|better|later|it|is|not|error|different|answer)\b", role
        ):
            return Clause(f"I am {'an' if role[0] in 'aeiou' else 'a'} {role}")
    for subject, pattern in _LEFT_OUT:
        if pattern.match(text) and (subject == "My" or not _FINITE.search(text.removeprefix("can "))):
            return _subject_first(f"{subject} {_lowered(text)}", "guessed")
    return None


def _unfronted(front: str, rest: str, mode: Mode) -> Clause | None:
    """Moves a phrase that stands before the subject to where English usually has it."""
    last = front.split()[-1].lower()
    if (
        not (clause := _subject_first(rest, mode))
        or _FINITE.search(front)
        or re.search(r"\b(?:I|you|that|which)\b", front)
    ):
        return None
    if (
        _ADVERB.fullmatch(front)
        and clause.text.startswith("I ")
        and not clause.text.startswith(("I am", "I have", "I do"))
    ):
        return replace(clause, text=f"I {front.lower()} {clause.text[2:]}")
    is_time = last.removesuffix("s") in TIMES | {"nowaday"} and bool(_TIME_OPENING.match(front))
    if is_time or _ADVERB.fullmatch(front) or _ADVERBIAL.match(front):
        if last in ("in", "on", "at", "for", "of", "with", "to", "after", "before", "since", "from", "during"):
            return _unfronted_possessive(front, rest, mode)
        bare_days = " " not in front and last.endswith("s") and last != "nowadays" and last[:-1] in TIMES
        moved = f"on {front if last[:-1] in WEEKDAYS else last}" if bare_days else _lowered(front)
        return replace(clause, text=f"{clause.text} {moved}")
    return None


def _unfronted_possessive(front: str, rest: str, mode: Mode) -> Clause | None:
    """In "In my spare time I knit", the subject is the second of the speaker's pronouns."""
    later = re.search(r",? (?=(?:I|we) )", rest)
    return _unfronted(f"{front} {rest[: later.start()]}", rest[later.end() :], mode) if later else None


def _as_i(predicate: str) -> str:
    """Turns "works nights" into "I work nights"."""
    verb, _, rest = predicate.partition(" ")
    irregular = {"is": "am", "has": "have", "does": "do", "was": "was"}
    verb = irregular.get(verb) or re.sub(r"(?<=ch|sh|ss)es$|s$", "", verb)
    return f"I {verb} {rest}"


def _lowered(text: str) -> str:
    return text if text[1:2].isupper() else text[:1].lower() + text[1:]
