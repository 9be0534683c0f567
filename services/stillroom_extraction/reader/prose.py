"""The sentences of a message that its sender says in earnest and in their own voice."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from stillroom.remember.echo import echo_spans
from stillroom_extraction.reader.lexicon import words

HIDDEN = "\x01"
"""Stands for each character of a title, a link or inline code, which is read as one name."""
QUOTED = "\x02"
"""Stands for each character of quoted speech."""

PERSONAL = re.compile(r"\b(?:i|im|ive|me|my|we|our|s?hes?|his|her|been|just|got|went|took|won|had)\b|^\w+ed\b", re.I)
"""A sign that a sentence may be about its sender, or about someone whom they have just named."""

_FRAMING = re.compile(r":|🙄|/s|\b(?:imagine|suppose|pretend|kidding|jk|role|remember)", re.IGNORECASE)
_READ_AT_EACH_END = 12_000
_LONGEST_SENTENCE = 900
_LONGEST_TITLE = 7

_BLOCK = re.compile(
    r"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|\"\"\".*?(?:\"\"\"|\Z)|<([a-zA-Z][\w-]{0,30})[^<>\n]{0,200}>.{0,8000}?</\1>",
    re.DOTALL,
)
_ASIDE = re.compile(r"\[[^\[\]\n]{0,400}\]|/\*[^\n]{0,400}?\*/|(?<!\S)\*[^*\n]{3,80}\*(?!\S)(?<![^\n]{83})(?=\n|$)")
_NOT_PROSE = re.compile(
    r"^(?:[ \t]{0,40}(?:>|#|//|--\s|\$ |\||(?:def|class|import|const|let|var|return|print|SELECT|INSERT)\b[^\n]*[=(*])"
    r"|(?: {4}|\t)(?![ \t]*[-*•\d])|(?=[^\n]*[{};][ \t]*$)|[ \t]{0,40}[\w.\[\]]{1,60} ?[:+]?= ?\S)[^\n]*",
    re.MULTILINE,
)
_QUOTE = re.compile(
    r"""(?<!\w)"[^"]{1,3000}"|“[^”]{1,3000}”|«[^»]{1,3000}»|`[^`\n]{1,300}`|https?://\S{0,500}[\w/]"""
    r"""|(?<![\w'’])['‘](?=\w)(?:[^'’\n]|(?<=\w)['’](?=\w)){1,600}['’](?!\w)"""
)
_SPEECH = re.compile(r"\b(?:i|i'm|my|we)\b.* .* ", re.IGNORECASE)
_SENTENCE = re.compile(r"[^\s].*?(?:[.!?…]+[)\"”]?(?=\s|$)|$)", re.MULTILINE)
_ABBREVIATION = re.compile(r"(?:\b(?:Dr|Mr|Mrs|Ms|Prof|St|Mt|Jr|Sr|vs|approx|e\.g|i\.e|[A-HJ-Z])|\b[ap]\.m(?=\.$))\.$")
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+")

_TEXTS = r"""(?:text|e-?mail|letter|essay|bio|paragraph|passage|sentences?|message|post|review|story|draft|poem|lyrics
    |article|excerpt|quote|transcript|cv|resume|résumé|tweet|comment|speech|script|dialogue|log|ticket|note\ from
    |monologue|intro|caption|blurb|entry|statement|template|example|sample|phrase|line|prompt|chapter|scene|ad)"""
_WORK = r"""(?:translat|proof-?read|re-?writ|re-?phras|re-?word|paraphras|summari[sz]|edit|correct|polish|shorten
    |improv|fix|check|review|critiqu|analy[sz]|classif|grade|rate|format|convert|continu|complet|tidy|clean|simplif
    |expand|punctuat|extract|repeat|make\ (?:this|it)|turn\ (?:this|it)|repl(?:y|ying)\ to|respond\ to|write|draft)"""
_HANDOVER = re.compile(
    rf"""(?:^|\b(?:you|please|pls|me|to|and)\ |,\ ){_WORK}(?:e|y|ing)?\b[^:]{{0,120}}:(?!\d|//)
      | \b{_TEXTS}\b[^:]{{0,50}}:(?!\d|//)
      | \b(?:wrote|writes|said|says|reads|sent|texted|posted|asked|replied|begins|goes|say|mean
      |sound)\b[^:]{{0,24}}:(?!\d)
      | (?:^|\b(?:you|please|pls)\ ){_WORK}(?:e|y)?\ (?:this|these|the\ following|the\ {_TEXTS}\ below)\b
      | ^(?:here(?:'s|\ is)|below\ is|this\ is)\ (?:an?|the|my|his|her)\ (?:\w+\ ){{0,2}}{_TEXTS}\b
      | ^(?:dear\ [\w. ]{{2,40}},|to\ whom\ it|(?:from|subject):|-+\ ?(?:forwarded|original)\ message)
      | ^(?:please\ )?(?:correct|proofread|translate|fix|check)\ (?:my|the)\ (?:sentences?|grammar|english|spelling)\b
      | ^(?:please\ )?(?:make\ (?:this|it)\ (?:sound|more|less|shorter)|(?:edit|proofread|rewrite|rephrase)\ for\ )
      | ^how\ (?:do|would)\ (?:you|i)\ (?:say|write|spell)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_HANDED_BACK = re.compile(
    rf"\b{_WORK}(?:e|y)?\ (?:the\ (?:{_TEXTS}\ )?above|that\ (?:in)?to\ [A-Z])", re.IGNORECASE | re.VERBOSE
)
_GAME = re.compile(
    r"""\b(?:role-?\ ?play(?:ing)?\b(?!\ games)|(?:let'?s|lets)\ (?:pretend|play\ a\ (?:game|scene))|stay\ in\ character
      | you(?:'re|\ are|'ll\ be|\ will\ be|\ play|\ be)\ (?:an?|the|my)\ [\w -]{2,40},?\ (?:and\ )?i(?:'m|\ am|'ll
      |\ will|\ play)\b)
      | (?:^|\b(?:please|you|now|and)\ )pretend\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SUPPOSING = re.compile(
    r"""^(?:(?:ok|okay|so|now|just|please|and|but),?\ )*(?:imagine|suppose|supposing|assume|assuming
      |picture\ (?:this|me)
        |(?:let'?s|let\ us)\ (?:say|imagine|suppose|assume)|say\ (?:that\ )?(?:i|we|my)\b|what\ if)
      | \b(?:hypothetical(?:ly)?|for\ the\ sake\ of\ argument|thought\ experiment|in\ character|two\ truths
        |in\ (?:this|my|our|the)\ (?:story|novel|game|scenario|scene|dream|campaign|fantasy|screenplay)\b(?=,
      |\ (?:i|my|we)\b)
        |in\ (?:this|my|our|the)\ (?:[\w&'-]+\ ){1,2}(?:story|novel|game|campaign|fanfic|save|playthrough),?
          \ i(?:'m|\ am|\ live|\ play|\ work|\ have|\ own)\b
        |^as\ an?\ (?:[\w-]+\ )?(?:user|admin|administrator|customer|visitor),?\ i\ (?:want|can|should)\b
        |for\ this\ (?:exercise|scenario|game|story|role|simulation)|in\ an(?:other|\ alternate|\ ideal
      |\ perfect)\ (?:life|world|universe)|i\ (?:dreamt|dreamed|had\ a\ dream)
        |(?:write|speak|answer|respond)\b[^.]{0,40}\b(?:as\ if|first\ person|point\ of\ view|perspective\ of))""",
    re.IGNORECASE | re.VERBOSE,
)
_BACK_TO_EARNEST = re.compile(r"\b(?:in real life|irl|out of character|ooc|for real|seriously though)\b", re.IGNORECASE)
_IRONY = re.compile(
    r"""^(?:oh,?\ (?:great|sure|joy|wonderful|perfect|fantastic|yeah|yes|goody)|yeah,?\ right|(?:sure|yeah
      |right),\ (?:and|because)
        |as\ if)\b|\bjust\ (?:love|adore)\ (?:it\ )?(?:when|how|being|paying|waiting|getting|sitting)|said\ no\ one""",
    re.IGNORECASE | re.VERBOSE,
)
_RETRACTION = re.compile(
    r"(?<!\S)/s\b|🙄|\bj/?k\b|\b(?:just|only|i'?m) (?:kidding|joking)\b|^(?:kidding|not)[.!]*$|\.\.\. ?not\b\W*$"
    r"|\bsarcas(?:m|tic)\)|\bi wish[.!]*$",
    re.IGNORECASE,
)
_FOREIGN = words("""ich und der das ist nicht ein eine mit auf wir sie für bin habe mein meine sind zu von el la los las
    es una que y en por para con mi yo soy estoy je le les et est une des du suis dans pas il di che sono della non ho
    gli un uma não eu em ik het een niet och är jag att på jeg og det jest się nie na w z""")
_ENGLISH = words("""the and is are am to of my have has with for at on it that this was you we be not live work love
    like from been use""")


@dataclass(frozen=True)
class Sentence:
    start: int
    text: str
    """As long as its stretch of the message, with titles and quoted speech covered."""


def own_sentences(text: str, personal_only: bool = False) -> list[Sentence]:
    """`personal_only` passes quickly over the sentences that have nothing of their sender in them."""
    found: list[Sentence] = []
    supposing = False
    covered = _covered(text)
    for sentence in _split(covered):
        said = sentence.text
        if personal_only and not PERSONAL.search(said) and not _FRAMING.search(said):
            found.append(Sentence(sentence.start, ""))
        elif ("above" in said or " that " in said) and _HANDED_BACK.search(said):
            found.clear()
        elif handover := _HANDOVER.search(said[:_LONGEST_SENTENCE]):
            found.append(Sentence(sentence.start, said[: handover.start()]))
            if not _is_fenced(text, covered, sentence.start + handover.end(), sentence.start + len(said)):
                break
        elif _GAME.search(said) or _SUPPOSING.search(said):
            supposing = True
        elif retraction := _RETRACTION.search(said):
            if retraction.start() < 8:
                del found[-1:]
        elif (supposing := supposing and not _BACK_TO_EARNEST.search(said)) or _IRONY.search(said):
            continue
        elif len(said) <= _LONGEST_SENTENCE and _is_english(said):
            found.append(sentence)
    return found


def starts_a_game(text: str) -> bool:
    """Whether the turns after this one are played in a role."""
    return bool(_GAME.search(text[:500].replace("’", "'")))


def leaves_a_game(text: str) -> bool:
    return bool(_BACK_TO_EARNEST.search(text[:500]))


def _is_fenced(text: str, covered: str, start: int, end: int) -> bool:
    """Whether the text that is handed over has an end of its own, after which the sender speaks again."""
    following = text[start : end + 20].lstrip(" \n?.:")
    return following.startswith(("```", '"', "“", ">")) or not covered[start : end + 20].strip(" \n?.:")


def _covered(text: str) -> str:
    """The text at its own length, without what is not the sender's prose."""
    for start, end in echo_spans(text):
        text = text[:start] + "\n" * (end - start) + text[end:]
    if len(text) <= 2 * _READ_AT_EACH_END:
        return _covered_part(text)
    tail = len(text) - _READ_AT_EACH_END
    if text.count("```", 0, tail) % 2:
        tail = text.find("```", tail) + 3 if "```" in text[tail:] else len(text)
    # Both cuts fall between sentences, so that no half sentence is read as a whole one.
    head = max(text.rfind(". ", 0, _READ_AT_EACH_END), text.rfind("\n", 0, _READ_AT_EACH_END)) + 1
    tail = min((at + 1 for mark in (". ", "\n") if (at := text.find(mark, tail)) >= 0), default=len(text))
    return _covered_part(text[:head]) + "\n" * (tail - head) + _covered_part(text[tail:])


def _covered_part(text: str) -> str:
    text = text.replace(HIDDEN, " ").replace(QUOTED, " ").replace("\r", " ")
    for pattern in (_BLOCK, _NOT_PROSE, _ASIDE):
        text = pattern.sub(lambda match: "\n" * len(match[0]), text)
    return _QUOTE.sub(_cover, text).replace("’", "'")


def _cover(quote: re.Match[str]) -> str:
    said = quote[0]
    filler = QUOTED if said.count(" ") >= _LONGEST_TITLE or _SPEECH.search(said) else HIDDEN
    # American style puts the sentence's own stop or comma inside the quotation marks.
    stop = said[-2] if said[-1] in '"”' and said[-2] in ".,!?" and (filler == QUOTED or said[-2] in ".,") else filler
    return filler * (len(said) - 1) + stop


def _split(text: str) -> Iterator[Sentence]:
    start = None
    for match in _SENTENCE.finditer(text):
        start = match.start() if start is None else start
        following = text[match.end() : match.end() + 2]
        if (
            following[:1] == " "
            and _ABBREVIATION.search(match[0][-8:])
            and not (match[0].endswith("m.") and following[1:].isupper())
        ):
            continue
        bullet = _BULLET.match(text, start)
        start = bullet.end() if bullet else start
        if said := text[start : match.end()].rstrip():
            yield Sentence(start, said)
        start = None


def _is_english(sentence: str) -> bool:
    first, *others = sentence.split() or [""]
    said = [first.lower(), *(word.strip(".,!?") for word in others)]
    foreign = sum(word in _FOREIGN for word in said)
    english = sum(word in _ENGLISH for word in said) + first.lower().startswith("i'") + len({"I", "i"} & {*others})
    return not foreign or foreign < english or (foreign == english and first.lower() in ("i", "im", "my"))
