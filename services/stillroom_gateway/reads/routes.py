from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, Response

from stillroom.model.api import Context, ContextRequest, SearchRequest, SearchResult
from stillroom_gateway.access import Reader
from stillroom_gateway.parts import Gateway, Parts
from stillroom_gateway.reads.context import context
from stillroom_gateway.reads.reranking import Reranking
from stillroom_gateway.reads.search import search
from stillroom_gateway.reads.warming import WarmRequests
from stillroom_gateway.replies import reply

router = APIRouter(tags=["reads"])


@asynccontextmanager
async def lifespan(parts: Parts) -> AsyncIterator[None]:
    parts.keep(WarmRequests(parts.bus, parts.publisher))
    parts.keep(Reranking())
    yield


@router.post("/v1/context", response_model=Context)
async def get_context(body: ContextRequest, caller: Reader, parts: Gateway) -> Response:
    """The recent turns, the summary and the memories that matter now, within `max_tokens`."""
    return reply(await context(parts, caller.owner(body.user_id), body))


@router.post("/v1/search", response_model=SearchResult)
async def search_memories(body: SearchRequest, caller: Reader, parts: Gateway) -> Response:
    """Memories, best first."""
    return reply(await search(parts, caller.owner(body.user_id), body))
