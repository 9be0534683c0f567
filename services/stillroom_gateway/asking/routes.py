from fastapi import APIRouter

from stillroom.model.asking import AskAnswer, AskRequest
from stillroom_gateway.asking.asker import Asker
from stillroom_gateway.http.access import Reader


def routes(asker: Asker) -> APIRouter:
    router = APIRouter(tags=["reads"])

    @router.post("/v1/ask")
    async def ask(body: AskRequest, caller: Reader) -> AskAnswer:
        """Have the LLM answer a question from memory, with the memories that it cites."""
        return await asker.ask(caller.reader(body.user_id, body.spaces), body)

    return router
