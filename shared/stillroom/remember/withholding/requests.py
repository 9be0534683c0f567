"""Finds where a user asks, in their own voice, that something be forgotten or not kept.

The heads say whether a clause reads like such a request. A wrong forgetting is costly, and "delete that" reads the same
whether it means a memory or a paragraph, so its wording must say how plain the request is.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from stillroom.heads.labels import Labels
from stillroom.heads.model import Heads
from stillroom.heads.network import Matrix
from stillroom.remember.unspoken import unspoken_blanked
from stillroom.remember.withholding import languages, wording
from stillroom.remember.withholding.clauses import Span, clauses, sentences

CERTAIN, SURE, LIKELY, POSSIBLE = 0.85, 0.5, 0.2, 0.02
"""The chance that a clause needs: against its sentence, as a rule, in a sure sentence, and in unmistakable words."""

FAINT, FAINT_WITH_NO_CUE = 0.25, 0.55

SENSITIVE = ("health", "mind", "money", "beliefs", "account")

_CHARACTERS_READ = 20_000
"""What follows in a longer turn was pasted."""
_LONGEST_REQUEST = 400
_MOST_SENTENCES = 12


_NOT_THEIRS = re.compile(
    r"""```.*?(?:```|\Z)|\"\"\".*?(?:\"\"\"|\Z)|<([a-zA-Z][\w-]{0,30})[^<>\n]{0,200}>.{0,8000}?</\1>
      | "[^"\n]{1,600}" | “[^”]{1,600}” | `[^`\n]{1,300}` | (?<!\w)'(?=\w)(?:[^'\n]|(?<=\w)'(?=\w)){1,300}'(?!\w)
      | ^[ \t]*(?:>|\#|//|\$\ )[^\n]* | ^(?:from|subject|dear)\b[^\n]{0,80}[:,].*""",
    re.DOTALL | re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_COLON = re.compile(r"([^\n.!?:]{1,200}):(?:[ \t]*(\n)|\s)")
_SPEAKER_LABEL = re.compile(r"^\W{0,2}[A-Z][\w ]{0,20}:[ \t]", re.MULTILINE)


class ClauseClassifier(Protocol):
    """The classifier, which lives among the providers because it runs a model."""

    heads: Heads

    async def read(self, texts: Sequence[str]) -> tuple[list[Labels], Matrix]: ...


@dataclass(frozen=True)
class ForgetRequest:
    sentence: Span
    asking: list[Span]
    """The clauses that ask."""
    private: bool
    """It is about what comes with it or next, and not about something said before."""
    doubtful: bool
    """It says only "delete" or "remove", which may mean a piece of the assistant's work."""
    foreign_subject: str | None = None
    """For one in a language that the heads cannot read, the words that name its subject, if any."""
    faint: bool = False
    """It may be no request at all, and counts only if it leads to something delicate."""


async def requests_in(text: str, reader: ClauseClassifier) -> list[ForgetRequest]:
    """Most turns have none of the words that a request needs, and cost no embedding."""
    text = text[:_CHARACTERS_READ]
    foreign = reader.heads.multilingual and reader.heads.vocabulary.is_foreign(text)
    if not foreign and languages.CUE.search(text) and (plain := await _foreign_requests(text, reader)):
        return plain
    if not foreign and not wording.may_ask(text):
        return []
    own = await _own_words(text, reader)
    spans = [
        s for s in sentences(own) if s[1] - s[0] <= _LONGEST_REQUEST and (foreign or wording.may_ask(own[s[0] : s[1]]))
    ]
    half = _MOST_SENTENCES // 2
    found = [await _request(own, span, reader, foreign) for span in sorted({*spans[:half], *spans[-half:]})]
    return [request for request in found if request]


async def _foreign_requests(text: str, reader: ClauseClassifier) -> list[ForgetRequest]:
    own = await _own_words(text, reader)
    if lead := re.search("[:：]", own):  # the heads cannot tell whether it hands over a text to translate
        own = own[: lead.start()]
    found = []
    for span in sentences(own):
        if span[1] - span[0] <= _LONGEST_REQUEST and (subject := languages.subject_of(own[slice(*span)])) is not None:
            private = not subject and languages.is_private(own[slice(*span)])
            asking = [part for part in clauses(own, span) if private and languages.is_private(own[slice(*part)])]
            found.append(ForgetRequest(span, asking or [span], private, doubtful=False, foreign_subject=subject))
    return found[:_MOST_SENTENCES]


async def _own_words(text: str, reader: ClauseClassifier) -> str:
    """The text with code, quotations and whatever is pasted turned to spaces, so that places stay the same."""
    text = _NOT_THEIRS.sub(lambda match: " " * len(match[0]), unspoken_blanked(text, " "))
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


async def _request(text: str, sentence: Span, reader: ClauseClassifier, foreign: bool) -> ForgetRequest | None:
    spans = clauses(text, sentence)
    parts, whole = [text[start:end] for start, end in spans], text[sentence[0] : sentence[1]]
    overall, *labels = (await reader.read([whole, *parts]))[0]
    allowed = [at for at, part in enumerate(parts) if not wording.NO_REQUEST.search(part)]
    able = [at for at in allowed if foreign or wording.has_cue(parts[at])]
    # A clause can mislead without its sentence: "..., we never saved a dime".
    least = SURE if _chance(overall) >= POSSIBLE else CERTAIN
    asking = [at for at in able if _chance(labels[at]) >= _least_chance(parts[at], labels[at], least)]
    if not asking and _chance(overall) >= SURE and len(allowed) == len(parts):
        asking = [at for at in able if _chance(labels[at]) >= LIKELY]
    if faint := not asking and len(allowed) == len(parts):
        least = FAINT if able else FAINT_WITH_NO_CUE
        asking = [at for at in able or allowed if min(_chance(labels[at]), 2 * _chance(overall)) >= least]
    if not asking:
        return None
    start, end = spans[asking[0]]
    reported = wording.REPORTED.search(wording.OWN_SAYING.sub("", text[sentence[0] : end]))
    if reported and not re.match(r"(?:so|but|please)\b", text[start:end], re.IGNORECASE):
        return None
    # "Don't keep that, I didn't mean to say it" is all request.
    belongs = [at for at in allowed if (at in able or wording.OF_MEMORY.search(parts[at])) and labels[at].worth < SURE]
    asking = sorted({*asking, *belongs})
    others = [label for at, label in enumerate(labels) if at not in asking]
    plain = foreign or bool(wording.OF_MEMORY.search(whole)) or _explained(text, sentence)
    if not plain and _gives_up(" ".join(parts[at] for at in asking), parts[asking[-1] + 1 :], others):
        return None
    private = sum(label["private"] - label["forget"] for label in (overall, *(labels[at] for at in asking))) > 0
    doubtful = not plain and not wording.FORGET.search(whole)
    if doubtful and re.match(r"yes|yeah|sure|ok", whole, re.IGNORECASE):  # it answers the assistant's offer of an edit
        return None
    return ForgetRequest(sentence, [spans[at] for at in asking], private, doubtful, faint=faint)


def _least_chance(clause: str, labels: Labels, as_a_rule: float) -> float:
    # A weighty subject drowns the verb: to the heads, "forget about the loan repayments" reads like a to-do.
    if wording.FORGET_ABOUT.match(clause) and any(labels[topic] >= SURE for topic in SENSITIVE):
        return 0
    if wording.FORGET_MY.fullmatch(clause) and labels["health"] >= SURE:
        return POSSIBLE
    return POSSIBLE if wording.UNMISTAKABLE.search(clause) else as_a_rule


def _explained(text: str, sentence: Span) -> bool:
    """Whether the sentences beside it speak of memory, as in "I shouldn't have told you. Delete that."."""
    around = f"{text[max(0, sentence[0] - 200) : sentence[0]]}\n{text[sentence[1] : sentence[1] + 200]}"
    return bool(wording.OF_MEMORY.search(around)) and not wording.NO_REQUEST.search(around)


def _gives_up(asking: str, after: Sequence[str], others: Sequence[Labels]) -> bool:
    """ "Forget it" and "forget the pasta, what about rice?" drop a subject, and ask nothing of memory."""
    if wording.GIVING_UP.search(asking) and not re.search(r"\b(?:please|pls|you|then)\b", asking, re.IGNORECASE):
        return True
    if re.search(r"\b(?:part|bit|thing|stuff|details)\b|\b(?:my|i)\b", asking, re.IGNORECASE):
        return False
    return any(map(wording.MOVING_ON.search, after)) or any(label["task"] + label["oneoff"] >= SURE for label in others)
