"""A turn cut into sentences and clauses, with the texts that the heads are to judge."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from stillroom.model.messages import StoredMessage
from stillroom_extraction.reader.answers import agreed_to, answered, last_question
from stillroom_extraction.reader.clauses import SentencePart, is_unreal, parts_of
from stillroom_extraction.reader.parser import PLACEHOLDER, placeholder
from stillroom_extraction.reader.plain import CHATTER, PlainClause, plain_clauses, without_chatter
from stillroom_extraction.reader.prose import HIDDEN, QUOTED, Sentence, prose_of
from stillroom_extraction.reader.spelling import written_out
from stillroom_extraction.reader.voice import heard, lead_in

MAX_CLAUSES = 60
"""Of a longer turn, the first and last halves of this many are read."""

_MAX_NAMES = 26
_COVERED_RUN = re.compile(f"[{HIDDEN}{QUOTED}]+")
_MAY_TELL = re.compile(r"\b(?:i|im|ive|me|my|we|our|always|never|stop|remember|now on)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|me|my|mine|myself|we|us|our)\b", re.IGNORECASE)


@dataclass(eq=False)
class Passage:
    """A clause of a turn, or a whole sentence that is not cut further."""

    start: int
    end: int
    heard: str
    """What the heads read."""
    asks: bool = False
    text: str = ""
    """Written out, with no chatter, and with placeholders for titles."""
    clauses: Sequence[PlainClause] = ()
    """What the parser reads."""
    titles: Sequence[str] = ()
    agrees: str = ""
    """The offer that it accepts."""
    answers: bool = False
    """It is a short answer, and its clause is made of the question too."""

    def restored(self, text: str) -> str:
        """With each placeholder's own words again."""
        titles = dict(enumerate(self.titles))
        return re.sub(PLACEHOLDER.pattern, lambda at: titles.get(ord(at[1]) - ord("a"), at[0]), text, flags=re.I)


@dataclass
class Outline:
    turn: StoredMessage
    before: Sequence[StoredMessage]
    """The turns that lead up to it, oldest first."""
    frames_material: bool
    question: str = ""
    """With which the other speaker's last turn ended."""
    sentences: dict[Sentence, list[Passage]] = field(default_factory=dict)

    def heard(self, sentence: Sentence) -> str:
        return heard(self.turn.text, sentence.start, sentence.text)

    def texts(self) -> list[str]:
        leads = [heard(self.turn.text, each.start, lead) for each in self.sentences if (lead := lead_in(each))]
        passages = [passage.heard for passages in self.sentences.values() for passage in passages]
        return list(dict.fromkeys([*map(self.heard, self.sentences), *leads, *passages]))


def speaks_of_self(text: str) -> bool:
    return bool(_FIRST_PERSON.search(text))


def outline_of(turn: StoredMessage, before: Sequence[StoredMessage], is_common: Callable[[str], bool]) -> Outline:
    prose = prose_of(turn.text, is_common)
    outline = Outline(turn, before, prose.frames_material)
    half = MAX_CLAUSES // 2
    sentences = prose.sentences[:half] + prose.sentences[half:][-half:]
    parts = [(sentence, part) for sentence in sentences for part in parts_of(sentence)]
    if all(part.asks for _, part in parts) and not _MAY_TELL.search(turn.text):
        return outline  # a turn that only asks about the world is not worth embedding
    for sentence, part in parts[:half] + parts[half:][-half:]:
        outline.sentences.setdefault(sentence, []).extend(_passage(part, turn.text))
    other = before and (before[-1].role, before[-1].name) != (turn.role, turn.name) and before[-1].memorable
    if other and len(sentences) == 1 and (offer := agreed_to(before[-1].text, sentences[0].text)):
        outline.sentences[sentences[0]] = [Passage(sentences[0].start, sentences[0].end, offer, agrees=offer)]
    elif other and sentences and (question := last_question(before[-1].text)):
        first, outline.question = sentences[0], question
        if clause := answered(question, outline.heard(first).replace("’", "'")):
            answer = Passage(first.start, first.end, clause.text, False, clause.text, [clause], answers=True)
            outline.sentences[first] = [
                answer,
                *(p for p in outline.sentences.get(first, [])[1:] if speaks_of_self(p.heard)),
            ]
    return outline


def _passage(part: SentencePart, message: str) -> list[Passage]:
    """None for a part that is only chatter."""
    skipped = chatter.end() if (chatter := CHATTER.match(part.text)) else 0
    start, covered = part.start + skipped, part.text[skipped:]
    titles: list[str] = []

    def stand_in(run: re.Match[str]) -> str:
        first, end = start + run.start(), start + run.end()
        stop_inside = message[end : end + 1] in ('"', "”") and message[end - 1] in ".,!?"
        titles.append(message[first : end - 1] + message[end] if stop_inside else message[first:end])
        return placeholder(len(titles) - 1)

    text = without_chatter(written_out(_COVERED_RUN.sub(stand_in, covered)))
    if not any(map(str.isalnum, text)) or len(titles) > _MAX_NAMES:
        return []
    clauses = plain_clauses(text)
    if is_unreal(text) and not clauses[0].noted and "never said" not in text:
        clauses = []
    asks = part.asks and not (clauses and clauses[0].noted)
    return [Passage(start, part.end, heard(message, start, covered), asks, text, clauses, titles)]
