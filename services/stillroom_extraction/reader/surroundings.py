"""The earlier words that say who "she" or what "it" is."""

import re
from collections.abc import Callable, Sequence

from stillroom_extraction.reader.lexicon import FEMALE, MALE, RELATION
from stillroom_extraction.reader.passages import Outline, Passage
from stillroom_extraction.reader.phrases import PERSONAL_PRONOUNS

UNSAID = "someone"
"""Stands for the pronoun that a clause leaves out."""

_LONGEST = 200
_NEAR = 3
"""How many clauses back a pronoun is followed."""
_MENTION = re.compile(
    r"(?:\b(?i:my|our|(?:(?<=ave )|(?<=got )|(?<=ed ))an?) (?:(?!of |and |to |with |for )[a-z-]+ )??|^)"
    rf"(?P<role>(?i:{RELATION}))"
    r"(?:,? (?:is )?(?:called |named )?(?P<name>[A-Z][a-z]+\b(?!')))?"
)
_WORD = re.compile(r"[^\W\d_]{3,}")


def people_in(text: str, pronoun: str = "") -> list[re.Match[str]]:
    """The speaker's relatives, friends and pets that a text names, less those whom the pronoun cannot mean."""
    other_sex = FEMALE if pronoun in ("he", "his", "him") else frozenset() if pronoun in ("", UNSAID) else MALE
    return [mention for mention in _MENTION.finditer(text) if mention["role"].lower() not in other_sex]


def the_one_meant(pronoun: str, earlier: Sequence[Passage], outline: Outline) -> str:
    """Such as "my brother Tom", if the words just before name that one person and no other."""
    texts = [passage.heard for passage in earlier[-1:]] or _own_turns(outline)[-1:]
    people = [person for text in texts for person in people_in(text, pronoun)]
    if len(people) != 1 or people[0]["role"].lower() in ("family", "children") or people[0]["role"].endswith("s"):
        return ""
    name = people[0]["name"] or ""
    others = set(re.findall(r"(?<= )[A-Z][a-z]+(?='s| \w+(?:s|ed)\b)", texts[0])) - {name}
    return "" if others else f"My {people[0]['role'].lower()} {name}".strip()


def surroundings(
    pronoun: str, earlier: Sequence[Passage], outline: Outline, is_common: Callable[[str], bool]
) -> Passage | str | None:
    """One of the turn's `earlier` clauses, or words of a turn before it, or None if nothing says what is meant."""
    personal = pronoun in (*PERSONAL_PRONOUNS, UNSAID)

    def names_one(text: str) -> bool:
        rare = [word for word in _WORD.findall(text) if not is_common(word)]
        if personal:
            return bool(people_in(text, pronoun)) or any(word.istitle() for word in rare)
        return bool(rare or re.search(r"\b(?:my|our|an?) \w| [A-Z][a-z]", text))

    for passage in reversed(earlier[-_NEAR * (1 + personal) :]):
        if names_one(passage.heard):
            return passage if len(passage.heard) <= _LONGEST else None
    if personal and (person := the_one_meant(pronoun, [], outline)):
        return person
    return outline.question if names_one(outline.question) else None


def _own_turns(outline: Outline) -> list[str]:
    speaker = (outline.turn.role, outline.turn.name)
    return [turn.text[-_LONGEST:] for turn in outline.before if (turn.role, turn.name) == speaker and turn.memorable]
