from typing import Annotated

from fastapi import APIRouter, Query

from stillroom.model.fields import Id
from stillroom.model.profile import Profile
from stillroom_gateway.http.access import ReadOwner
from stillroom_gateway.profile.profiles import Profiles


def routes(profiles: Profiles) -> APIRouter:
    router = APIRouter(tags=["reads"])

    @router.get("/v1/profile")
    async def get_profile(
        owner: ReadOwner,
        agent_id: Id | None = None,
        project: Id | None = None,
        max_tokens: Annotated[int, Query(ge=0, le=2_000_000, description="The budget for `prompt`.")] = 1500,
    ) -> Profile:
        """What is known at present of a user or of a space, by topic."""
        return await profiles.of(owner.whole, agent_id, project, max_tokens)

    return router
