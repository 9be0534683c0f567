"""The sentences of a message that, by its layout alone, may be its sender's own."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from stillroom.remember.unspoken import unspoken_blanked

HIDDEN = "\x01"
"""Stands for each character of a title, a link or inline code, which is read as one name."""
QUOTED = "\x02"
"""Stands for each character of quoted speech."""

_READ_AT_EACH_END = 12_000
_WIDEST_GAP = 8000
"""Stands for the middle, and is more than any bounded pattern reaches across."""
_LONGEST_SENTENCE = 900
_LONGEST_TITLE = 7
_LONGEST_INLINE = 80

_BLOCK = re.compile(
    r"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|\"\"\".*?(?:\"\"\"|\Z)|<([a-zA-Z][\w-]{0,30})[^<>\n]{0,200}>.{0,8000}?</\1>",
    re.DOTALL,
)
_MAIL = re.compile(
    r"""^(?:(?:from|subject|sent):\ [^\n]*\n(?:from|to|cc|date|subject|sent):|subject:\ |dear\ [\w. ]{2,40},
      |to\ whom\ it|-*\ ?(?:begin\ )?(?:forwarded|original)\ message|on\ [^\n]{6,90}\ wrote:
      |(?<=\n)(?:hi|hello|hey)\b[\w. ]{0,30},$).*""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_RETRIEVED = re.compile(
    r"""^[#*\[ ]{0,5}(?:(?:retrieved|relevant|search)\ )?(?:context|documents?|passages?|sources?|excerpts?|results)\b
      [\w ]{0,24}(?:[:\]*]{0,3}[ ]*\n.*?(?=^[#* ]{0,5}(?:question|query|q):|\Z)
        |:.{0,8000}?(?=\b(?:question|query):))""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_LABELLED = re.compile(
    r"^(?P<time>\[?\d[\d:/., -]{3,22}(?:[AP]M)?\]?[ -]{0,3})?\**(?:<(?P<nick>\w{2,20})>|(?P<who>[^\W\d][\w.]{0,20}"
    r"(?: [A-Z\d][\w.]{0,20})?)(?:(?P<stamp>,? {1,2}[\[(]?\d\d?:\d\d[^\n\])]{0,6}[\])]?):?|\**:\**))\s[^\n]*",
    re.MULTILINE,
)
_ROLES = frozenset(("user", "assistant", "human", "ai", "system", "bot", "agent", "customer", "me", "them", "speaker"))
_ASIDE = re.compile(r"\[[^\[\]\n]{0,400}\]|/\*[^\n]{0,400}?\*/|(?<!\S)\*[^*\n]{3,80}\*(?!\S)(?<![^\n]{83})(?=\n|$)")
# What follows a command is its output, up to an empty line. A last line that asks something is the sender's again.
_SHELL_OUTPUT = re.compile(
    r"^(?:[$❯] |[\w.-]{1,30}@[\w.-]{1,30}[: ][^\n]{0,80}[$#] )[^\n]*(?:\n(?![^\n]*\?\s*\Z)[^\n]+)+", re.M
)
_NOT_PROSE = re.compile(
    r"""^(?:[ \t]{0,40}(?:>|\#|//|--\s|\||\[\d\d?\]\s                             # quoted, a comment, a table, a source
        |[$%❯]\ |[\w.-]{1,30}@[\w.-]{1,30}[: ][^\n]{0,80}[$#%]\s                # a shell
        |(?:def|class|import|const|let|var|return|print|SELECT|INSERT)\b[^\n]*[=(*]|[\w.\[\]]{1,60}\ ?[:+]?=\ ?\S
        |\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d|\[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL)\b       # a log
        |npm\ (?:ERR|WARN)|(?:error|warning|hint|help|fatal)(?:\[\w+\])?:\ |[\w./-]{1,200}\.\w{1,4}:\d  # a tool
        |[✖✗✘×⚠ℹ│┃━]|i\ [A-Z][a-z]+\ )
      |(?:\ {4}|\t)(?![ \t]*[-*•\d])|(?=[^\n]*[{};][ \t]*$))[^\n]*""",
    re.MULTILINE | re.VERBOSE,
)
_QUOTE = re.compile(
    r"""(?<!\w)"[^"]{1,3000}"|“[^”]{1,3000}”|«[^»]{1,3000}»|`[^`\n]{1,300}`|https?://\S{0,500}[\w/]"""
    r"""|(?<![\w'’])['‘](?=\w)(?:[^'’\n]|(?<=\w)['’](?=\w)){1,600}['’](?!\w)"""
)
_SPEECH = re.compile(r"^(?>.*?\b(?:i|my|we)\b)(?:[^ \n]*+ ){2}", re.IGNORECASE | re.MULTILINE)
# A run of stops is tried from its start only, and not again from each of them.
_SENTENCE = re.compile(r"[^\s].*?(?:(?<![.!?…؟।]{2})[.!?…؟।]++[)\"”]?(?=\s|$)|[。！？]+|$)", re.MULTILINE)
_ABBREVIATION = re.compile(r"(?:\b(?:Dr|Mr|Mrs|Ms|Prof|St|Mt|Jr|Sr|vs|approx|e\.g|i\.e|[A-HJ-Z])|\b[ap]\.m(?=\.$))\.$")
_BULLET = re.compile(r"(?:(?:[-*•]|\d{1,2}[.)])\s+)?(?:\*\*[^*\n]{1,60}(?::\*\*|\*\*:) +)?")


@dataclass(frozen=True)
class Sentence:
    start: int
    text: str
    """As long as its stretch of the message, with titles and quoted speech covered."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class Prose:
    sentences: list[Sentence]
    frames_material: bool
    """It comes with a transcript or retrieved passages, as an application's prompt does."""


def prose_of(text: str, is_common: Callable[[str], bool]) -> Prose:
    """`is_common` tells an everyday word from a name."""
    text = unspoken_blanked(text, "\n")
    head, tail = _unread(text)
    ends = text[:head] + "\n" * min(tail - head, _WIDEST_GAP) + text[tail:]
    unfenced = _BLOCK.sub(_fenced, ends.replace(HIDDEN, " ").replace(QUOTED, " ").replace("\r", " "))
    own = _without_transcript(_RETRIEVED.sub(_blank, unfenced), is_common)
    covered = own
    for pattern in (_MAIL, _SHELL_OUTPUT, _NOT_PROSE, _ASIDE):
        covered = pattern.sub(_blank, covered)
    whole = covered.strip()
    sentences = _split(_QUOTE.sub(lambda quote: _cover(quote[0], whole), covered).replace("’", "'"))
    placed = (Sentence(each.start + (len(text) - len(ends)) * (each.start >= head), each.text) for each in sentences)
    return Prose([each for each in placed if len(each.text) <= _LONGEST_SENTENCE], own != unfenced)


def _blank(match: re.Match[str]) -> str:
    return "\n" * len(match[0])


def _fenced(block: re.Match[str]) -> str:
    """Markup in the middle of a sentence is a part of it, without which the sentence would be cut short."""
    text, (start, end) = block.string, block.span()
    amid = text[max(start - 2, 0) : start].rstrip(" ")[-1:].isalnum() and text[end : end + 2].partition("\n")[0].strip()
    is_a_name = end - start <= _LONGEST_INLINE and "\n" not in block[0] and not _SPEECH.search(block[0])
    return _cover(block[0]) if amid and is_a_name else _blank(block)


def _blanked(text: str, start: int, end: int) -> str:
    return text[:start] + "\n" * (end - start) + text[end:]


def _unread(text: str) -> tuple[int, int]:
    """Where the middle of a very long text starts and ends."""
    if len(text) <= 2 * _READ_AT_EACH_END:
        return 0, 0
    tail = len(text) - _READ_AT_EACH_END
    if text.count("```", 0, tail) % 2:
        tail = text.find("```", tail) + 3 if "```" in text[tail:] else len(text)
    # Both cuts fall between sentences, so that no half sentence is read as a whole one.
    head = max(text.rfind(". ", 0, _READ_AT_EACH_END), text.rfind("\n", 0, _READ_AT_EACH_END)) + 1
    tail = min((at + 1 for mark in (". ", "\n") if (at := text.find(mark, tail)) >= 0), default=len(text))
    if text.count("```", 0, head) % 2:
        head = text.rfind("```", 0, head)
    return head, tail


def _without_transcript(text: str, is_common: Callable[[str], bool]) -> str:
    """Speakers' labels are roles, names or timed, or they recur. Those of a form ("Diet: vegan") are none of these."""
    lines = list(_LABELLED.finditer(text))
    turns = Counter(line["who"] for line in lines)

    def is_a_speaker(line: re.Match[str]) -> bool:
        label = line["who"] or ""
        if line["time"] or line["stamp"] or line["nick"] or label.split()[0].lower() in _ROLES:
            return True
        named = not is_common(label.split()[0]) and bool(_SPEECH.search(line[0][:200]))
        return len(lines) > 1 and (named or (turns[label] > 1 and len(turns) > 1))

    if not any(map(is_a_speaker, lines)):
        return text
    end = text.find("\n\n", lines[-1].end())
    return _blanked(text, lines[0].start(), end if end >= 0 else len(text))


def _cover(said: str, message: str = "") -> str:
    if said[0] in '"“' and said == message:  # a whole message in quotation marks quotes nobody
        return f"\n{said[1:-1]}\n"
    filler = QUOTED if said.count(" ") >= _LONGEST_TITLE or _SPEECH.search(said) else HIDDEN
    # American style puts the sentence's own stop or comma inside the quotation marks.
    ends = said[-1] in '"”' and said[-2] in (".,!?" if filler == QUOTED else ".")
    return filler * (len(said) - 1) + (said[-2] if ends else filler)


def _split(text: str) -> Iterator[Sentence]:
    start = None
    for match in _SENTENCE.finditer(text):
        start = match.start() if start is None else start
        following = text[match.end() : match.end() + 2]
        abbreviated = following[:1] == " " and _ABBREVIATION.search(match[0][-8:])
        if abbreviated and not (match[0].endswith("m.") and following[1:].isupper()):
            continue
        bullet = _BULLET.match(text, start)
        start = bullet.end() if bullet else start
        if said := text[start : match.end()].rstrip():
            yield Sentence(start, said)
        start = None
