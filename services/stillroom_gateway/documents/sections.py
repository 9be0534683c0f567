"""Splits a document into passages that can each be read alone."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from stillroom.remember.episodes import PASSAGE_CHARACTERS, split_passages

_LONGEST_TRAIL = 200
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "text_join"])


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
            for part in split_passages(body, PASSAGE_CHARACTERS - len(shown) - 1)
        ]
        if trail and not body.strip() and following[:-1] != trail:
            passages.append(DocumentPassage(shown, shown))
    return list(dict.fromkeys(passages))


def _sections(document: str) -> Iterator[tuple[list[str], str]]:
    lines = _without_front_matter(document.removeprefix("\ufeff").splitlines())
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
    if lines[:1] == ["---"] and "---" in lines[1:]:
        end = lines.index("---", 1)
        return [*lines[1:end], "", *lines[end + 1 :]]
    return lines
