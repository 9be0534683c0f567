import json
import subprocess
from xml.etree import ElementTree

from tests.support.stack import STILLROOM


def run_eval(stack, folder, *arguments):
    command = [*STILLROOM, "eval", "--url", stack.url, *arguments]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder)


def test_the_sample_is_scored_three_ways_and_leaves_no_user(stack, api, tmp_path):
    result = run_eval(stack, tmp_path, "--format", "json", "--chart", "chart.svg")
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    full, naive, hybrid = (report["strategies"][name] for name in ("full_context", "naive_retrieval", "hybrid_warmup"))
    assert full["evidence_recall"] == 1 and hybrid["evidence_recall"] >= naive["evidence_recall"] > 0.6
    assert naive["vector_store_calls"] == report["questions"] > hybrid["vector_store_calls"]
    assert 0 < hybrid["context_tokens"] < full["context_tokens"]
    assert f"{hybrid['evidence_recall']:.2f}" in ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()
    users = api.get("/v1/users", params={"limit": 1000}).json()["users"]
    assert not [user for user in users if user["user_id"].startswith("eval-")]


def test_a_file_gives_a_table_and_never_touches_the_user_that_it_names(stack, api, user, tmp_path):
    api.post("/v1/memories", json={"user_id": user, "text": "Keep me."}).raise_for_status()
    message = {"id": "m", "session_id": "s", "role": "user", "content": "My kayak is yellow."}
    question = {"question": "What colour is my kayak?", "evidence": ["m"]}
    (tmp_path / "own.jsonl").write_text(json.dumps({"user_id": user, "messages": [message], "questions": [question]}))
    result = run_eval(stack, tmp_path, "own.jsonl")
    assert "Evidence recall 1.000 1.000 1.000" in " ".join(result.stdout.split()), result.stderr
    assert (tmp_path / "stillroom-eval.svg").exists()
    assert [m["text"] for m in api.get("/v1/memories", params={"user_id": user}).json()["memories"]] == ["Keep me."]


def test_a_missing_file_is_one_plain_line(stack, tmp_path):
    result = run_eval(stack, tmp_path, "absent.jsonl")
    assert (result.returncode, result.stderr) == (1, "stillroom: absent.jsonl: No such file or directory.\n")
