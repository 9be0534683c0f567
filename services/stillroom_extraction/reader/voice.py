"""Which sentences their sender says in earnest: not handed over to be worked on, played, supposed or taken back."""

import re
from collections.abc import Mapping, Sequence

from stillroom.heads.labels import Labels
from stillroom_extraction.reader.prose import QUOTED, Sentence

_LIKELY = 0.5
_SURE = 0.8

_FLAGS = re.IGNORECASE | re.VERBOSE
_QUOTED_RUN = re.compile(f"{QUOTED}+")
_COLON = re.compile(r":(?!\d|//)")
_OWN_AFFAIRS = re.compile(
    r"""\b(?:about\ (?:me|myself|us)|(?:my|our)\ (?:\w+\ )?(?:situation|background|details|set-?up|stack|preferences?
      |goals?|plans?|list|schedule|routine|news)|to-?dos?|update|remember|context|background|fyi|note)\W*$""",
    _FLAGS,
)
_POINTS_AHEAD = re.compile(r"\b(?:this|these|following|below|here)\b", re.IGNORECASE)
_GIVEN_THIS = re.compile(r"\b(?:\w{3,}ed|sent|left|wrote|got|found) (?:me |us )?this\b(?! (?:morning|week|month|year))")
_POINTS_BACK = re.compile(r"\b(?:above|this|that)\b", re.IGNORECASE)
_ON_ANOTHER_NOTE = re.compile(
    r"\s{0,9}(?:\w{1,12},? ){0,2}(?:unrelated|separately|side note|as for me|different (?:q|question|topic))\b", re.I
)
_GAME = re.compile(
    r"""\b(?:role-?\ ?play(?:ing)?\b(?!\ games)|let'?s\ (?:pretend|play\ a\ (?:game|scene))|stay\ in\ character
      | you(?:'re|\ are|'ll\ be|\ will\ be|\ play|\ be)\ (?:an?|the|my)\ [\w -]{2,40},?\ (?:and\ )?i(?:'m|\ am|'ll)\b)
      | (?:^|\b(?:please|you|now|and)\ )pretend\b""",
    _FLAGS,
)
_SUPPOSING = re.compile(
    r"""^(?:(?:ok|okay|so|now|just|please|and|but),?\ )*(?:(?:let'?s\ |let\ us\ )?(?:imagine|suppose|assume)
        |supposing|let'?s\ say|say\ (?:that\ )?(?:i|we|my)\b|what\ if|picture\ (?:this|me)|act\ as)
      | \b(?:hypothetical|for\ the\ sake\ of\ argument|thought\ experiment|in\ character|two\ truths|i\ dream(?:t|ed)\ i
        |(?:in|for)\ (?:this|my|our|the)\ (?:[\w&'-]+\ ){0,2}(?:story|novel|game|scenario|scene|dream|campaign)
          ,?\ i(?:'m|\ am|\ live|\ play|\ work|\ have|\ own)\b
        |^as\ an?\ (?:[\w-]+\ )?(?:user|admin|administrator|customer|visitor),?\ i\ (?:want|can|should)\b
        |(?:write|speak|answer|respond)\b[^.]{0,40}\b(?:as\ if|first\ person|point\ of\ view|perspective\ of))""",
    _FLAGS,
)
_BACK_TO_EARNEST = re.compile(r"\b(?:in real life|irl|out of character|ooc|for real|seriously though)\b", re.IGNORECASE)
_RETRACTION = re.compile(
    r"(?<!\S)/s\b|🙄|\bj/?k\b|\b(?:just|only|i'?m) (?:kidding|joking)\b|^(?:kidding|not)[.!]*$|\.\.\. ?not\b\W*$"
    r"|\bsarcas(?:m|tic)\)|\bi wish[.!]*$|^(?:oh,? (?:great|sure|joy)|yeah,? right),",
    re.IGNORECASE,
)


def heard(message: str, start: int, covered: str) -> str:
    """A stretch of a message as the heads read it: with its titles, and without other people's speech."""
    pieces: list[str] = []
    at = 0
    for run in _QUOTED_RUN.finditer(covered):
        pieces += (message[start + at : start + run.start()], '"…"')
        at = run.end()
    return "".join((*pieces, message[start + at : start + len(covered)]))


def lead_in(sentence: Sentence) -> str:
    """The words up to a colon, which may introduce someone else's."""
    colon = _COLON.search(sentence.text)
    return sentence.text[: colon.end()] if colon else ""


def is_played(message: str, earlier: Sequence[str]) -> bool:
    """Whether one of the sender's earlier turns began a role play that this one does not leave."""
    playing = any(_GAME.search(text[:500].replace("’", "'")) for text in earlier)
    return playing and not _BACK_TO_EARNEST.search(message[:500])


def in_earnest(message: str, sentences: Sequence[Sentence], labels: Mapping[str, Labels]) -> list[Sentence]:
    found: list[Sentence] = []
    supposing, handed_over_to = False, 0
    for sentence in sentences:
        if sentence.start < handed_over_to:
            continue
        said, lead = sentence.text, lead_in(sentence)
        read = labels[heard(message, sentence.start, said)]
        rest = message[sentence.start + len(lead or said) :]
        if _hands_over(lead or said, labels[heard(message, sentence.start, lead)] if lead else read, rest):
            if not rest.strip():  # what is handed over came first, as a paragraph of its own
                paragraph = message.rfind("\n", 0, sentence.start)
                found = [each for each in found if each.start > paragraph and "above" not in said]
            elif not rest.lstrip().startswith(("```", '"', "“", ">")):  # it has no end of its own
                handed_over_to = _own_ending(message, len(message) - len(rest.lstrip()))
        elif _GAME.search(said) or _SUPPOSING.search(said):
            supposing = True
        elif retraction := _RETRACTION.search(said):
            if retraction.start() < 8 and len(said) < 24:
                del found[-1:]
        else:
            supposing = supposing and not _BACK_TO_EARNEST.search(said)
            if not supposing and read["forget"] + read["private"] < _LIKELY:
                found.append(sentence)
    return found


def _own_ending(message: str, start: int) -> int:
    """Where the sender speaks again after a text that starts here: in a last paragraph that says so, or nowhere."""
    last = message.rstrip().rfind("\n\n", start)
    return last if last >= 0 and _ON_ANOTHER_NOTE.match(message, last + 2) else len(message)


def _hands_over(said: str, read: Labels, rest: str) -> bool:
    if not rest.strip():
        works_on_it = "above" in said and read.worth < _LIKELY
        return works_on_it or (read["handover"] >= _LIKELY and bool(_POINTS_BACK.search(said)))
    asks = read["handover"] + read["task"] + read["prompt"] + read["oneoff"] >= _LIKELY
    if said.endswith(":"):
        return (asks or bool(_GIVEN_THIS.search(said))) and not _OWN_AFFAIRS.search(said)
    if rest.lstrip(" ").startswith("\n"):
        about_this = asks and bool(_POINTS_AHEAD.search(said)) and not _OWN_AFFAIRS.search(said)
        return read["handover"] >= _LIKELY or about_this or bool(_GIVEN_THIS.search(said))
    return read["handover"] >= _SURE and bool(_POINTS_AHEAD.search(said))
