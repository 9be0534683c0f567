"""spaCy's tagger and dependency parser, behind plain words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Token

PLACEHOLDER = re.compile(r"Qx([a-z])x")
"""Stands in a clause for a title, a link or inline code, which would otherwise be parsed as a sentence."""

_MAX_STRINGS = 200_000
_BATCH = 32


@dataclass(slots=True, eq=False)
class Word:
    text: str
    lower: str
    lemma: str
    tag: str
    """A Penn Treebank tag."""
    dep: str
    head: int
    index: int
    start: int
    spaced: bool
    """Whether a space follows it."""

    @property
    def is_noun(self) -> bool:
        return self.tag.startswith("NN")

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB")

    @property
    def is_name(self) -> bool:
        return self.index > 0 and self.lower != "i" and self.text[0].isalpha() and not self.text.islower()

    @property
    def is_number(self) -> bool:
        return self.tag == "CD" or any(character.isdigit() for character in self.text)


def placeholder(number: int) -> str:
    return f"Qx{chr(ord('a') + number)}x"


class Parser:
    """Not safe for two threads at once."""

    def __init__(self, model_path: Path) -> None:
        self._model_path = model_path
        self._nlp = self._load()

    def parse(self, texts: Sequence[str]) -> list[list[Word]]:
        # spaCy keeps every word that it has seen, so a long-lived worker starts afresh now and then.
        if len(self._nlp.vocab.strings) > _MAX_STRINGS:
            self._nlp = self._load()
        return [[_word(token) for token in doc] for doc in self._nlp.pipe(texts, batch_size=_BATCH)]

    def _load(self) -> "Language":
        import spacy

        nlp = spacy.load(self._model_path, exclude=["ner", "senter"])
        # "eu-west-2" and "left-handed" stay one word each.
        nlp.tokenizer.infix_finditer = None  # type: ignore[attr-defined]
        return nlp


def _word(token: "Token") -> Word:
    text = token.text
    tag = "NNP" if PLACEHOLDER.match(text) else token.tag_
    lemma = token.lemma_.lower()
    return Word(text, text.lower(), lemma, tag, token.dep_, token.head.i, token.i, token.idx, bool(token.whitespace_))
