"""Reads the training sentences. The README beside them describes their format."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import chain

from stillroom.model.fields import digest

_FLAGS = {"c": "constraint", "v": "vital", "x": "change", "d": "done"}
_ASIDE_ONE_IN = 5


@dataclass(frozen=True)
class LabelledText:
    text: str
    choice: str
    """A statement's kind, a request's intent, or whether an assistant's reply has substance."""
    flags: frozenset[str]
    """The topics and flags that hold."""
    aside: bool
    """Whether it is kept out of the fit that is scored."""


@dataclass(frozen=True)
class Examples:
    statements: list[LabelledText]
    requests: list[LabelledText]
    replies: list[LabelledText]
    changes: list[list[LabelledText]]
    """Groups of statements: an earlier one, one that revises it, and one that leaves it true."""
    delicate: list[LabelledText]
    """Whether each is something that its speaker may come to regret having told."""

    @property
    def texts(self) -> list[str]:
        return list(dict.fromkeys(example.text for example in (*self.statements, *self.requests, *self.replies)))


@cache
def _files() -> dict[str, str]:
    found = sorted(files("stillroom.heads").joinpath("sentences").iterdir(), key=lambda file: file.name)
    return {file.name: file.read_text(encoding="utf-8") for file in found if file.name.endswith(".txt")}


def examples_digest() -> str:
    return digest(*_files().values())


def read_examples() -> Examples:
    def joined(*prefixes: str, others: bool = False) -> str:
        return "\n\n".join(text.strip() for name, text in _files().items() if name.startswith(prefixes) != others)

    requests, replies = list(_lines(joined("requests"))), list(_lines(joined("replies")))
    changes = [list(_lines(group, together=True)) for group in joined("changes").split("\n\n")]
    statements = _lines(joined("requests", "replies", "changes", "delicate", others=True))
    statements = chain(statements, *changes)
    return Examples(list(statements), requests, replies, changes, list(_lines(joined("delicate"))))


def _lines(text: str, *, together: bool = False) -> Iterator[LabelledText]:
    """Lines that belong `together` are all kept aside, or none is."""
    for line in filter(str.strip, text.split("\n")):
        choice, *labels, said = line.split("|")
        topics = labels[0].split(",") if labels and labels[0] != "-" else []
        flags = [_FLAGS[letter] for letter in labels[1].strip("-")] if len(labels) > 1 else []
        aside = zlib.crc32((text if together else said).encode()) % _ASIDE_ONE_IN == 0
        yield LabelledText(said.strip(), choice, frozenset(topics + flags), aside)
