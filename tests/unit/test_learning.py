"""The rules of promotion, on made-up rankings whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from stillroom.learning.ranker import candidates
from stillroom.learning.ranker.candidates import TracedCandidates
from stillroom.learning.ranker.marks import contrary_users, count_in, judged_of, usefulness_of
from stillroom.learning.ranker.trial import BenchmarkQuestion, trial_of
from stillroom.learning.settings import LearningSettings
from stillroom.learning.splits import folds, influence
from stillroom.learning.trial import Replay, Trial
from stillroom.model.learning import Feedback
from stillroom.model.routing import TrajectoryWrite
from stillroom.recall.features import FEATURES
from stillroom.recall.ranking import Ranking
from stillroom.recall.weights import Weights

SETTINGS = LearningSettings()
ACTIVE = Weights.named({"meaning": 2.0, "words": 1.0, "usefulness": 1.0})
MEANING, WORDS, LENGTH, RECENCY = (FEATURES.index(name) for name in ("meaning", "words", "length", "recency"))
IDS = [f"m{number}" for number in range(30)]


def features(chance):
    table = np.zeros((len(IDS), len(FEATURES)), np.float32)
    table[:, [MEANING, WORDS, LENGTH, RECENCY]] = chance.normal(size=(len(IDS), 4))
    return table[np.argsort(-table @ ACTIVE.values)]


def calls(users, count, pick, seed=0):
    """`pick(shown, chance)` gives the places of the useful ones among the ten that were shown."""
    chance, made = np.random.default_rng(seed), []
    for number in range(count):
        table = features(chance)
        feedback = Feedback(useful=[IDS[place] for place in pick(table[:10], chance)])
        found = TracedCandidates(IDS, table @ ACTIVE.values, table)
        made.append(judged_of(users[number % len(users)], found, IDS[:10], feedback, {}))
    return [call for call in made if call]


def benchmark(place=0):
    chance = np.random.default_rng(1)
    return [[BenchmarkQuestion(features(chance), IDS, frozenset([IDS[place]])) for _ in range(30)]]


def trial(judged, cases=None):
    return trial_of(judged, ACTIVE, ACTIVE, cases or benchmark(), SETTINGS.learn_max_benchmark_loss)


def failed(held):
    return {check.name for check in held.checks(SETTINGS) if not check.passed}


def shortest(shown, _):
    return np.argsort(shown[:, LENGTH])[:3]


def at_random(_, chance):
    return chance.choice(10, 3, replace=False)


@pytest.mark.parametrize(("users", "split"), [("abcdef", "user"), ("a", "time")])
def test_a_consistent_taste_passes_every_check(users, split):
    held = trial(calls(users, 120, shortest))
    assert (failed(held), held.split) == (set(), split)
    assert next(iter(held.differences(SETTINGS).weights)) == "length"
    assert held.challenger.weights["length"] < 0


def test_random_feedback_is_promoted_in_at_most_one_of_twenty_runs():
    assert sum(not failed(trial(calls("abcde", 100, at_random, seed))) for seed in range(20)) <= 1


def test_clicks_that_only_follow_the_order_leave_the_weights_nearly_alone():
    def clicks(_, chance):
        return [place for place in range(10) if chance.random() < 0.7 / (place + 1)]

    held = trial(calls("abcde", 600, clicks))
    assert "gain" in failed(held)
    assert abs(held.challenger.weights["meaning"] / held.challenger.weights["words"] - 2) < 0.3


def test_one_users_flood_does_not_carry_a_promotion():
    assert failed(trial(calls("abcde", 100, at_random) + calls("z", 1000, shortest, 1)))
    assert influence(["z"] * 1000 + ["a", "b"] * 10)[:1000].sum() == pytest.approx(20)


def test_a_user_who_reverses_the_ranking_is_set_aside_unless_most_do():
    honest, last = calls("abc", 30, lambda *_: [0, 2]), lambda *_: [8, 9]
    assert contrary_users(honest + calls("z", 30, last)) == {"z"}
    assert contrary_users(calls("z", 30, last)) == {"z"}
    assert contrary_users(honest + calls("wxyz", 40, last)) == set()


def test_an_operators_cases_can_veto_a_taste():
    chance = np.random.default_rng(2)
    tables = [features(chance) for _ in range(10)]
    for table in tables:
        table[0, LENGTH] = 40
    long_ones_matter = [BenchmarkQuestion(table, IDS, frozenset([IDS[0]])) for table in tables]
    assert failed(trial(calls("abcdef", 120, shortest), [*benchmark(), long_ones_matter])) == {"benchmark"}


def test_repeating_the_same_feedback_is_no_more_evidence():
    assert "replayed" in failed(trial(calls("abc", 6, shortest) * 40))


@pytest.mark.parametrize(
    ("worse", "check"), [({"errors": 0.2}, "errors"), ({"latency_ms": 9.0}, "latency"), ({}, None)]
)
def test_a_gain_does_not_excuse_more_errors_or_latency(worse, check):
    before = Replay({}, np.zeros(30), 0.1, np.ones(1), 0.1)
    after = replace(before, quality=np.ones(30), **worse)
    assert failed(Trial(before, after, list("abc") * 10, "user", np.ones(1))) == {check} - {None}


def test_training_never_sees_a_held_out_user_or_a_later_time():
    users = list("aabcdefghab")
    assert all({users[at] for at in train}.isdisjoint(users[at] for at in held) for train, held in folds(users)[1])
    assert all(max(train) < min(held) for train, held in folds(list("ab") * 10)[1])


def test_marks_and_rewards_add_up_to_usefulness():
    tally = {}
    count_in(tally, ["a", "b"], Feedback(useful=["a"], useless=["b"]))
    count_in(tally, ["c", "d"], Feedback(reward=1))
    known = usefulness_of(tally)
    assert known["a"] > known["c"] == known["d"] > 0 > known["b"]


def test_a_trace_from_a_release_with_other_features_is_read_by_name():
    table = features(np.random.default_rng(0))
    packed = candidates.pack(Ranking([], IDS, table, 0.0, ACTIVE))
    assert np.allclose(TracedCandidates.unpack(packed).features, table, atol=0.005)
    renamed = {"meaning": "words", "words": "gone"}
    names = " ".join(renamed.get(name, name) for name in packed["names"].split())
    read = TracedCandidates.unpack(packed | {"names": names}).features
    assert np.allclose(read[:, WORDS], table[:, MEANING], atol=0.005) and not read[:, MEANING].any()


@pytest.mark.parametrize(
    ("outcome", "marks", "reward", "right", "wrong"),
    [
        ("success", [None, None], {}, "a", []),
        ("success", [False, None], {}, "b", ["a"]),
        ("success", [None, None], {"corrections": 1}, "b", ["a"]),
        ("failure", [None, None], {}, None, ["a"]),
        ("partial", [None, None], {}, None, []),
        ("success", [None, None], {"total": -0.5}, None, []),
    ],
)
def test_a_trajectory_says_which_decision_was_right(outcome, marks, reward, right, wrong):
    decisions = [{"action": "tool", "name": name, "ok": ok} for name, ok in zip("ab", marks, strict=True)]
    good, bad = TrajectoryWrite(user_id="u", task="t", decisions=decisions, outcome=outcome, reward=reward).lesson()
    assert (good and good.name, [step.name for step in bad]) == (right, wrong)
