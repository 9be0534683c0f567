"""Splits a document into passages that can each be read alone."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from stillroom.remember.episodes import PASSAGE_CHARACTERS, split_passages

_LONGEST_TRAIL = 200
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "text_join"])
_TABLE_HEAD = re.compile(r"^ ?\|.{1,300}\n ?\|[-:| ]{3,200}$", re.MULTILINE)
_COMMENT = re.compile(r"(?<!`)<!--(?:(?!<!--).)*?-->", re.DOTALL)


class DocumentPassage(NamedTuple):
    heading: str
    """The headings above it, outermost first."""
    text: str
    """It starts with those."""


def passages_of(document: str) -> list[DocumentPassage]:
    """A heading with nothing under it is kept only if no passage has it above."""
    sections = list(_sections(document))
    passages = []
    for (trail, body), (following, _) in zip(sections, [*sections[1:], ([], "")], strict=True):
        heading = " > ".join(trail)
        shown = heading if len(heading) <= _LONGEST_TRAIL else f"…{heading[-_LONGEST_TRAIL:]}"
        passages += [
            DocumentPassage(shown, f"{shown}\n{part}".strip())
            for part in _parts(body, PASSAGE_CHARACTERS - len(shown) - 1)
        ]
        if trail and not body.strip() and following[:-1] != trail:
            passages.append(DocumentPassage(shown, shown))
    return list(dict.fromkeys(passages))


def _parts(body: str, longest: int) -> Iterator[str]:
    """One that starts inside a table gets the table's head, without which its figures mean nothing."""
    head, heads = "", _TABLE_HEAD.findall(body) if len(body) > longest else []
    for part in split_passages(body, longest - max((len(one) + 1 for one in heads), default=0)):
        yield f"{head}\n{part}" if head and part.startswith("|") and not _TABLE_HEAD.match(part) else part
        head = [head, *_TABLE_HEAD.findall(part)][-1]


def _without_comments(lines: list[str]) -> list[str]:
    """A reader of the page never sees them, so neither does the model. In code they are shown."""
    blocks = (token.map for token in _BLOCKS.parse("\n".join(lines)) if token.type in ("fence", "code_block"))
    in_code = {at for block in blocks if block for at in range(*block)}
    numbers = groupby(range(len(lines)), in_code.__contains__)
    runs = ((is_code, "\n".join(lines[at] for at in run)) for is_code, run in numbers)
    return "\n".join(text if is_code else _COMMENT.sub("", text) for is_code, text in runs).split("\n")


def _sections(document: str) -> Iterator[tuple[list[str], str]]:
    lines = _without_front_matter(document.removeprefix("\ufeff").splitlines())
    lines = _without_comments(lines) if "<!--" in document else lines
    tokens, start = _BLOCKS.parse("\n".join(lines)), 0
    above: dict[str, str] = {}
    for token, title in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield list(above.values()), "\n".join(lines[start : token.map[0]])
            above = {tag: words for tag, words in above.items() if tag < token.tag}
            above[token.tag], start = " ".join(title.content.split()), token.map[1]
    yield list(above.values()), "\n".join(lines[start:])


def _without_front_matter(lines: list[str]) -> list[str]:
    """Its fences go, or the last would make a heading of what it holds."""
    if (bare := [line.rstrip() for line in lines])[:1] == ["---"] and "---" in bare[1:]:
        end = bare.index("---", 1)
        return [*lines[1:end], "", *lines[end + 1 :]]
    return lines
