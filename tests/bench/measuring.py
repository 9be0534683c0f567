"""The floors that figures are divided by, a client that adds little of its own, and the figures' form."""

import http.client
import json
import random
import statistics
import time
import uuid
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

from stillroom.providers.embedder_settings import EmbedderSettings
from stillroom.providers.embedding.files import DEFAULT_MODEL, model_folder
from tests.support.talk import question


@dataclass
class Figure:
    name: str
    value: float
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def holds(self):
        return (self.at_most is None or self.value <= self.at_most) and (
            self.at_least is None or self.value >= self.at_least
        )

    def __str__(self):
        bar = f"<= {self.at_most:g}" if self.at_most else f">= {self.at_least:g}" if self.at_least else ""
        return f"{self.name:58} {self.value:9.3f} {bar:9} {'' if self.holds else 'MISS':4} {self.note}"


def p50(values):
    return statistics.median(values)


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


def timed(call, *arguments, **more):
    """Milliseconds, and the result."""
    started = time.perf_counter()
    result = call(*arguments, **more)
    return 1000 * (time.perf_counter() - started), result


@cache
def _bare_model():
    settings = EmbedderSettings()
    source, file = ModelSource(hf=DEFAULT_MODEL), settings.embedding_file
    TextEmbedding.add_custom_model("bench/bare", PoolingType.MEAN, True, source, dim=384, model_file=file)
    return TextEmbedding("bench/bare", specific_model_path=str(model_folder(settings)), threads=1)


class Floor:
    """One query through fastembed alone, on one thread. Sampled all through a run, since a machine's speed drifts."""

    def __init__(self):
        self._chance, self._times, self._calls = random.Random(0), [], 0

    def sample(self):
        """Every tenth call times ten queries in a row, after two that fill the processor's caches."""
        self._calls += 1
        if self._calls % 10 == 1:
            model = _bare_model()
            self._times += [timed(lambda: list(model.embed([question(self._chance)])))[0] for _ in range(12)][2:]

    @property
    def milliseconds(self):
        return p50(self._times)


def embedding_rate(texts):
    """Texts a second through fastembed alone, on one thread, in length-sorted batches of 8."""
    model = _bare_model()
    return 1000 * len(texts) / timed(lambda: list(model.embed(sorted(texts, key=len), batch_size=8)))[0]


def new_user():
    return f"bench-{uuid.uuid4().hex[:10]}"


class Client:
    """On http.client, since httpx alone would add a third of a query embedding."""

    def __init__(self, url):
        self._address = urlsplit(url).netloc
        self._connection = http.client.HTTPConnection(self._address, timeout=300)

    def send(self, method, path, data=None):
        try:
            self._connection.request(method, path, data, {"Content-Type": "application/json"})
            response = self._connection.getresponse()
        except ConnectionError:  # the gateway closed it while it was idle
            self._connection.close()
            self._connection.request(method, path, data, {"Content-Type": "application/json"})
            response = self._connection.getresponse()
        assert response.status < 300, response.read()
        return response

    def post(self, path, **body):
        return json.loads(self.send("POST", path, json.dumps(body).encode()).read())

    def get(self, path):
        return json.loads(self.send("GET", path).read())

    def say(self, user, text, **more):
        messages = [{"role": "user", "content": text}]
        return self.post("/v1/messages", user_id=user, session_id="now", messages=messages, **more)

    def publish(self, user, sessions, **more):
        """Returns the receipts' ids."""
        return [
            self.post("/v1/messages", user_id=user, session_id=name, messages=turns[at : at + 200], **more)[
                "receipt_id"
            ]
            for name, turns in sessions
            for at in range(0, len(turns), 200)
        ]

    def until_ready(self, receipts):
        for receipt in receipts:
            while (status := self.get(f"/v1/receipts/{receipt}")["status"]) != "ready":
                assert status != "failed"
                time.sleep(0.05)

    def load(self, sessions):
        """A new user with this history, and an open session."""
        user = new_user()
        self.until_ready(self.publish(user, sessions))
        return user, self.post("/v1/sessions/open", user_id=user, session_id="now")["warmed"]
