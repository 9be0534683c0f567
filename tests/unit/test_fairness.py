import asyncio
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillroom.bus.fairness import FairQueue
from stillroom.bus.wire import Entry
from stillroom.long_work import ModelThread, is_backlog


def entries(user, count, size=50):
    fields = {b"user_id": user.encode(), b"size": str(size).encode()}
    return [Entry("stillroom:extract", f"{user}-{number}", fields) for number in range(count)]


def users(batch):
    return {entry.get("user_id") for entry in batch.entries}


def test_short_work_starts_while_long_work_has_every_place_of_its_own():
    queue = FairQueue(batch=8, batches=1)
    for number in range(6):
        queue.add(entries(f"hog{number}", 2, size=500_000))
    assert [len(batch.entries) for batch in iter(queue.next, None)] == [1, 1, 1, 1] and queue.wants_more
    queue.add(entries("ana", 1) + entries("ben", 2))
    assert users(queue.next()) == {"ana", "ben"} and not queue.wants_more


def test_a_backlogs_batches_are_smaller_while_short_messages_come_in():
    queue = FairQueue(batch=128, batches=2)
    queue.add(entries("hog", 500))
    assert [len(queue.next(in_company=company).entries) for company in (True, False)] == [32, 128]


def test_users_with_much_work_take_turns():
    queue, order = FairQueue(batch=8, batches=1), []
    queue.add(entries("first", 60) + entries("second", 60))
    for _ in range(4):
        queue.done(batch := queue.next())
        order += users(batch)
    assert order == ["first", "second", "first", "second"]


def test_only_a_user_who_fills_the_queue_is_given_up():
    queue = FairQueue(batch=8, batches=1)
    queue.add(entries("ana", 3) + entries("hog", 100))
    assert queue.give_up_flood() == []
    queue.add(entries("hog", 100))
    assert len(queue.give_up_flood()) == 200 and users(queue.next()) == {"ana"} and queue.next() is None


@given(st.lists(st.tuples(st.integers(1, 40), st.sampled_from([10, 5000, 900_000])), max_size=12), st.randoms())
def test_every_entry_is_handed_out_once_and_in_its_users_order(loads, chance):
    queue, running, given_out = FairQueue(batch=8, batches=2), [], []
    sent = [entries(f"user{number}", *load) for number, load in enumerate(loads)]
    for own in [*sent, *[[]] * 500]:
        queue.add(own)
        for batch in iter(queue.next, None):
            assert 0 < len(batch.entries) <= 8
            running.append(batch)
            given_out += batch.entries
        if running:
            queue.done(running.pop(chance.randrange(len(running))))
    assert [[entry for entry in given_out if entry.owner == own[0].owner] for own in sent] == sent


def test_jobs_that_name_the_same_memories_share_a_batch():
    def job(number, first):
        named = " ".join(f"m{at}" for at in range(first, first + 500))
        return Entry("stillroom:embed", f"1-{number}", {b"user_id": b"ana", b"memories": named.encode()})

    queue = FairQueue(batch=64, batches=2)
    queue.add([*(job(number, number) for number in range(30)), job(30, 9000)])
    assert [len(batch.entries) for batch in iter(queue.next, None)] == [30, 1]


def test_a_models_thread_takes_a_backlogs_steps_after_the_others():
    thread, busy, done = ModelThread("test"), threading.Event(), []

    async def ask(name, backlog):
        is_backlog.set(backlog)
        await thread.run(done.append, name)

    async def crowd():
        steps = [thread.run(busy.wait), ask("book", True), ask("import", True), ask("short", False)]
        waiting = asyncio.gather(*steps)
        await asyncio.sleep(0)
        busy.set()
        await waiting
        with pytest.raises(ZeroDivisionError):
            await thread.run(divmod, 1, 0)

    asyncio.run(crowd())
    assert done == ["short", "book", "import"]
