"""The routes that OpenAI's clients call."""

import json
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from prometheus_client import Counter

from stillroom.errors import Missing
from stillroom.model.fields import now
from stillroom_gateway.http.access import Reader, Writer
from stillroom_gateway.http.relay import Ended, relayed
from stillroom_gateway.proxy.history import turns_in
from stillroom_gateway.proxy.outbox import Outbox
from stillroom_gateway.proxy.placing import chat_in, exchange_of
from stillroom_gateway.proxy.recalling import recall, with_memory
from stillroom_gateway.proxy.replies import Raw
from stillroom_gateway.proxy.settings import ProxySettings
from stillroom_gateway.proxy.upstream import Upstream
from stillroom_gateway.reads.context import ContextBuilder

CHATS = Counter("stillroom_proxy_chats", "Proxied chats, by the state of their memory.", ["memory"])


_CHAT = {
    "requestBody": {
        "description": "An OpenAI chat completion request.",
        "content": {"application/json": {"schema": {"type": "object"}}},
    }
}


def _configured(upstream: Upstream | None) -> Upstream:
    if upstream is None:
        remedy = "Set STILLROOM_PROXY_UPSTREAM to a base URL such as http://127.0.0.1:11434/v1, and restart."
        raise Missing("The proxy is off, since it has no upstream.", remedy)
    return upstream


async def _forward(
    upstream: Upstream, path: str, request: Request, body: bytes | None = None, ended: Ended = lambda _: None
) -> Response:
    return await relayed(await upstream.send(path, request.url.query, request.headers, body), ended)


def _marked(response: Response, state: str) -> Response:
    CHATS.labels(state).inc()
    response.headers["X-Stillroom-Memory"] = state
    return response


def routes(upstream: Upstream | None, contexts: ContextBuilder, outbox: Outbox, settings: ProxySettings) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["proxy"])

    @router.post("/chat/completions", openapi_extra=_CHAT)
    async def chat_completions(request: Request, caller: Writer) -> Response:
        """Add the user's memories to a chat, forward it to the upstream, and record its new turns."""
        target, body = _configured(upstream), await request.body()
        chat = chat_in(body)
        if (exchange := exchange_of(request.headers, request.state.request_id, caller, chat, len(body))) is None:
            return _marked(await _forward(target, "chat/completions", request, body), "off")

        state, block, trace_id = await recall(contexts, settings, exchange)
        if block:
            body = json.dumps(chat | {"messages": with_memory(chat["messages"], block)}).encode()

        def ended(reply: Raw | None) -> None:
            outbox.add(exchange, turns_in([reply], now()))

        try:
            response = await _forward(target, "chat/completions", request, body, ended)
        except BaseException:
            ended(None)  # the user spoke, although nobody answered
            raise
        response.headers["X-Stillroom-Session"] = quote(exchange.session_id)
        if trace_id:
            response.headers["X-Stillroom-Trace"] = trace_id
        return _marked(response, "degraded" if state == "ok" and outbox.is_held_up else state)

    @router.get("/models")
    async def list_models(request: Request, _caller: Reader) -> Response:
        """The upstream's models."""
        return await _forward(_configured(upstream), "models", request)

    @router.get("/models/{model:path}")
    async def get_model(model: str, request: Request, _caller: Reader) -> Response:
        """One of the upstream's models."""
        # Our key goes with the request, so it must not reach any other route of the upstream.
        if ".." in model or "\\" in model:
            raise Missing("No model has such a name.", "Choose one from GET /v1/models.")
        return await _forward(_configured(upstream), f"models/{quote(model, safe='/:@')}", request)

    return router
