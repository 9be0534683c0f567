"""What one more message costs once a fact has been said often, or a session is long."""

from datetime import UTC, datetime, timedelta

from tests.bench.costs import cpu
from tests.bench.measuring import Client, Figure
from tests.support.talk import conversation

_START, _MESSAGES = datetime(2025, 1, 1, tzinfo=UTC), 40


def _turn(text, minute):
    return {"role": "user", "content": text, "created_at": (_START + timedelta(minutes=minute)).isoformat()}


def _cost(stack, history, more):
    client = Client(stack.url)
    user, _ = client.load([("long", history)])

    def work():
        for turn in more:
            client.post("/v1/messages", user_id=user, session_id="long", messages=[turn], wait="ready")

    return cpu(stack, "", len(more), work)[0].value


def growth(stack):
    def repeat(size):
        turns = [_turn("I live in Porto.", minute) for minute in range(size + _MESSAGES)]
        return _cost(stack, turns[:size], turns[size:])

    def late(size):
        talk = (turn["content"] for _, turns in conversation("late", size) for turn in turns)
        more = [_turn(f"The parcel weighed {n + 2} kilos.", 10 * n + 0.5) for n in range(_MESSAGES)]
        return _cost(stack, [_turn(text, minute) for minute, text in enumerate(talk)], more)

    for name, measure, size in (("one more repeat of a fact", repeat, 500), ("an earlier-dated turn", late, 1000)):
        small, large = measure(size), measure(10 * size)
        note = f"{small:.0f} ms at {size:,}, {large:.0f} ms at {10 * size:,}"
        yield Figure(f"CPU for {name}, at ten times the size", large / small, at_most=2, note=note)
