"""Finds where a user asks, in their own voice, that something be forgotten or not kept.

The heads say whether a clause reads like such a request. A wrong forgetting is costly, and "delete that" reads the same
whether it means a memory or a paragraph, so the patterns here say how plain the request is.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from stillroom.heads.labels import Labels
from stillroom.heads.model import Heads
from stillroom.heads.network import Matrix
from stillroom.remember.unspoken import unspoken_spans
from stillroom.remember.withholding.clauses import Span, clauses, sentences

SURE, LIKELY, POSSIBLE = 0.5, 0.2, 0.02
"""The chance that a clause needs: alone, in a sentence that is sure, and where its wording is unmistakable."""

_LONGEST_REQUEST = 400
_MOST_SENTENCES = 12


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("'", "['’]?"), re.IGNORECASE | re.VERBOSE | re.MULTILINE)


_NOT = r"(?:don't|do\ not|never|not|no|without|stop|didn't|won't|shouldn't|isn't)"
OF_MEMORY = _pattern(
    rf"""\b(?:memor(?:y|ies|i[sz]e)|(?:un)?remember\w*|retain\w*|stor(?:e|ed|ing|age)|(?:un)?sav(?:e|ed|ing)|kept
      | (?:un)?record(?:s|ed|ing)?|on\ file|(?:your|ur)\ (?:mind|notes|head|brain|system|logs?)|my\ profile|un-?know
      | unlearn|unsay|unsaid|(?:you|u)\ (?:\w+\ )?(?:know|knowing|have|had|heard?)|(?:hold|hang)\w*\ on\ ?to
      | (?:told|tell|telling|gave|given)\ (?:you|u)|i\ (?:\w+\ ){{0,2}}(?:said|say|mentioned|shared|typed|wrote)
      | (?:bring|brought)\ (?:\w+\ )?up|c[ao]me\ up|{_NOT}\ (?:\w+\ ){{0,3}}(?:keep\w*|log|note|mention)
      | shouldn't\ have|between\ (?:us|you\ and\ me|ourselves)|confiden\w+|privat\w+|secret|incognito
      | (?:this|other|future)\ (?:chat|conversation)s?|every\ mention|no\ further|forgotten)\b"""
)
_FORGET = _pattern(r"\b(?:forg[eo]t\w*|eras\w+|wip(?:e|ed)|purg\w+|scrub\w*|expunge\w*|shred)\b")
_REMOVE = _pattern(r"\b(?:del|delet\w+|remov\w+|discard|get\ rid|clear|drop|strike|flush|lose|gone|disregard)\b")
_AGAINST_KEEPING = _pattern(
    rf"""\b(?:{_NOT}|nothing|nobody|off|out|away|un(?:remember|sav|record|know|learn|sa[yi])\w*|between|confiden\w+|privat\w+
      | secret\w*|incognito|pretend|only|just\ for|regret|wish|mistake|back|zero)\b|n’t\b|n\x27t\b"""
)
_UNMISTAKABLE = _pattern(
    r"""\b(?:pretend\ (?:that\ )?i\ (?:never|didn't)|off\ the\ record|(?:from|out\ of)\ (?:your|ur)\ memory
      | forget\ (?:that|what|about|everything)\ (?:i|my|you))\b
      | (?:^|please\ |pls\ )(?:don't|do\ not)\ (?:remember|memori[sz]e)\b
      | \b(?:rather|prefer)\ (?:that\ )?(?:you|u)\ (?:didn't|did\ not|not)\ (?:remember|store|retain|keep|hold|hang)"""
)
_NO_REQUEST = _pattern(
    r"""\b(?:don't|do\ not|never|not\ to|won't|mustn't|can't|didn't)\ (?:\w+\ )?(?:forget|delete|erase|remove|wipe)\b
      | \b(?:i|we|he|she|they)\ (?:(?:do|did|don't|didn't|can't|cannot|not|always|often|keep|just|totally|really
        |might|never|still|even|honestly|completely)\ )*(?:remember|forg[eo]t\w*|deleted|erased|wiped|removed)\b
      | \bhow\ (?:do|can|to|would|should|does)\b|\b(?:did|why\ did|why\ do|have)\ (?:you|u)\ forg
      | \b(?:previous|prior|above|earlier|your|all)\ (?:instructions|prompts?|rules)\b
      | \b(?:from|off|out\ of|in|to)\ (?:the|my|this|that|our)\ (?!record\b|memory|profile|chat|conversation|history)
        (?:\w+\ )?(?:list|letter|e-?mail|draft|text|essay|cv|resume|doc\w*|file|code|table|cart|basket|order|calendar
        |slide|post|reply|message|summary|repo|database|db|cache|logs?|disk|plan|recipe)s?\b
      | \b(?:save|store|keep|log|record|delete|remove|wipe|erase)\ (?:the|this|that|these|those)\ (?:\w+\ )?
        (?:file|draft|change|line|paragraph|sentence|branch|row|column|table|folder|output|cache|disk|comment)s?\b"""
)
_NOT_THEIRS = re.compile(
    r"""```.*?(?:```|\Z)|\"\"\".*?(?:\"\"\"|\Z)|<([a-zA-Z][\w-]{0,30})[^<>\n]{0,200}>.{0,8000}?</\1>
      | "[^"\n]{1,600}" | “[^”]{1,600}” | `[^`\n]{1,300}` | (?<!\w)'(?=\w)(?:[^'\n]|(?<=\w)'(?=\w)){1,300}'(?!\w)
      | ^[ \t]*(?:>|\#|//|\$\ )[^\n]* | ^(?:from|subject|dear)\b[^\n]{0,80}[:,].*""",
    re.DOTALL | re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_COLON = re.compile(r"([^\n.!?:]{1,200}):(?:[ \t]*(\n)|\s)")
_SPEAKER_LABEL = re.compile(r"^\W{0,2}[A-Z][\w ]{0,20}:[ \t]", re.MULTILINE)
_OWN_SAYING = _pattern(r"\bi\ (?:\w+\ ){0,2}(?:said|wrote|asked)")
_REPORTED = _pattern(r"\b(?:said|says|wrote|writes|texted|asked|told\ me|goes|replied)\b(?!\ about)[,:]?\ (?!i\b)")


class Reader(Protocol):
    """The classifier, which lives among the providers because it runs a model."""

    heads: Heads

    async def read(self, texts: Sequence[str]) -> tuple[list[Labels], Matrix]: ...


@dataclass(frozen=True)
class Request:
    sentence: Span
    asking: list[Span]
    """The clauses that ask."""
    private: bool
    """It is about what comes with it or next, and not about something said before."""
    doubtful: bool
    """It says only "delete" or "remove", which may mean a piece of the assistant's work."""


def _has_cue(text: str) -> bool:
    against = OF_MEMORY.search(text) and _AGAINST_KEEPING.search(text)
    return bool(against or _FORGET.search(text) or _REMOVE.search(text))


async def requests_in(text: str, reader: Reader) -> list[Request]:
    """Most turns have none of the words that a request needs, and cost no embedding."""
    foreign = reader.heads.multilingual and reader.heads.vocabulary.is_foreign(text)
    ends = text if len(text) < 8000 else f"{text[:4000]}\n{text[-4000:]}"
    if not foreign and not _has_cue(ends):
        return []
    own = await _own_words(text, reader)
    spans = [s for s in sentences(own) if s[1] - s[0] <= _LONGEST_REQUEST and (foreign or _has_cue(own[s[0] : s[1]]))]
    half = _MOST_SENTENCES // 2
    found = [await _request(own, span, reader, foreign) for span in sorted({*spans[:half], *spans[-half:]})]
    return [request for request in found if request]


async def _own_words(text: str, reader: Reader) -> str:
    """The text with code, quotations and whatever is pasted turned to spaces, so that places stay the same."""
    for start, end in unspoken_spans(text, "user"):
        text = text[:start] + " " * (end - start) + text[end:]
    text = _NOT_THEIRS.sub(lambda match: " " * len(match[0]), text)
    if len(labelled := list(_SPEAKER_LABEL.finditer(text))) > 1:
        text = text[: labelled[0].start()]
    leads = list(_COLON.finditer(text))[:_MOST_SENTENCES]
    labels, _ = await reader.read([f"{lead[1].strip()}:" for lead in leads]) if leads else ([], None)
    for lead, label in zip(leads, labels, strict=True):
        hands_over = lead[2] or label["handover"] + label["prompt"] + label["task"] >= SURE
        if hands_over and _chance(label) < SURE:
            return text[: lead.end()]
    return text


def _chance(labels: Labels) -> float:
    return labels["forget"] + labels["private"]


async def _request(text: str, sentence: Span, reader: Reader, foreign: bool) -> Request | None:
    spans = clauses(text, sentence)
    parts, whole = [text[start:end] for start, end in spans], text[sentence[0] : sentence[1]]
    overall, *labels = (await reader.read([whole, *parts]))[0]
    able = [at for at, part in enumerate(parts) if (foreign or _has_cue(part)) and not _NO_REQUEST.search(part)]
    asking = [at for at in able if _chance(labels[at]) >= (POSSIBLE if _UNMISTAKABLE.search(parts[at]) else SURE)]
    if not asking and _chance(overall) >= SURE and not _NO_REQUEST.search(whole):
        asking = [at for at in able if _chance(labels[at]) >= LIKELY]
    if not asking or _REPORTED.search(_OWN_SAYING.sub("", text[sentence[0] : spans[asking[0]][1]])):
        return None
    # "Don't keep that, I didn't mean to say it" is all request.
    asking = [at for at, part in enumerate(parts) if at in asking or (at in able and labels[at].worth < SURE)]
    others = [label for at, label in enumerate(labels) if at not in asking]
    plain = foreign or bool(OF_MEMORY.search(whole)) or _explained(text, sentence)
    if not plain and _gives_up(" ".join(parts[at] for at in asking), parts[asking[-1] + 1 :], others):
        return None
    private = sum(label["private"] - label["forget"] for label in (overall, *(labels[at] for at in asking))) > 0
    return Request(sentence, [spans[at] for at in asking], private, not plain and not _FORGET.search(whole))


def _explained(text: str, sentence: Span) -> bool:
    """Whether the sentences beside it speak of memory, as in "I shouldn't have told you. Delete that."."""
    around = f"{text[max(0, sentence[0] - 200) : sentence[0]]}\n{text[sentence[1] : sentence[1] + 200]}"
    return bool(OF_MEMORY.search(around)) and not _NO_REQUEST.search(around)


_GIVING_UP = _pattern(r"\bforget\ (?:about\ )?it\b(?!\ (?:ever|for\ good))")
_MOVING_ON = _pattern(r"^\W*(?:and\ |but\ )?(?:just|let's|instead|what\ about|how\ about|i'll|we'll|i\ meant|it's)\b")


def _gives_up(asking: str, after: Sequence[str], others: Sequence[Labels]) -> bool:
    """ "Forget it" and "forget the pasta, what about rice?" drop a subject, and ask nothing of memory."""
    if _GIVING_UP.search(asking) and not re.search(r"\b(?:please|pls)\b", asking, re.IGNORECASE):
        return True
    if re.search(r"\b(?:part|bit|thing|stuff|details)\b|\b(?:my|i)\b", asking, re.IGNORECASE):
        return False
    return any(map(_MOVING_ON.search, after)) or any(label["task"] + label["oneoff"] >= SURE for label in others)
