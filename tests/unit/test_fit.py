import json
import subprocess

import numpy as np
import pytest

from stillroom.errors import SetupError
from stillroom.learning.fit import PRIOR, RankingExample, fit_afresh
from stillroom.recall.features import FEATURES
from stillroom.recall.weights import Weights
from tests.support.stack import STILLROOM


def taste(name, sign, count):
    """Examples whose best candidate is the one with most, or least, of a feature."""
    chance, place, examples = np.random.default_rng(0), FEATURES.index(name), []
    for _ in range(count):
        features = np.zeros((8, len(FEATURES)), np.float32)
        features[:, 0], features[:, place] = 1, chance.normal(size=8)
        examples.append(RankingExample(features, np.eye(8)[(sign * features[:, place]).argmax()]))
    return examples


def test_a_fit_learns_what_the_labels_say_and_leaves_the_rest():
    weights = Weights(fit_afresh([taste("length", -1, 50), taste("outdated", 1, 50)])).by_name
    assert weights["length"] < -2
    assert all(weights[name] == PRIOR.by_name[name] for name in ("outdated", "meaning"))


def test_a_small_file_has_as_much_say_as_a_large_one():
    assert abs(Weights(fit_afresh([taste("length", -1, 300), taste("length", 1, 30)])).by_name["length"]) < 0.15


def test_weights_keep_their_version_and_origin_through_a_file():
    shipped = Weights.shipped()
    assert shipped.fitted_on["files"] and Weights.loads(shipped.dumps()).version == shipped.version


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[]", "weights"),
        ('{"format": 9, "weights": {}}', "format"),
        ('{"format": 1, "weights": {"charm": 1}}', "charm"),
        ('{"format": 1, "weights": {"words": NaN}}', "finite"),
    ],
)
def test_a_bad_weights_file_is_refused_with_its_fault(tmp_path, text, cause):
    (tmp_path / "w.json").write_text(text)
    with pytest.raises(SetupError, match=f"{cause}.*stillroom fit"):
        Weights.load(tmp_path / "w.json")


def labelled(path, category="plain"):
    things = [("canoe", "green"), ("kiln", "black"), ("oboe", "brown")]
    messages = [{"id": thing, "role": "user", "content": f"My {thing} is {colour}."} for thing, colour in things]
    questions = [{"question": f"What colour is my {t}?", "evidence": [t], "category": category} for t, _ in things]
    lines = (json.dumps({"user_id": user, "messages": messages, "questions": questions}) for user in "ab")
    path.write_text("\n".join(lines))
    return path


def run_fit(*arguments):
    return subprocess.run([*STILLROOM, "fit", *map(str, arguments)], capture_output=True, text=True, check=False)


def test_the_command_writes_weights_that_load_and_hold_no_text(tmp_path):
    out, cache = tmp_path / "w.json", tmp_path / "vectors.db"
    done = run_fit(labelled(tmp_path / "chats.jsonl"), "--out", out, "--cache", cache, "--format", "json")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert Weights.load(out).version == report["version"] != PRIOR.version
    assert [(file["conversations"], file["questions"], file["left_out"]) for file in report["files"]] == [(2, 6, 1)]
    assert b"canoe" not in out.read_bytes() + cache.read_bytes()


def test_the_command_refuses_a_file_with_nothing_to_fit_on(tmp_path):
    done = run_fit(labelled(tmp_path / "chats.jsonl", "trick"), "--skip", "trick", "--out", tmp_path / "w.json")
    assert done.returncode and "no question with evidence" in done.stderr and not (tmp_path / "w.json").exists()
