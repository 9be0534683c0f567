"""One contract for the three kinds of embedder, and what each has of its own."""

import asyncio
import base64
import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from stillroom.errors import Retryable, SetupError, Unavailable, Unprocessable
from stillroom.providers.embedder_settings import EmbedderSettings
from stillroom.providers.embedders import load_embedder
from stillroom.providers.embedding.files import model_folder
from stillroom.providers.embedding.remote import TOKENS, OpenAISource
from tests.support.vectors import embed_48, vector_of

SECRET = "my-private-words"
behaviour = [embed_48]


def function(texts):
    return behaviour[0](texts)


class Embeddings(BaseHTTPRequestHandler):
    """OpenAI's route, with the limits that it documents. Rows come back out of order and not of unit length."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body | {"key": self.headers["Authorization"], "path": self.path})
        status, reply, headers = self.server.script.popleft() if self.server.script else self.usual(body)
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def usual(self, body):
        sizes = [len(text.encode()) for text in body["input"]]
        if min(sizes) == 0 or max(sizes) > 8192 or sum(sizes) > 300_000 or len(sizes) > 2048:
            return 400, {"error": {"message": "over a limit"}}, {}
        rows = [3 * vector_of(text, body.get("dimensions", 48)) for text in body["input"]]
        packed = body.get("encoding_format") == "base64" and not self.server.only_floats
        data = [
            {"index": index, "embedding": base64.b64encode(row.tobytes()).decode() if packed else row.tolist()}
            for index, row in enumerate(rows)
        ]
        return 200, {"data": data[::-1], "usage": {"prompt_tokens": len(rows)}}, {}

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Embeddings) as server:
        server.requests, server.script, server.only_floats = [], deque(), False
        server.settings = {"embedder": "openai", "embedding_url": f"http://127.0.0.1:{server.server_port}/v1"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
async def load():
    loaded = []

    async def load(**settings):
        loaded.append(await load_embedder(EmbedderSettings(**settings)))
        return loaded[-1]

    yield load
    behaviour[0] = embed_48
    for embedder in loaded:
        await embedder.close()


OWN = {"embedder": f"{__name__}:function"}


@pytest.fixture(params=["local", "openai", "function"])
async def embedder(request, load, server):
    return await load(**{"local": {}, "openai": server.settings, "function": OWN}[request.param])


async def test_each_text_gets_its_own_unit_row_in_order(embedder):
    texts = ["the kiln " + "is hot and " * 20, "green canoe", "oboe reeds are made of cane", "fig"] * 35
    rows = await embedder.embed(texts)
    assert (rows.shape, rows.dtype) == ((140, embedder.dimension), np.float32)
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1, abs=1e-4)
    queries = np.stack([await embedder.embed_query(text) for text in texts[:4]])
    assert (rows @ queries.T).argmax(axis=1).tolist() == [0, 1, 2, 3] * 35
    assert (await embedder.embed([])).shape == (0, embedder.dimension)


async def test_empty_huge_and_broken_texts_do_not_fail_their_batch(embedder):
    texts = ["", " \n", "陶" * 400_000, "word " * 200_000, "half a pair \ud83c", "\x00"]
    assert np.isfinite(await embedder.embed(texts)).all()
    for text in texts:
        assert np.linalg.norm(await embedder.embed_query(text)) == pytest.approx(1, abs=1e-4)


async def test_the_local_model_knows_meaning_and_agrees_with_fastembed(load):
    from fastembed import TextEmbedding

    embedder, texts = await load(), ["I fire stoneware on Sundays.", "My canoe is green and rather old."]
    rows = await embedder.embed(texts)
    assert (rows @ await embedder.embed_query("What colour is the boat?")).argmax() == 1
    folder = str(model_folder(EmbedderSettings()))
    plain = TextEmbedding("stillroom/onnx/model_quantized.onnx", folder, 1, specific_model_path=folder)
    assert np.sum(rows * list(plain.embed(texts)), axis=1).min() > 0.98


async def test_a_query_does_not_wait_for_a_long_batch(load):
    embedder = await load()
    batch = asyncio.create_task(embedder.embed(["word " * 200] * 6))
    await asyncio.sleep(0)
    await embedder.embed_query("canoe")
    assert not batch.done()
    await batch


async def test_a_local_folder_that_is_incomplete_or_damaged_is_named(load, tmp_path):
    with pytest.raises(SetupError, match=r"lacks tokenizer\.json"):
        await load(embedding_model=str(tmp_path))
    for name in ("tokenizer.json", "tokenizer_config.json", "model.onnx"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(SetupError, match="cannot be run as a text embedder"):
        await load(embedding_model=str(tmp_path), embedding_file="model.onnx")


async def test_openai_is_sent_its_settings_and_its_tokens_are_counted(load, server):
    prefixes = {"embedding_text_prefix": "passage: ", "embedding_query_prefix": "query: "}
    own = {"embedding_model": "counted", "embedding_api_key": "sk-1", "embedding_dimensions": 16, "embedding_batch": 2}
    embedder = await load(**server.settings, **prefixes, **own)
    await embedder.embed(["a", "b", "c"])
    await embedder.embed_query("d")
    assert [sent["input"] for sent in server.requests[1:]] == [
        ["passage: a", "passage: b"],
        ["passage: c"],
        ["query: d"],
    ]
    assert {(r["path"], r["key"], r["model"]) for r in server.requests} == {
        ("/v1/embeddings", "Bearer sk-1", "counted")
    }
    assert (embedder.name, embedder.dimension) == ("openai:counted (prefix 'passage: ')", 16)
    assert TOKENS.labels("counted").collect()[0].samples[0].value == 5


async def test_a_call_is_split_at_the_token_limit_and_plain_floats_are_read(load, server):
    server.only_floats = True
    assert len(await (await load(**server.settings)).embed(["x" * 9000] * 40)) == 40


async def test_the_openai_key_is_not_sent_to_another_server(load, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-alone")
    await load(**server.settings)
    assert "sk-" not in server.requests[0]["key"]


@pytest.mark.parametrize("key", ["sk-for-this-server", ""])
async def test_the_environments_address_is_used_with_the_environments_key(server, monkeypatch, key):
    monkeypatch.setenv("OPENAI_BASE_URL", server.settings["embedding_url"])
    monkeypatch.setenv("OPENAI_API_KEY", key)
    source = OpenAISource(EmbedderSettings(embedder="openai"))
    assert source._client.base_url.host == "127.0.0.1"  # before any call, so that a failure sends nothing to OpenAI
    await source.vectors(["canoe"])
    await source.close()
    assert [sent["key"] for sent in server.requests] == [f"Bearer {key or 'none'}"]


async def test_another_servers_key_is_not_taken_for_openai(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1")
    at_openai = EmbedderSettings(embedder="openai", embedding_url="https://api.openai.com/v1")
    await OpenAISource(at_openai).close()
    monkeypatch.setenv("OPENAI_BASE_URL", server.settings["embedding_url"])
    with pytest.raises(SetupError, match="STILLROOM_EMBEDDING_API_KEY"):
        OpenAISource(at_openai)


@pytest.mark.parametrize(
    ("status", "reply", "error", "words", "wait"),
    [
        (429, {"error": {"message": SECRET}}, Unavailable, "429", 7),
        (429, {"error": {"code": "insufficient_quota"}}, Unavailable, "billing", 60),
        (503, b"<html>", Unavailable, "503", 7),
        (401, {"error": {"message": SECRET}}, Unprocessable, "STILLROOM_EMBEDDING_API_KEY", None),
        (400, {"error": {"message": SECRET}}, Unprocessable, "STILLROOM_EMBEDDING_MAX_TOKENS", None),
        (200, b"<html>", Unprocessable, "holds no embeddings", None),
        (200, {"data": []}, Unprocessable, "holds no embeddings", None),
        (200, {"data": [{"index": 0, "embedding": [1, 2]}]}, Unprocessable, "now gives 2 dimensions", None),
        (200, {"data": [{"index": 0, "embedding": None}]}, Unprocessable, "finite numbers", None),
    ],
)
async def test_a_failure_of_openai_says_whether_to_wait_and_quotes_nothing(
    load, server, status, reply, error, words, wait
):
    embedder = await load(**server.settings)
    server.script.append((status, reply, {"Retry-After": 7}))
    with pytest.raises(error, match=words) as caught:
        await embedder.embed([SECRET])
    assert getattr(caught.value, "retry_after", None) == wait
    assert SECRET not in str(caught.value)


async def test_at_start_a_wrong_model_is_refused_and_a_server_that_is_down_is_waited_for(load, server):
    server.script.append((404, {}, {}))
    with pytest.raises(SetupError, match="STILLROOM_EMBEDDING_MODEL"):
        await load(**server.settings)
    server.shutdown()
    server.server_close()
    with pytest.raises(Unavailable, match="STILLROOM_EMBEDDING_URL"):
        await load(**server.settings)


async def later(texts):
    return embed_48(texts)


@pytest.mark.parametrize("shape", [later, lambda texts: (vector_of(text).tolist() for text in texts)])
async def test_a_function_may_be_a_coroutine_or_a_generator(load, shape):
    behaviour[0] = shape
    assert await (await load(**OWN)).embed_query("canoe") == pytest.approx(vector_of("canoe"), abs=1e-5)


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (lambda texts: float(texts[0]), Retryable, "raised ValueError"),
        (lambda _: [], Unprocessable, "one row"),
        (lambda _: [[float("nan")] * 48], Unprocessable, "finite"),
        (lambda texts: texts, Unprocessable, "finite"),
        (lambda _: asyncio.sleep(60), Unavailable, "no answer in 0.05 s"),
    ],
)
async def test_a_faulty_function_is_named_and_the_text_is_not(load, fault, error, words):
    embedder = await load(**OWN, embedding_query_timeout_seconds=0.05 if error is Unavailable else 60)
    behaviour[0] = fault
    with pytest.raises(error, match=words) as caught:
        await embedder.embed_query(SECRET)
    assert OWN["embedder"] in str(caught.value)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "words"),
    [("no_such_module:embed", "PYTHONPATH"), ("math:nothing", "cannot be imported"), ("math:pi", "not a function")],
)
async def test_a_function_that_is_not_there_is_refused_at_start(load, name, words):
    with pytest.raises(SetupError, match=words):
        await load(embedder=name)
