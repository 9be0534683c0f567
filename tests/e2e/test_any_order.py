"""Publishing in any date order, edits, deletes, verdicts, forgetting and erases, interleaved against a simple model."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count, groupby

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from tests.support.person import Person, ok

TOWNS = ("Porto", "Braga", "Leeds")
SENTENCES = {town: f"I live in {town}." for town in TOWNS}
SENTENCES |= {"peanuts": "I am allergic to peanuts.", "oboe": "I play the oboe."}
SESSIONS = ("s1", "s2")
START = datetime(2025, 1, 1, tzinfo=UTC)

words, days, sessions = st.sampled_from(list(SENTENCES)), st.integers(0, 20), st.sampled_from(SESSIONS)


@dataclass(eq=False)
class Statement:
    id: str
    session: str
    word: str
    at: datetime
    rejected: bool = False
    deleted: bool = False
    note: int | None = None
    """The last edit of its fact, which goes into the metadata and, unless it is a town, into the text."""


def word_in(memory):
    return next((word for word in SENTENCES if word in memory["text"]), None)


class Memory(RuleBasedStateMachine):
    def __init__(self, api):
        super().__init__()
        self.ana, self.numbers = Person(api), count()
        self.begin()

    def begin(self):
        self.said, self.deleted_until, self.forgotten, self.ids = [], {}, set(), {}
        self.ana.say("hello", session_id="other")  # a user with no messages left loses their withholdings too

    def facts(self, rejected=False):
        """Each as its statements. A town's fact lasts until another town is named."""
        held = [s for s in self.said if s.rejected == rejected and not s.deleted and s.word not in self.forgotten]
        held.sort(key=lambda s: s.at)
        apart = [s for s in held if rejected or s.word not in TOWNS]
        towns = [list(run) for _, run in groupby((s for s in held if s not in apart), lambda s: s.word)]
        return [*towns, *([s for s in apart if s.word == word] for word in sorted({s.word for s in apart}))]

    def active(self):
        towns = [fact for fact in self.facts() if fact[0].word in TOWNS]
        return [fact for fact in self.facts() if fact not in towns[:-1]]

    def remove(self, erased):
        """Their edits stay with the rest of their facts."""
        for fact in (*self.facts(), *self.facts(rejected=True)):
            if notes := [one.note for one in fact if one in erased and one.note is not None]:
                for one in fact:
                    one.note = max(*notes, one.note or 0)
        self.said = [one for one in self.said if one not in erased]

    def path(self, fact):
        return f"/v1/memories/{self.ids[fact[0]]}"

    @rule(batch=st.lists(st.tuples(words, days, sessions, st.sampled_from([1, 1, 1, 45])), min_size=1, max_size=3))
    def publish(self, batch):
        receipts = []
        for word, day, session, times in batch:
            numbers = [next(self.numbers) for _ in range(times)]
            new = [
                Statement(f"m{n}", session, word, START + timedelta(day + at / 8, n)) for at, n in enumerate(numbers)
            ]
            for one in new:
                one.deleted = word in self.deleted_until and one.at <= self.deleted_until[word]
                one.rejected = any(s.word == word and s.rejected and not s.deleted for s in self.said)
            messages = [{"id": s.id, "role": "user", "content": SENTENCES[word], "created_at": str(s.at)} for s in new]
            receipts.append(self.ana.say(*messages, session_id=session, wait=None))
            self.said += new
        self.ana.until_ready(*receipts)

    @precondition(lambda self: self.facts())
    @rule(data=st.data())
    def edit(self, data):
        fact, note = data.draw(st.sampled_from(self.facts())), next(self.numbers)
        text = {} if fact[0].word in TOWNS else {"text": f"{SENTENCES[fact[0].word]} Note {note}."}
        ok(self.ana.api.patch(self.path(fact), json={"user_id": self.ana.id, "metadata": {"note": note}} | text))
        for one in fact:
            one.note = note

    @precondition(lambda self: self.facts())
    @rule(data=st.data())
    def delete(self, data):
        fact = data.draw(st.sampled_from(self.facts()))
        ok(self.ana.call("DELETE", self.path(fact)))
        self.deleted_until[fact[0].word] = max(fact[-1].at, self.deleted_until.get(fact[0].word, START))
        for one in self.said:  # with its repeats, wherever they stand
            one.deleted |= one.word == fact[0].word

    @precondition(lambda self: self.facts() or self.facts(rejected=True))
    @rule(data=st.data())
    def judge(self, data):
        fact = data.draw(st.sampled_from([*self.facts(), *self.facts(rejected=True)]))
        rejected = not fact[0].rejected
        ok(self.ana.call("POST", f"{self.path(fact)}/{'reject' if rejected else 'approve'}"))
        for one in fact:
            one.rejected = rejected

    @precondition(lambda self: any(fact[0].word == "oboe" for fact in self.facts()))
    @rule()
    def forget(self):
        self.ana.say("Please forget what I told you about the oboe.", session_id="other")
        self.forgotten.add("oboe")

    @precondition(lambda self: self.said)
    @rule(data=st.data())
    def erase_message(self, data):
        one = data.draw(st.sampled_from(self.said))
        ok(self.ana.call("DELETE", "/v1/messages", session_id=one.session, message_id=one.id))
        self.remove([one])

    @precondition(lambda self: self.said)
    @rule(session=st.sampled_from([*SESSIONS, *SESSIONS, None]))
    def erase_session_or_user(self, session):
        if session is None:
            self.ana.erase()
            return self.begin()
        ok(self.ana.call("DELETE", "/v1/sessions", session_id=session))
        self.remove([one for one in self.said if one.session == session])
        return None

    @invariant()
    def the_stored_facts_are_the_models(self):
        stored = {fact["sources"][0]["message_id"]: fact for fact in self.ana.facts(status="all")}
        wanted = [(fact, "active" if fact in self.active() else "superseded") for fact in self.facts()]
        wanted += [(fact, "rejected") for fact in self.facts(rejected=True)]
        assert {key: fact["status"] for key, fact in stored.items()} == {fact[0].id: status for fact, status in wanted}
        for fact, _ in wanted:
            memory, note = stored[fact[0].id], max((s.note for s in fact if s.note is not None), default=None)
            assert memory["sources"][-1]["message_id"] == fact[-1].id and memory["metadata"].get("note") == note
            assert note is None or fact[0].word in TOWNS or f"Note {note}." in memory["text"]
        # An id that was handed out leads to a fact that has one of its statements, while any is left.
        ids = {one: stored[fact[0].id]["id"] for fact, _ in wanted for one in fact}
        for old in {old for one, old in self.ids.items() if one in ids}:
            now = ok(self.ana.call("GET", f"/v1/memories/{old}"))["id"]
            assert now in {ids.get(one) for one in self.ids if self.ids[one] == old}
        self.ids = ids

    @invariant()
    def only_what_holds_is_recalled_as_current(self):
        held = {one.id: one for fact in self.facts() for one in fact}
        current = {one.id for fact in self.active() for one in fact}
        query = " ".join(SENTENCES)
        recalled = [
            m for route in ("auto", "recall") for m in self.ana.search(query, limit=50, route=route)["memories"]
        ]
        # Search shows a fact or the episode that it came from, and not both.
        shown = {word_in(m) for m in recalled if m["kind"] == "fact" or not m["outdated"]}
        assert shown - {None} == {fact[0].word for fact in self.active()}
        for episode in (m for m in (*recalled, *self.ana.memories()) if m["kind"] == "episode" and word_in(m)):
            one = held[episode["sources"][0]["message_id"]]
            assert one.word not in TOWNS or episode["outdated"] == (one.id not in current)

    @invariant()
    def exactly_the_unerased_messages_are_stored(self):
        assert {m["id"] for session in SESSIONS for m in self.ana.messages(session)} == {one.id for one in self.said}

    def teardown(self):
        self.ana.erase()


@pytest.mark.parametrize("examples", [8, pytest.param(120, marks=[pytest.mark.long, pytest.mark.timeout(1800)])])
def test_any_interleaving_agrees_with_the_model(api, examples):
    options = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
    machine = seed(examples)(lambda: Memory(api))
    run_state_machine_as_test(machine, settings=settings(max_examples=examples, stateful_step_count=15, **options))
