"""The extractor that needs no LLM."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from stillroom.heads.labels import Labels
from stillroom.logs import log
from stillroom.model.claims import Claim, Extraction, Window
from stillroom.model.messages import StoredMessage
from stillroom.providers.classifier import Classifier
from stillroom.remember.importance import importance_of
from stillroom.remember.predicates import USER, about, normalised
from stillroom_extraction.reader.candidates import Candidate, candidates
from stillroom_extraction.reader.claims import claims_of
from stillroom_extraction.reader.parser import Parser
from stillroom_extraction.reader.prose import own_sentences


class Reader:
    """Reads facts off the structure of English sentences."""

    context_turns = 2
    wants_known = False

    def __init__(self, classifier: Classifier, model_path: Path) -> None:
        self._classifier = classifier
        self._parser = Parser(model_path)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="parser")

    async def extract(self, window: Window) -> Extraction:
        parsed = await asyncio.get_running_loop().run_in_executor(self._thread, self.read, window)
        said = [
            (turn, turn.text[sentence.start : sentence.start + len(sentence.text)])
            for turn in window.turns
            if turn.id in window.new and turn.memorable and (turn.role == "user" or _is_a_person(turn, window))
            for sentence in own_sentences(turn.text)[:30]
            if sentence.text.count(" ") > 1 and sentence.text[0].isalpha() and not sentence.text.endswith("?")
            if not sentence.text.startswith("I'll ")
        ]
        texts = list(dict.fromkeys([*(text for _, text in said), *(claim.quote for claim in parsed.claims)]))
        labels = dict(zip(texts, (await self._classifier.read(texts))[0], strict=True)) if texts else {}
        claims = [claim.model_copy(update=_marks(labels[claim.quote])) for claim in parsed.claims]
        played = {turn.id for turn, text in said if labels[text]["figure"] + labels[text]["prompt"] > 0.8}
        for turn, text in said:
            read, key = labels[text], normalised(text)
            slotted = any(claim.message_id == turn.id and claim.quote in text for claim in parsed.claims)
            if not slotted and turn.id not in played and read.worth >= 0.9 and read.type != "procedure":
                speaker = turn.name or USER
                constraint = read["constraint"] >= 0.5
                claim = Claim(
                    message_id=turn.id,
                    quote=text,
                    text=f"{turn.name}: {text}" if turn.name else text,
                    type=read.type,
                    importance=importance_of(read.type, constraint=constraint, vital=read["vital"] >= 0.5),
                    subject=f"{speaker}'s people" if read.type == "relationship" else speaker,
                    predicate=about("said", key),
                    value=key,
                    verbatim=True,
                )
                claims.append(claim.model_copy(update=_marks(read)))
        return Extraction(claims, {})

    def read(self, window: Window) -> Extraction:
        found: list[Candidate] = []
        for at, turn in enumerate(window.turns):
            # An assistant's claims are no facts, unless it has a name and so is one of the people talking.
            if turn.id in window.new and turn.memorable and (turn.role == "user" or _is_a_person(turn, window)):
                with _reading(turn):
                    found += candidates(turn, window.turns[max(0, at - self.context_turns) : at])
        claims: list[Claim] = []
        for source, parsed in zip(found, self._parser.parse([each.clause.text for each in found]), strict=True):
            with _reading(source.turn):
                claims += claims_of(parsed, source)
        return Extraction(claims, {})


def _marks(labels: Labels) -> dict[str, object]:
    constraint, revises = labels["constraint"] >= 0.5, labels["change"] >= 0.5
    return {"topics": labels.topics, "constraint": constraint, "revises": revises, "by_llm": False}


def _is_a_person(turn: StoredMessage, window: Window) -> bool:
    return bool(turn.name) and all(other.name for other in window.turns if other.role == "user")


@contextmanager
def _reading(turn: StoredMessage) -> Iterator[None]:
    """A sentence that trips a rule would trip it on every retry, so it is logged and costs only its own fact."""
    try:
        yield
    except (LookupError, ValueError) as error:
        log.error("sentence_not_read", message=turn.key, error=type(error).__name__)
