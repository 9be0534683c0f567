"""Cuts a statement down to what can be read alone."""

from collections.abc import Sequence

from stillroom_extraction.reader.lexicon import RELATIONS, TALKING, TIMES, words
from stillroom_extraction.reader.parser import Word

_COMFORTABLE = 24
_LONGEST = 40
_COMMENT = words("which where because especially so but maybe although though hoping just speaking like specifically")
_THINGS = words("it its them they their theirs itself")
_PEOPLE = words("he she him her his")
_POINTING = words("this that these those such")
_FINITE = ("VBZ", "VBP", "VBD", "MD")
_ALWAYS = words("you your yours yourself ya y'all here there")


def trimmed(subject: Sequence[Word], rest: Sequence[Word], negated: bool) -> list[Word] | None:
    """The words after the verb without comment or loose references, or None if those cannot be spared."""
    kept = list(rest)
    kept = kept[: next((at for at in range(len(kept) - 1) if _begins_comment(kept, at)), len(kept))]
    loose = next((at for at in range(len(kept)) if _is_loose(subject, kept, at)), None)
    if loose is not None:
        cut = max((at for at in range(1, loose + 1) if _may_cut(kept, at)), default=0)
        # A denial that loses its limit denies more than was said.
        if not cut or negated:
            return None
        kept = kept[:cut]
    if len(kept) > _COMFORTABLE:
        commas = (at for at in range(4, _COMFORTABLE) if kept[at].lower == "," and not kept[at + 1].is_number)
        kept = kept[: min(commas, default=len(kept))]
    opened = [at for at, word in enumerate(kept) if word.text == "("]
    if len(opened) > sum(")" in word.text for word in kept):
        kept = kept[: opened[-1]]
    while kept and (kept[-1].tag in (",", ".", ":", "CC") or kept[-1].lower in ("so", "then")):
        kept.pop()
    if len(kept) > 2 and kept[-2].lower == "to" and kept[-1].lower in TALKING:
        del kept[-2:]
    return kept if len(kept) <= _LONGEST else None


def _begins_comment(rest: Sequence[Word], at: int) -> bool:
    word, following = rest[at].lower, rest[at + 1]
    if word != ",":
        return word == "because" or (word, following.lower) == ("so", "that")
    unfinished = following.tag == "CC" and at + 2 < len(rest) and rest[at + 2].tag in ("IN", "RB", "PRP")
    return (
        unfinished or following.lower in _COMMENT or following.tag in ("MD", "VBZ", "VBP") or following.lower == "was"
    )


def _is_loose(subject: Sequence[Word], rest: Sequence[Word], at: int) -> bool:
    word, earlier = rest[at], [*subject[1:], *rest[:at]]
    following = rest[at + 1] if at + 1 < len(rest) else None
    if word.text.isupper() and len(word.text) > 1:
        return False
    if word.lower == "it" and at == 0 and following is not None and following.lower == "when":
        return False
    if word.lower in _THINGS:
        plural = word.lower.startswith("the")
        nouns = [each for each in earlier if each.is_noun and not each.is_name and each.lemma not in TIMES]
        return not any(each.tag.endswith("S") == plural for each in nouns) or (
            rest[at - 1].tag == "IN" and word.tag != "PRP$"
        )
    if word.lower in _PEOPLE:
        return not any(each.is_name or each.lower in RELATIONS for each in earlier)
    if word.lower in _POINTING:
        dated = following is not None and (following.lemma in TIMES or following.lower in ("past", "coming", "as"))
        dated = dated and (word.lower == "this" or (following is not None and following.lower in ("days", "as")))
        opens_clause = word.tag not in ("DT", "RB") and any(each.tag in _FINITE for each in rest[at + 1 :])
        return not dated and not (word.lower == "that" and opens_clause)
    if word.lower in ("one", "ones"):
        return word.tag != "CD" or following is None or (following.tag == "IN" and following.lower != "of")
    if word.lower == "later":
        return at > 0 and rest[at - 1].lemma in TIMES
    return word.lower in _ALWAYS and word.tag != "EX"


def _may_cut(rest: Sequence[Word], at: int) -> bool:
    word = rest[at]
    opens = word.tag in ("IN", "TO", "CC", ",", "WDT", "WP", "WRB") and word.lower not in (
        "of",
        "than",
        "about",
        "like",
    )
    complete = rest[at - 1].is_noun or rest[at - 1].is_number or rest[at - 1].lower == "ago"
    return opens and complete and not any(each.tag in ("WP", "WRB") for each in rest[:at])
