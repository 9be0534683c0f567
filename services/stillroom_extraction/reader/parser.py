"""spaCy's tagger and dependency parser, behind plain words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stillroom_extraction.reader.slots.alternatives import tool_kind

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

PLACEHOLDER = re.compile(r"Qx([a-z])x")
"""Stands in a clause for a title, a link or inline code, which would otherwise be parsed as a sentence."""

_MAX_STRINGS = 200_000
_BATCH = 32
_ENDINGS = {
    "noun": [("s", ""), ("es", ""), ("ies", "y"), ("ves", "f")],
    "verb": [("s", ""), ("ies", "y"), ("es", ""), ("ed", "e"), ("ed", ""), ("ied", "y"), ("ing", "e"), ("ing", "")],
}
_BEFORE_A_NOUN = frozenset(("a", "an", "the", "my", "our"))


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
    known: bool = True
    """Whether the dictionary has it."""

    @property
    def is_noun(self) -> bool:
        return self.tag.startswith("NN")

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB")

    @property
    def is_name(self) -> bool:
        return self.index > 0 and self.lower != "i" and self.text[0].isalpha() and self.lower != self.text

    @property
    def is_number(self) -> bool:
        return self.tag == "CD" or (not self.text.isalpha() and any(map(str.isdigit, self.text)))


def placeholder(number: int) -> str:
    return f"Qx{chr(ord('a') + number)}x"


class Parser:
    """Not safe for two threads at once."""

    def __init__(self, model_path: Path) -> None:
        from spacy.lookups import Lookups

        self._model_path = model_path
        self._nlp = self._load()
        # spaCy's lemmatizer scans these lists for every new word, and needs one more component to run.
        tables = Lookups().from_disk(model_path / "lemmatizer" / "lookups")
        self._known = {kind: frozenset(tables.get_table("lemma_index")[kind]) for kind in ("noun", "verb", "adj")}
        self._irregular = {kind: tables.get_table("lemma_exc")[kind] for kind in _ENDINGS}

    def parse(self, texts: Sequence[str]) -> list[list[Word]]:
        # spaCy keeps every word that it has seen, so a long-lived worker starts afresh now and then.
        if len(self._nlp.vocab.strings) > _MAX_STRINGS:
            self._nlp = self._load()
        # The tagger learnt from sentences that end in a full stop.
        return [self._words(doc) for doc in self._nlp.pipe([f"{text} ." for text in texts], batch_size=_BATCH)]

    def _load(self) -> "Language":
        import spacy

        nlp = spacy.load(self._model_path, exclude=["ner", "senter", "attribute_ruler", "lemmatizer"])
        # "eu-west-2" and "left-handed" stay one word each.
        nlp.tokenizer.infix_finditer = None  # type: ignore[union-attr]
        return nlp

    def _words(self, doc: "Doc") -> list[Word]:
        parsed = [
            Word(t.text, t.lower_, t.lower_, t.tag_, t.dep_, t.head.i, t.i, t.idx, bool(t.whitespace_))
            for t in doc[:-1]
        ]
        nouns, verbs, adjectives = self._known.values()
        for word in parsed:
            word.tag = self._repaired(word, parsed)
            if word.is_verb or word.tag == "NNS":
                word.lemma = self._base(word.lower, "verb" if word.is_verb else "noun")
            if word.tag in ("VB", "VBP") and word.lower in verbs and word.lower not in ("saw", "found", "fell"):
                word.lemma = word.lower
            word.known = word.lemma in nouns or word.lemma in verbs or word.lemma in adjectives
        return parsed

    def _repaired(self, word: Word, parsed: list[Word]) -> str:
        """The small tagger guesses at rare words. The dictionary and the word before know better."""
        if PLACEHOLDER.match(word.text) or ("@" in word.text and len(word.text) > 1):
            return "NNP"
        before = parsed[word.index - 1].lower if word.index else ""
        ends_phrase = word is parsed[-1] or parsed[word.index + 1].tag in ("IN", ",", "RB")
        if word.index == 1 and before in ("i", "we") and word.tag[:2] in ("NN", "JJ", "IN"):
            return "VBP" if word.lower in self._known["verb"] else word.tag
        if word.index < 2 or not word.text.isalpha():
            return word.tag
        if word.tag in ("VB", "VBP") and self._base(word.lower, "verb") not in self._known["verb"]:
            return "NN" if parsed[word.index - 1].tag != "PRP" else word.tag
        if (
            tool_kind(word.lower)
            and word.tag[:2] in ("RB", "JJ", "VB")
            and before in ("use", "using", "to", "on", "prefer")
        ):
            return "NN" if before != "to" or ends_phrase else word.tag
        if word.tag in ("JJ", "VB", "RB") and ends_phrase and before in _BEFORE_A_NOUN - {"the"}:
            return "NN"
        if before in ("a", "an") and word.lower in self._known["noun"] and word.lower not in self._known["adj"]:
            return word.tag if word.is_noun or word.tag == "CD" or word.lower in ("bit", "lot") else "NN"
        unknown = word.lower not in self._known["adj"] and not word.lower.endswith(("ed", "ing", "ly", "er", "est"))
        return "NN" if word.tag == "JJ" and ends_phrase and unknown and parsed[word.index - 1].tag != "RB" else word.tag

    def _base(self, word: str, kind: str) -> str:
        if irregular := self._irregular[kind].get(word):
            return str(irregular[0])
        forms = [word.removesuffix(old) + new for old, new in _ENDINGS[kind] if word.endswith(old)]
        if word in self._known[kind] and (kind == "verb" or word.endswith("ss")):
            return word
        return next((form for form in forms if form in self._known[kind]), forms[0] if forms else word)
