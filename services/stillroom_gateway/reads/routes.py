from fastapi import APIRouter

from stillroom.model.api import Context, ContextRequest, SearchRequest, SearchResult
from stillroom_gateway.http.access import Reader
from stillroom_gateway.reads.context import ContextBuilder
from stillroom_gateway.reads.search import Searcher


def routes(contexts: ContextBuilder, searcher: Searcher) -> APIRouter:
    router = APIRouter(tags=["reads"])

    @router.post("/v1/context")
    async def get_context(body: ContextRequest, caller: Reader) -> Context:
        """The recent turns, the summary and the memories that matter now, within `max_tokens`."""
        return await contexts.build(caller.reader(body.user_id, body.spaces), body)

    @router.post("/v1/search")
    async def search_memories(body: SearchRequest, caller: Reader) -> SearchResult:
        """Memories, best first."""
        return await searcher.search(caller.reader(body.user_id, body.spaces), body)

    return router
