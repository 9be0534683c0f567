"""The routes that OpenAI's and Anthropic's clients call."""

from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from stillroom.errors import Missing
from stillroom_gateway.http.access import Reader, Writer
from stillroom_gateway.http.relay import relayed
from stillroom_gateway.keyring import Caller
from stillroom_gateway.proxy.chats import Chats
from stillroom_gateway.proxy.dialects.anthropic import AnthropicMessages
from stillroom_gateway.proxy.dialects.base import Dialect
from stillroom_gateway.proxy.dialects.chat import ChatCompletions
from stillroom_gateway.proxy.dialects.responses import Responses
from stillroom_gateway.proxy.upstream import Upstream

_BODY = {
    "requestBody": {
        "description": "A request of the upstream's own API.",
        "content": {"application/json": {"schema": {"type": "object"}}},
    }
}


async def _passed(upstream: Upstream, path: str, request: Request) -> Response:
    body = await request.body() if request.method == "POST" else None
    return await relayed(await upstream.send(path, request.url.query, request.headers, body))


def _model(name: str) -> str:
    """Our key goes with the request, so it must not reach any other route of the upstream."""
    if ".." in name or "\\" in name:
        raise Missing("No model has such a name.", "Choose one from the list of models.")
    return f"models/{quote(name, safe='/:@')}"


def routes(openai: Upstream, anthropic: Upstream, chats: Chats) -> APIRouter:
    router = APIRouter(tags=["proxy"])

    async def with_memory(upstream: Upstream, dialect: Dialect, request: Request, caller: Caller) -> Response:
        upstream.require()
        chat = await chats.open(dialect, await request.body(), request.headers, caller, request.state.request_id)
        try:
            answer = await upstream.send(dialect.path, request.url.query, request.headers, chat.body)
            response = await relayed(answer, chat)
        except BaseException:
            chat.ended(None)
            raise
        response.headers.update(chat.report())
        return response

    @router.post("/v1/chat/completions", openapi_extra=_BODY)
    async def chat_completions(request: Request, caller: Writer) -> Response:
        """Add the user's memories to a chat, forward it to the upstream, and record its new turns."""
        return await with_memory(openai, ChatCompletions(), request, caller)

    @router.post("/v1/responses", openapi_extra=_BODY)
    async def create_response(request: Request, caller: Writer) -> Response:
        """The same for OpenAI's Responses API."""
        return await with_memory(openai, Responses(), request, caller)

    @router.post("/anthropic/v1/messages", openapi_extra=_BODY)
    async def anthropic_messages(request: Request, caller: Writer) -> Response:
        """The same for Anthropic's Messages API."""
        return await with_memory(anthropic, AnthropicMessages(), request, caller)

    @router.post("/v1/embeddings", openapi_extra=_BODY)
    async def create_embeddings(request: Request, _caller: Writer) -> Response:
        """The upstream's embeddings."""
        return await _passed(openai, "embeddings", request)

    @router.post("/v1/responses/input_tokens", openapi_extra=_BODY)
    async def count_input_tokens(request: Request, caller: Writer) -> Response:
        """The upstream's count of a request's tokens, without memories."""
        await chats.check(Responses(), await request.body(), request.headers, caller)
        return await _passed(openai, "responses/input_tokens", request)

    @router.post("/anthropic/v1/messages/count_tokens", openapi_extra=_BODY)
    async def count_anthropic_tokens(request: Request, caller: Writer) -> Response:
        """The Anthropic upstream's count of a request's tokens, without memories."""
        await chats.check(AnthropicMessages(), await request.body(), request.headers, caller)
        return await _passed(anthropic, "v1/messages/count_tokens", request)

    @router.get("/v1/models")
    async def list_models(request: Request, _caller: Reader) -> Response:
        """The upstream's models."""
        return await _passed(openai, "models", request)

    @router.get("/v1/models/{model:path}")
    async def get_model(model: str, request: Request, _caller: Reader) -> Response:
        """One of the upstream's models."""
        return await _passed(openai, _model(model), request)

    @router.get("/anthropic/v1/models")
    async def list_anthropic_models(request: Request, _caller: Reader) -> Response:
        """The Anthropic upstream's models."""
        return await _passed(anthropic, "v1/models", request)

    @router.get("/anthropic/v1/models/{model:path}")
    async def get_anthropic_model(model: str, request: Request, _caller: Reader) -> Response:
        """One of the Anthropic upstream's models."""
        return await _passed(anthropic, f"v1/{_model(model)}", request)

    return router
