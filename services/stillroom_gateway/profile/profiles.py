"""A profile is worked out at each call from the memories as they are, so it is never stale."""

import asyncio
from dataclasses import dataclass, replace

from stillroom.context.profile import known_in, people_in, projects_in, prompt_of, topics_of
from stillroom.context.scoring import Models
from stillroom.context.selector import Selector
from stillroom.errors import Unavailable
from stillroom.model.api import ReadRequest
from stillroom.model.memories import DOCUMENT
from stillroom.model.owner import Owner
from stillroom.model.policy import TenantPolicy
from stillroom.model.profile import Profile
from stillroom.model.view import Condition, View
from stillroom.providers.classifier import Classifier
from stillroom.providers.tokens import TokenCounter
from stillroom.recall.corpus import Corpus
from stillroom.recall.item import Item
from stillroom.recall.weights import Weights
from stillroom.stores.tenant_policies import TenantPolicies
from stillroom.stores.vectors import VectorStore
from stillroom_gateway.profile.fields import FieldFiller
from stillroom_gateway.reads import cold
from stillroom_gateway.reads.read import Read, ReadSources

_NEWEST_FACTS, _NEWEST_EPISODES, _STANDING = 1000, 300, 100
"""What a profile is made of when the warm set does not hold everything."""


@dataclass(frozen=True)
class Profiles:
    sources: ReadSources
    vectors: VectorStore
    policies: TenantPolicies
    filler: FieldFiller
    classifier: Classifier
    counter: TokenCounter

    async def of(self, owner: Owner, agent_id: str | None, project: str | None, max_tokens: int) -> Profile:
        """For a user, or a whole space."""
        request = ReadRequest(user_id=owner.user_id or None, spaces=[owner.space] if owner.space else [])
        view = View.recall(owner, agent_id=agent_id, project=project)
        read = Read(self.sources, request, replace(view, owners=(owner.person,)))
        corpus = await self._corpus(read, view)
        policy = await read.attempts.at("mongo", lambda: self.policies.get(owner.tenant)) or TenantPolicy()
        known = known_in(corpus, view, Models(self.classifier.heads, Selector.shipped(), Weights.shipped()))
        # A copy of the rows, since the warm set may change while a model is waited for.
        own = Corpus([corpus.rows[one.row] for one in known] if policy.profile_fields else ())
        numbered = [one._replace(row=row) for row, one in enumerate(known)]
        fields = await self.filler.fill(policy.profile_fields, own, numbered, read.attempts.degraded)
        prompt = await asyncio.to_thread(prompt_of, fields, known, max_tokens, self.counter)
        return Profile(
            fields=fields,
            topics=topics_of(known),
            people=people_in(known),
            projects=projects_in(known),
            prompt=prompt,
            tokens=self.counter.count(prompt),
            degraded=sorted(read.attempts.degraded),
        )

    async def _corpus(self, read: Read, view: View) -> Corpus:
        await read.session_state(0)
        await read.load_copy()
        copy = read.spaces.get(view.owners[0], read.copy)
        if copy and copy.state.complete:
            return copy.corpus
        if (items := await read.at_qdrant(view, self._newest)) is not None:
            return await asyncio.to_thread(Corpus, items)
        if (left := copy.corpus if copy else await read.from_mongo(view)) is None:
            raise Unavailable("qdrant", cold.NOTHING_LEFT)
        return left

    async def _newest(self, view: View) -> list[Item]:
        facts, episodes = (
            replace(view, conditions=(*view.conditions, Condition("kind", (k,)))) for k in ("fact", "episode")
        )
        found = await asyncio.gather(
            self.vectors.newest(facts, _NEWEST_FACTS, but_type=DOCUMENT),
            self.vectors.newest(episodes, _NEWEST_EPISODES),
            self.vectors.standing(view, _STANDING),
        )
        return [item for items in found for item in items]
