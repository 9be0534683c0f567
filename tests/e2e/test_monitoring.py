"""The alert rules and the Grafana dashboard, against promtool and a real Prometheus."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx
import pytest
import redis
import yaml
from prometheus_client import REGISTRY

import stillroom.metrics
import stillroom.providers.chat.usage  # noqa: F401 - importing them registers the metrics
from stillroom_local.ports import answers_http, free_port
from tests.support.programs import system_program
from tests.support.scripted_llm import ScriptedLLM, fact, facts
from tests.support.stack import eventually, start_process, start_stack

DEPLOY = Path(__file__).parents[2] / "deploy"
PROMETHEUS = DEPLOY / "prometheus"
ALERTS = {rule["alert"]: rule for rule in yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"][0]["rules"]}
PANELS = json.loads((DEPLOY / "grafana" / "stillroom.json").read_text())["panels"]
TARGETS = [target for panel in PANELS for target in panel.get("targets", [])]


def promtool(*arguments):
    result = subprocess.run([system_program("promtool"), *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_prometheus_accepts_both_configurations():
    promtool("check", "config", PROMETHEUS / "prometheus.yml", PROMETHEUS / "local.yml")


def test_every_alert_fires_when_it_should_and_not_before():
    promtool("test", "rules", PROMETHEUS / "alerts.test.yml")
    cases = yaml.safe_load((PROMETHEUS / "alerts.test.yml").read_text())["tests"]
    checks = {(check["alertname"], "exp_alerts" in check) for case in cases for check in case["alert_rule_test"]}
    assert checks == {(alert, fires) for alert in ALERTS for fires in (True, False)}


def test_queries_name_only_metrics_that_the_services_define():
    suffixes = {"counter": "_total", "histogram": "_bucket"}
    defined = {metric.name + suffixes.get(metric.type, "") for metric in REGISTRY.collect()}
    queries = " ".join(each["expr"] for each in [*TARGETS, *ALERTS.values()])
    assert set(re.findall(r"stillroom_\w+", queries)) - defined == set()


@contextmanager
def scraping(stack):
    """Prometheus, set up as docs/monitoring.md says but scraping more often. Gives a function that queries it."""
    shutil.copy(PROMETHEUS / "alerts.yml", stack.data)
    (stack.data / "local.yml").write_text((PROMETHEUS / "local.yml").read_text().replace("15s", "1s"))
    port = free_port()
    command = [system_program("prometheus"), f"--config.file={stack.data}/local.yml"]
    command += [f"--storage.tsdb.path={stack.data}/prometheus", f"--web.listen-address=127.0.0.1:{port}"]
    with (
        start_process(command, lambda: answers_http(port, "/-/ready"), stack.data / "logs" / "prometheus.txt"),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30) as prometheus,
    ):

        def query(text):
            reply = prometheus.get("/api/v1/query", params={"query": re.sub(r"\$__\w+", "10m", text)}).json()
            assert reply["status"] == "success", (text, reply)
            return [series for series in reply["data"]["result"] if series["value"][1] != "NaN"]

        yield query


def one_true_and_one_invented_fact(request):
    if request.material is None:
        return "Noted."
    turn = request.new_turns[0]
    return facts(fact(turn["text"], turn=turn["turn"]), fact("I own a lighthouse.", turn=turn["turn"]))


@pytest.mark.long
def test_every_query_has_data_in_a_prometheus_that_scrapes_a_working_stack(user):
    with (
        ScriptedLLM(one_true_and_one_invented_fact) as llm,
        start_stack(env=llm.env("ollama"), scale="warmup=2") as stack,
        stack.client() as api,
        scraping(stack) as query,
    ):
        numbers = count()

        def publish(wait):
            messages = [{"role": "user", "content": f"I restored barometer number {next(numbers)} in my workshop."}]
            api.post("/v1/messages", json={"user_id": user, "session_id": "s1", "messages": messages, "wait": wait})

        def read():
            asked = {"user_id": user, "query": "What did I restore?"}
            api.post("/v1/sessions/open", json={"user_id": user, "session_id": "s2"})
            api.post("/v1/context", json=asked | {"session_id": "s2"})
            api.post("/v1/search", json=asked | {"route": "recall"})

        with redis.Redis.from_url(stack.info["redis"]) as bus:
            bus.xadd("stillroom:messages", {"content": "from nobody"})
        publish("ready")

        def an_outage_has_shown():
            stack.kill("qdrant")
            publish("stored")
            read()
            return query("stillroom_outage_waits_total") and query("stillroom_degraded_reads_total")

        eventually(an_outage_has_shown, every=0.3)

        # An alert is rightly empty in a healthy stack, so what is checked is that each of its selectors matches.
        rare = re.compile(r'status="429"|status=~"5\.\."|outcome!="ok"')
        selectors = {
            rare.sub('job="stillroom"', selector)
            for rule in ALERTS.values()
            for selector in re.findall(r"\b(?:stillroom_\w+|process_\w+|up)\b(?:\{.*?\})?", rule["expr"])
        }
        empty = selectors | {target["expr"] for target in TARGETS}

        def every_query_has_data():
            publish("ready")
            read()
            empty.difference_update([text for text in empty if query(text)])
            return not empty

        try:
            eventually(every_query_has_data, seconds=40, every=1)
        finally:
            assert empty == set()
        for target in TARGETS:
            labels = set(re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", "")))
            assert all(labels <= set(series["metric"]) for series in query(target["expr"])), target

        replicas = {each["metric"]["service"]: each["value"][1] for each in query("sum by (service) (up)")}
        assert replicas == {"gateway": "1", "extraction": "1", "embedding": "1", "warmup": "2", "learning": "1"}
        assert query('ALERTS{alertname="StillroomDeadLetters"}')
        assert not query('{exported_service!=""} or {exported_job!=""}')
        assert user not in json.dumps(query('{job="stillroom"}'))
