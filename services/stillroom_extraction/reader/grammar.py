"""Finds the subject, the verb group and the rest in a parsed clause."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from stillroom_extraction.reader.dates import find_date
from stillroom_extraction.reader.lexicon import COMMON_VERBS, DISLIKING, LIKING, words
from stillroom_extraction.reader.parser import Word
from stillroom_extraction.reader.statement import ADVERBS, BE, Statement, Tense

_HAVE = words("have has had")
_DO = words("do does did")
_MODALS: dict[str, Tense] = {"will": "future", "shall": "future", "can": "can", "would": "would", "must": "must"}
_MODALS["should"] = "must"
_DOUBTFUL = words("might may could maybe probably perhaps possibly almost nearly supposedly hopefully")
_LISTING = LIKING | DISLIKING | words("play speak use")
_OFTEN_MISTAGGED = words(
    "am have has can live lives work works love loves hate hates speak speaks prefer own play teach grew"
)
_ARRANGING = words("book schedule plan arrange commit promise reschedule")
_NO_VERB = ("DT", "PRP", "PRP$", "CC", "TO", "CD")
_ONE_THING = words("fish_chips rock_roll salt_vinegar mac_cheese gin_tonic black_white drum_bass dungeons_dragons")


def statements_of(parsed: list[Word], today: date | None) -> Iterator[Statement]:
    """None if the clause has no plain subject and verb. `today` is the day on which it was said, if that is known."""
    at = _subject_end(parsed) if parsed else 0
    subject = parsed[:at]
    first: Statement | None = None
    while at and (found := _verb_group(parsed, at)):
        verb, tense = found
        end = _next_verb(parsed, verb, tense)
        group = parsed[at : verb + 1]
        if first and len(first.group) > 1 and parsed[verb].tag == first.group[-1].tag != "VBP" and len(group) == 1:
            group, tense = [*first.group[:-1], *group], first.tense
        rest = parsed[verb + 1 : end - (parsed[end - 1].text == ",")]
        whole = Statement(subject, group, rest, tense, today)
        first = first or whole
        yield from _each_object(_dated(whole))
        at = end + 1 if end < len(parsed) else 0


def _dated(statement: Statement) -> Statement:
    if not statement.rest:
        return statement
    text = " " * statement.rest[0].start + "".join(word.text + " " * word.spaced for word in statement.rest)
    arranged = statement.verb in _ARRANGING or statement.says("invited", "scheduled", "booked", "starting")
    past = (statement.happened and not arranged) or statement.tense == "former" or statement.says("since")
    when = find_date(text, statement.today, past)
    # In "I moved it to Friday" the verb is past, and the day is not.
    if when and past and text[: when.start].endswith((" to ", " until ", " for ")):
        when = find_date(text, statement.today, past=False)
    return replace(statement, when=when)


def _subject_end(parsed: list[Word]) -> int:
    """Where the verb group begins, or 0 if the clause has no plain subject."""
    if parsed[0].lower in ("i", "we"):
        return 1
    least = 2 if parsed[0].lower in ("my", "our", "the") else 1
    for word in parsed[least:10]:
        before = parsed[word.index - 1]
        if word.lower in ("i", "that", "who", "which", ",", "we", "you", "it"):
            return 0
        # The tagger often takes "lives" and "works" after a noun for plurals.
        mistaken = word.lower.removesuffix("s") in COMMON_VERBS and word.lower != word.lemma and before.tag != "POS"
        following = parsed[word.index + 1].tag if word.index + 1 < len(parsed) else ""
        mistaken = mistaken or (word.tag == "NNS" and before.tag == "NN" and following in ("NNP", "DT", "CD", "PRP$"))
        finite = word.tag in ("VBZ", "VBD", "VBP", "MD") or (word.tag in ("VBN", "VB") and word.dep == "ROOT")
        if (finite or mistaken) and (word.lower in BE | _HAVE | _DO or following not in ("VBZ", "MD")):
            at = word.index
            while at > least and _is_adverb(parsed[at - 1]):
                at -= 1
            return at
    return 0


def _is_adverb(word: Word) -> bool:
    return word.lower in ADVERBS or (word.tag == "RB" and word.lower not in COMMON_VERBS | LIKING)


def _verb_group(parsed: list[Word], at: int) -> tuple[int, Tense] | None:
    """The main verb's place, and the tense that its auxiliaries make."""
    tense: Tense | None = None
    while at < len(parsed):
        word = parsed[at]
        if word.lower in _DOUBTFUL or not word.text[0].isalpha():
            return None
        if auxiliary := _as_auxiliary(parsed, at, tense):
            if word.lower in _HAVE and tense not in (None, "future"):
                return None  # "would have", "must have"
            tense = auxiliary
            at += word.lower in ("used", "going")
        elif not _is_adverb(word):
            misspelt = not word.known and "-" not in word.text and not word.lower.endswith(("ed", "ing"))
            if misspelt or word.tag in _NO_VERB or (word.tag == "IN" and word.lower != "like"):
                return None
            return at, tense or ("past" if _is_past(word) else "present")
        at += 1
    return None


def _as_auxiliary(parsed: list[Word], at: int, so_far: Tense | None) -> Tense | None:
    """The tense once this word is taken in, or None if it is no auxiliary."""
    word = parsed[at].lower
    after = next((each for each in parsed[at + 1 :] if not _is_adverb(each)), None)
    if word in _MODALS or after is None:
        return _MODALS.get(word)
    if word in _DO and (parsed[at + 1].lower == "not" or after.tag in ("VB", "VBP")):
        return "past" if word == "did" else "present"
    if word in _HAVE and after.tag in ("VBN", "VBD") and after.dep != "amod":
        return so_far or ("past" if word == "had" else "present" if after.lower == "got" else "perfect")
    if word in BE and after.lower.endswith("ing") and (after.is_verb or after.dep == "ROOT"):
        return (
            "former" if word in ("was", "were") or so_far == "past" else "future" if so_far == "future" else "ongoing"
        )
    if parsed[at + 1].lower != "to" or at + 2 == len(parsed):
        return None
    if word == "used" and so_far is None:
        return "former"
    return "future" if word == "going" and so_far == "ongoing" and parsed[at + 2].tag == "VB" else None


def _is_past(verb: Word) -> bool:
    inflected = verb.lower != verb.lemma and not verb.lower.endswith(("s", "ing")) and verb.lower not in BE
    regular = verb.lower.endswith("ed") and not verb.lower.endswith("eed")
    return verb.tag in ("VBD", "VBN") or inflected or regular or verb.lower in ("quit", "set", "hurt", "split", "hit")


def _next_verb(parsed: list[Word], verb: int, tense: Tense) -> int:
    """Where "and" begins a second thing that the same subject does, or the clause's end."""
    denied = any(word.lower in ("not", "never") for word in parsed[:verb])
    for word in parsed[verb + 1 : -1]:
        if word.tag in ("WDT", "WP", "WRB") or (word.tag == "TO" and parsed[word.index + 1].tag == "VB"):
            break
        if word.lower not in ("and", "but", ",") or word.index == verb + 1:
            continue
        if parsed[word.index + 1].lower == parsed[verb].lower and parsed[word.index + 1].is_noun:
            continue
        after = next((each for each in parsed[word.index + 1 :] if not _is_adverb(each)), word)
        joined = after.is_verb and after.dep == "conj" and after.head == verb and word.lower != ","
        # In "styles and form validation" the parser's second verb is often part of a noun.
        joined = joined and (after.index + 1 == len(parsed) or parsed[after.index + 1].tag not in ("NN", "NNS"))
        if (joined and (after.tag != "VBG" or tense == "ongoing")) or (
            _is_plainly_a_verb(after, parsed) and tense not in ("future", "would")
        ):
            # In "I do not drink and drive" the denial covers both.
            return word.index if not denied or word.lower == "but" or after.lower in BE | _HAVE | _DO else len(parsed)
    return len(parsed)


def _is_plainly_a_verb(word: Word, parsed: list[Word]) -> bool:
    following = parsed[word.index + 1].lower if word.index + 1 < len(parsed) else "of"
    return word.lower in _OFTEN_MISTAGGED and following not in ("of", "and", ",", "music")


def _each_object(statement: Statement) -> Iterator[Statement]:
    """ "I play the oboe and the banjo" is two statements, so that either can end alone."""
    items: list[list[Word]] = [[]]
    for word in statement.rest:
        if word.lower in ("and", ","):
            items.append([])
        else:
            items[-1].append(word)
    items = [item for item in items if item]
    simple = all(len(item) == 1 or (len(item) == 2 and item[0].lower == "the") for item in items)
    idiom = " ".join(item[-1].lower for item in items) in _ONE_THING
    if statement.verb in _LISTING and statement.tense == "present" and 1 < len(items) <= 3 and simple and not idiom:
        yield from (replace(statement, rest=item) for item in items)
    else:
        yield statement
