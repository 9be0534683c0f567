"""What a request asks to keep: "forget the health stuff, except my allergy"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from stillroom.remember.withholding.clauses import trimmed
from stillroom.remember.withholding.requests import ClauseClassifier, ForgetRequest
from stillroom.remember.withholding.said import SaidClause
from stillroom.remember.withholding.targets import named, subject_keys, subjects
from stillroom.remember.withholding.wording import pattern

_REACH = 300
_EXCEPT = pattern(
    r"""\b(?:except(?:\ for)?|(?:apart|aside)\ from|other\ than|besides|with\ the\ exception\ of
      | (?:but|just)\ not|(?<=,\ )not(?=\ (?:my|the)\ )|(?<=everything\ )but|all\ but)
      \ ([^.;!?\n]+)"""
)
_KEEP = pattern(
    r"""(?:(?<=[.,;!]\ )|\b(?:but|and)\ )(?:(?:please|pls|just|only|do|you\ can)\ ){0,3}(?:keep|leave|remember)
      \ ((?:my|the|where|what|that\ i)\b[^.;!?\n]+)"""
)


def exception_to(request: ForgetRequest, text: str) -> re.Match[str] | None:
    """Its first group names what is to stay."""
    start, end = request.asking[0][0] + 1, request.sentence[1]
    return _EXCEPT.search(text, start, end) or _KEEP.search(text, start, end + _REACH)


def up_to(exception: re.Match[str], request: ForgetRequest) -> ForgetRequest:
    before = [(start, min(end, exception.start())) for start, end in request.asking if start < exception.start()]
    return replace(request, asking=[trimmed(exception.string, span) for span in before])


async def spared_by(
    exception: str, forgotten: Sequence[str], said: Sequence[SaidClause], reader: ClauseClassifier
) -> list[SaidClause]:
    """A loose exception may fit the very clause that a `forgotten` subject names, and that one still goes."""
    return [
        one
        for subject in subjects(exception)
        for one in await named(subject, said, reader)
        if subject_keys(subject) & one.clause.keys or not any(subject_keys(s) <= one.clause.keys for s in forgotten)
    ]
