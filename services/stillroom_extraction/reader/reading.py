"""Reads one turn: which of its clauses are worth keeping, and in what words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from stillroom.heads.labels import KINDS, Labels
from stillroom.heads.words import Vocabulary
from stillroom.remember.predicates import about, normalised
from stillroom_extraction.reader import worth
from stillroom_extraction.reader.claims import DraftClaim
from stillroom_extraction.reader.grammar import statements_of
from stillroom_extraction.reader.instructions import instruction_slot, is_instruction, order_in
from stillroom_extraction.reader.parser import Parser, Word
from stillroom_extraction.reader.passages import Outline, Passage
from stillroom_extraction.reader.phrases import loose_word
from stillroom_extraction.reader.plain import PlainClause
from stillroom_extraction.reader.prose import Sentence
from stillroom_extraction.reader.slots.find import slot_of
from stillroom_extraction.reader.slots.likes_and_uses import given_up
from stillroom_extraction.reader.slots.slot import Slot
from stillroom_extraction.reader.statement import Statement
from stillroom_extraction.reader.surroundings import UNSAID, people_in, surroundings, the_one_meant
from stillroom_extraction.reader.voice import in_earnest
from stillroom_extraction.reader.wording import is_plain, joined, worded, worded_instruction

_CORRECTS = re.compile(
    r"\b(?:actually|typo|correction|i meant|scratch that|oops|sorry[,:]|no,? wait)|, not [A-Z\d]", re.I
)
_BESIDES = re.compile(r" (?:too|as well)\W*$")
_THIRD_PERSON = re.compile(
    r"(?:(?:also|still|only|never|really) )?"
    r"(?:has|doesn'?t|(?:hate|love|like|prefer|work|live|play|need|want|eat|take)s)\b",
    re.IGNORECASE,
)
_LOOKS_UP = re.compile(
    r"(?!why\b)(?:[\w']+ ){0,3}?(?:is|are|was|were|do|does|did|has|have|(?:wh\w+|how)'?s|wh(?:at|o|ere|en)|remind me)"
    r" (?:my|our)(?: \S+){1,4}$",
    re.IGNORECASE,
)
"""A short question for something of the speaker's own, such as "where does my sister live"."""
_LONGEST_REPLY = 30
_LONGEST_RUN = 300


@dataclass(eq=False)
class _Parsed:
    passage: Passage
    words: Sequence[Word]
    labels: Labels
    form: worth.Form
    pronoun: str = ""
    """Its first word that points at something outside it."""
    statements: list[tuple[Statement, Slot | None]] = field(default_factory=list)
    exact: bool = False

    @property
    def slots(self) -> list[Slot]:
        return [slot for _, slot in self.statements if slot]


class TurnReader:
    def __init__(self, outline: Outline, labels: Mapping[str, Labels], parser: Parser, vocabulary: Vocabulary) -> None:
        self.outline, self._labels, self._parser, self._vocabulary = outline, labels, parser, vocabulary
        self._turn, self._said = outline.turn, outline.turn.text
        self._setting = worth.setting_of(outline, labels)
        self._earnest = in_earnest(self._said, list(outline.sentences), labels)
        self._passages = [passage for sentence in self._earnest for passage in outline.sentences[sentence]]
        self.parsed_ahead: dict[str, list[Word]] = {}
        """For `likely_texts`. Many texts parse several times faster together than one by one."""

    def likely_texts(self) -> set[str]:
        """About what `findings` will need parsed."""
        hopeful = (self.outline.sentences[each] for each in self._earnest if self._may_matter(each))
        own = ([each.text, *(clause.text for clause in each.clauses if not each.asks)] for each in chain(*hopeful))
        return {_capitalised(text) for text in chain(*own) if text}

    def findings(self, sentence: Sentence) -> Iterator[DraftClaim]:
        if sentence not in self._earnest:
            return
        whole, passages = self._labels[self.outline.heard(sentence)], self.outline.sentences[sentence]
        if self._vocabulary.is_foreign(self.outline.heard(sentence)):
            # Only a multilingual embedder finds it worth anything.
            if whole.worth >= self._setting.bar("own") and not sentence.text.endswith(("?", "\uff1f")):
                text = self._said[sentence.start : sentence.end]
                yield DraftClaim(Passage(sentence.start, sentence.end, text), whole, text, text, verbatim=True)
            return
        if not self.outline.question and not any(map(self._vocabulary.is_common, re.findall(r"\w+", sentence.text))):
            return  # too short to tell that it is in another language
        if passages and passages[0].agrees:
            quote = self._said[sentence.start : sentence.end]
            text, labels = f'Offered "{passages[0].agrees}": {quote}', self._labels[passages[0].heard]
            slot = Slot(about("decided", words := normalised(text)), words, "decision")
            yield DraftClaim(passages[0], labels, quote, text, verbatim=True, slot=slot)
            return
        orders = [each for each in passages if self._orders(each, whole)]
        yield from map(self._instruction, orders)
        hopeful = [each for each in passages if each not in orders]
        if not self._may_matter(sentence, but=orders):
            return
        parsed = [self._parsed(each, sentence) for each in hopeful]
        kept = [p for p in parsed if self._setting.keeps(p.passage, p.words, p.form, p.labels, whole, p.slots)]
        told = [each for each in parsed if each.form not in ("question", "request") and each.labels["oneoff"] < 0.5]
        its_words = [word for each in told or parsed for word in each.words]
        if not kept and not orders and self._setting.occasion.trusts(its_words, whole):
            # What it tells may lie across its clauses, or inside a question.
            said = " ".join(each.passage.text for each in told or parsed)
            form = max((each.form for each in told or parsed), key=self._setting.bar)
            if told and self._setting.accepts(said, form, whole) and whole.worth >= self._setting.bar("other"):
                yield from self._own_words(told, whole)
            elif not told and self._setting.accepts(said, form, whole) and re.search(r"(?i)\b(?:my|our)\b", said):
                yield from self._in_a_question(parsed, whole)
        for run in _runs(told, kept):
            yield from self._rewritten(run[0]) if len(run) == 1 else self._own_words(run, _together(run))

    def _may_matter(self, sentence: Sentence, but: Sequence[Passage] = ()) -> bool:
        whole, passages = self._labels[self.outline.heard(sentence)], self.outline.sentences[sentence]
        return any(worth.may_matter(each, self._labels[each.heard], whole) for each in passages if each not in but)

    def _words(self, text: str) -> list[Word]:
        return self.parsed_ahead.pop(text, None) or self._parser.parse([text])[0]

    def _orders(self, passage: Passage, whole: Labels) -> bool:
        labels = max(self._labels[passage.heard], whole, key=lambda each: each["procedure"])
        if not self._setting.takes_orders or self._labels[passage.heard]["procedure"] < 0.2:
            return False
        return is_instruction(passage.text, labels, in_a_task=self._setting.caution > 0.5)

    def _instruction(self, passage: Passage) -> DraftClaim:
        order, quote = order_in(passage.text), self._said[passage.start : passage.end]
        [words] = self._parser.parse([order or passage.text])
        found = DraftClaim(passage, self._labels[passage.heard], quote, quote, True, slot=instruction_slot(words))
        if loose := loose_word(words):
            return replace(found, text=self._with_surroundings(loose.lower, passage, passage.end) or quote)
        return replace(found, text=worded_instruction(words, self._turn.name), verbatim=False) if order else found

    def _parsed(self, passage: Passage, sentence: Sentence) -> _Parsed:
        clauses = [] if passage.asks else list(passage.clauses)
        pronoun, _, rest = passage.text.partition(" ")
        if clauses and pronoun.lower() in ("he", "she") and (who := self._meant(pronoun.lower(), passage)):
            clauses = [PlainClause(f"{who} {rest}", exact=False)]
        words = {text: self._words(_capitalised(text)) for text in {passage.text, *(one.text for one in clauses)}}
        loose = loose_word(words[clauses[0].text if clauses and clauses[0].exact else passage.text])
        found = _Parsed(
            passage,
            words[passage.text],
            self._labels[passage.heard],
            worth.form_of(passage, words[passage.text], self._labels[passage.heard]),
            loose.lower if loose else UNSAID * _is_of_someone_else(passage, self._passages),
        )
        marks = {
            "corrects": bool(_CORRECTS.search(self._said[max(0, sentence.start - 24) : sentence.end][:100])),
            "besides": bool(_BESIDES.search(passage.heard)),
        }
        for clause in clauses:
            said = list(statements_of(words[clause.text], None if self._turn.undated else self._turn.created_at.date()))
            said = [
                replace(each, corrects=marks["corrects"], besides=marks["besides"], alone=len(said) == 1)
                for each in said
            ]
            found.statements += [(each, slot_of(each, found.labels)) for each in said]
            found.exact = _is_whole(said, words[clause.text]) and (clause.exact or (len(said) > 1 and not loose))
        return found

    def _meant(self, pronoun: str, passage: Passage) -> str:
        return the_one_meant(pronoun, self._passages[: self._passages.index(passage)], self.outline)

    def _rewritten(self, parsed: _Parsed) -> Iterator[DraftClaim]:
        passage, name = parsed.passage, self._turn.name
        quote = self._said[passage.start : passage.end]
        partial = passage.answers and re.match(r"[^ ]* .*(?:,| and )", quote)
        if (
            partial
            or not parsed.exact
            or not all(is_plain(s) and not (slot and slot.facet == "introduced") for s, slot in parsed.statements)
        ):
            yield from self._own_words([parsed], parsed.labels)
        else:
            quotes = _quotes(quote, [s for s, _ in parsed.statements])
            for (s, slot), own in zip(parsed.statements, quotes, strict=True):
                yield DraftClaim(passage, parsed.labels, own, worded(s, name), False, s, slot)
        for s, _ in parsed.statements:
            if ended := given_up(s):
                slot, tool = ended
                purpose = f" for {slot.detail}" if slot.detail else ""
                text = f"{f'{name} no' if name else 'No'} longer uses {joined(tool)}{purpose}."
                yield DraftClaim(passage, parsed.labels, quote, text, False, s, slot)

    def _own_words(self, run: Sequence[_Parsed], labels: Labels) -> Iterator[DraftClaim]:
        first, end = run[0], run[-1].passage.end
        text: str | None
        text = quote = self._said[first.passage.start : end]
        replies = first.form == "fragment" and first.passage is self._passages[0] and len(quote) < _LONGEST_REPLY
        if self.outline.question and (first.passage.answers or replies):
            text = f'Asked "{self.outline.question}": {quote}'
        elif first.pronoun:
            text = self._with_surroundings(first.pronoun, first.passage, end)
            text = text or (quote if worth.matters_even_unclear(labels, first.slots) else None)
        slotted = [pair for each in run for pair in each.statements if pair[1]]
        # One text has one slot, so it takes the one that can end another fact.
        ending = [(s, slot) for s, slot in slotted if slot and (slot.exclusive or slot.negated)]
        s, slot = next(iter(ending or (first.statements if len(slotted) <= 1 else slotted)), (None, None))
        if text:
            yield DraftClaim(first.passage, labels, quote, text, True, s, slot)

    def _in_a_question(self, parsed: Sequence[_Parsed], labels: Labels) -> Iterator[DraftClaim]:
        """A question that names one of the speaker's people gives just that. One about the speaker is kept whole."""
        for each in parsed[:1]:
            named = [person[0] for person in people_in(each.passage.heard) if person["name"]]
            if named and labels["constraint"] < 0.5 and named[0] in self._said:
                yield DraftClaim(each.passage, labels, named[0], named[0], verbatim=True)
            elif _LOOKS_UP.match(each.passage.text):
                return
            elif labels["constraint"] >= 0.3 or labels.type == "relationship" or labels["profile"] >= 0.98:
                yield from self._own_words(parsed, labels)

    def _with_surroundings(self, pronoun: str, passage: Passage, end: int) -> str | None:
        earlier = self._passages[: self._passages.index(passage)]
        found = surroundings(pronoun, earlier, self.outline, self._vocabulary.is_common)
        own = self._said[passage.start : end]
        if isinstance(found, str):
            return f'Asked "{found}": {own}' if found.endswith("?") else f"{found} … {own}"
        if found is None:
            return None
        if found is earlier[-1] and passage.start - found.end < 16:
            return self._said[found.start : end]
        return f"{self._said[found.start : found.end]} … {own}"


def _is_of_someone_else(passage: Passage, passages: Sequence[Passage]) -> bool:
    """Whether it has no subject and a verb in the third person, after words about someone: "hates coriander"."""
    if not _THIRD_PERSON.match(passage.heard):
        return False
    return any(people_in(other.heard) for other in passages[: passages.index(passage)])


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _together(run: Sequence[_Parsed]) -> Labels:
    """The first clause's kind, with the topics and flags of them all."""
    chances = np.max([each.labels.chances for each in run], axis=0)
    chances[: len(KINDS)] = run[0].labels.chances[: len(KINDS)]
    return Labels(chances)


def _is_whole(statements: Sequence[Statement], words: Sequence[Word]) -> bool:
    """Whether the statements leave nothing of their clause out."""
    return bool(statements) and (statements[-1].rest or statements[-1].group)[-1] is words[-1]


def _runs(told: Sequence[_Parsed], kept: Sequence[_Parsed]) -> list[list[_Parsed]]:
    """Each kept clause, with the clauses after it that lean on it, unless it may have to be retired alone."""
    runs: list[list[_Parsed]] = []
    for before, each in zip([None, *told], told, strict=False):
        run = runs[-1] if runs and runs[-1][-1] is before else []
        alone = any(slot.exclusive for one in (*run, each) for slot in one.slots)
        leans = each.pronoun and (each in kept or each.labels["idle"] + each.labels["task"] < 0.5)
        if run and leans and not alone and each.passage.end - run[0].passage.start <= _LONGEST_RUN:
            run.append(each)
        elif each in kept:
            runs.append([each])
    return runs


def _quotes(quote: str, statements: Sequence[Statement]) -> list[str]:
    """A clause cut at each "and" between its statements, so that deleting one fact leaves the other's words."""
    pieces = re.split(r",? (?:and|but) |, ", quote)
    return (
        pieces
        if len(pieces) == len(statements) and len({s.subject[0] for s in statements}) == 1
        else [quote] * len(statements)
    )
