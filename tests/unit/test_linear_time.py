"""One user's odd text must not hold up others: whatever reads a text takes time in proportion to its length."""

import asyncio
from concurrent.futures import Future
from functools import cache

import pytest

from stillroom.model.api import Turn
from stillroom.model.claims import Window
from stillroom.model.withholdings import Withholding
from stillroom.providers.chat.support import SourceWords
from stillroom.providers.classifier import load_classifier, shipped_heads
from stillroom.providers.token_settings import TokenSettings
from stillroom.providers.tokens import TokenCounter
from stillroom.recall.packing import pack
from stillroom.recall.query import parse_query
from stillroom.recall.terms import terms_of
from stillroom.remember.echo import without_echoes
from stillroom.remember.episodes import episodes_of
from stillroom.remember.pipeline import remember
from stillroom.remember.secrets import secret_spans
from stillroom.remember.unspoken import CLAUDE_CODE_TAGS, without_unspoken
from stillroom.remember.withholding.clauses import clauses
from stillroom.remember.withholding.gists import Clause, gist_of
from stillroom.remember.withholding.veil import Veil
from stillroom_extraction.choose import load_reader
from stillroom_extraction.llm.material import materials_of
from stillroom_extraction.reader.passages import outline_of
from stillroom_extraction.summaries import ExtractiveSummariser
from stillroom_harvest.readers.text import Tags
from tests.support.growth import FILLERS, Pump, as_used, patterns_in, pumps_for, worst_pump
from tests.support.ranking import START, message, written

PACKAGES = [f"stillroom.{name}" for name in ("remember", "recall", "context", "heads", "providers")]
PACKAGES += ["stillroom_extraction", "stillroom_harvest"]

UNITS = [
    *FILLERS,
    *("key=", "pin=", "pw:", "pw ", "password is a1§ ", "login a/", "密码", "4111 ", "-----BEGIN PRIVATE KEY-----"),
    *("<think>a</think>", "<a>", "<§-hook>", "</stillroom-recent>x", "<stillroom-recent>\n| ", "```", '"a" ', "'a "),
    *("just ", "I keep §. ", "I have asthma. I row. ", "forget that, ", "§\n", "Al: §\n", "context: ", "\u0301\u0316"),
]
PUMPS = [Pump("I said ", unit, "x") for unit in UNITS] + [Pump("", unit) for unit in ("just ", "\n", '"a" ')]


def slow_patterns(packages, fillers=(), size=1000, tried=2):
    found = {
        name: worst_pump(as_used(pattern, methods), pumps_for(pattern, fillers), size, tried)
        for (name, pattern), methods in patterns_in(packages).items()
    }
    return {name: pump for name, pump in found.items() if pump}


def test_every_pattern_is_linear_as_it_is_used():
    assert slow_patterns(PACKAGES) == {}


@pytest.mark.long
def test_every_pattern_is_linear_on_many_more_texts():
    assert slow_patterns(PACKAGES, FILLERS, tried=6) == {}


def test_a_slow_pattern_is_found_wherever_it_is_written(tmp_path, monkeypatch):
    (tmp_path / "careless.py").write_text(r"""
import re
SENTENCE = re.compile(r"\S.*?(?:[.!?]+(?=\s)|$)")
HELD = {"a": (1, re.compile(r",\W*ok"))}
MATCHED = re.compile(r"\d+k")
NESTED = re.compile(r"(?:just |\w+ )*call me")
def read(text):
    return MATCHED.match(text), NESTED.match(text), re.search(r"\d+m", text), re.match(r"\d+g", text)
""")
    monkeypatch.syspath_prepend(tmp_path)
    assert set(slow_patterns(["careless"], size=300)) == {
        "careless.SENTENCE",
        "careless.HELD[0]",
        "careless.NESTED",
        "careless:8:52",
    }


class OneThread(asyncio.SelectorEventLoop):
    """Does an executor's work in this thread, where it is measured."""

    def run_in_executor(self, executor, work, *args):
        done = Future()
        done.set_result(work(*args))
        return asyncio.wrap_future(done, loop=self)


def run(coroutine):
    with asyncio.Runner(loop_factory=OneThread) as runner:
        return runner.run(coroutine)


@cache
def counter():
    return TokenCounter.load(TokenSettings())


@cache
def reader_and_classifier():
    classifier = run(load_classifier())
    return load_reader(classifier), classifier


def packed(text):
    turn = Turn(id="m", role="user", content=text, created_at=START, session_id="s")
    return pack([], [], None, [turn], 1_000_000, counter())


def veiled(text):
    said, told = message(text), "I have asthma"
    gist = gist_of(Clause.at(told, (0, len(told))), shipped_heads().vocabulary)
    owner = {"tenant": said.tenant, "user_id": said.user_id}
    veil = Veil([Withholding(id="w", **owner, reason="forgotten", at=START, until=said.order, gists=[gist])])
    return veil.turn(said), [veil.episode(episode, said) for episode in episodes_of(said, [])]


def remembered(text):
    turns = [message(text), message(text, 1, role="assistant"), message("Please forget what I just told you.", 2)]
    return run(remember(turns, *reader_and_classifier()))


READERS = {
    "clauses": clauses,
    "episodes": lambda text: episodes_of(message(text), []),
    "secrets": secret_spans,
    "terms": lambda text: terms_of(written("a").model_copy(update={"text": text})),
    "query": lambda text: parse_query(text, None, START),
    "echoes": without_echoes,
    "unspoken": without_unspoken,
    "veil": veiled,
    "outline": lambda text: outline_of(message(text), [], shipped_heads().vocabulary.is_common),
    "summary": lambda text: run(ExtractiveSummariser().summarise("", [message(text)])),
    "material": lambda text: materials_of([Window([message(text)], frozenset(["0.0"]))], 6000, "", False),
    "support": lambda text: SourceWords([text]),
    "packing": packed,
    "harvest": Tags(CLAUDE_CODE_TAGS).strip,
}


@pytest.mark.parametrize("name", READERS)
def test_reading_a_text_is_linear(name):
    READERS[name]("This loads whatever it needs.")
    assert worst_pump(READERS[name], PUMPS, 1600, tried=2) is None


@pytest.mark.long
@pytest.mark.parametrize("name", READERS)
def test_reading_a_long_text_is_linear(name):
    READERS[name]("This loads whatever it needs.")
    assert worst_pump(READERS[name], PUMPS, 16_000, tried=len(PUMPS)) is None


@pytest.mark.long
def test_extracting_and_forgetting_are_linear():
    remembered("This loads whatever it needs.")
    assert worst_pump(remembered, PUMPS, 4000, tried=12) is None


@pytest.mark.parametrize("secret", ["a1" * 400, "a1key=" * 300])
def test_a_secret_that_is_judged_by_its_start_is_hidden_whole(secret):
    text = f"token={secret} and my PIN is 4821"
    assert [text[start:end] for start, end in secret_spans(text)] == [secret, "4821"]
