"""Has the model read some material to its end, whatever shape its replies come in."""

from stillroom import metrics
from stillroom.errors import Retryable, StillroomError
from stillroom.model.claims import Claim
from stillroom.providers.chat import Chat, Declined, Prompt, TooLong
from stillroom.providers.chat.replies import items_of
from stillroom_extraction.llm.grounding import Ungrounded, claim_of
from stillroom_extraction.llm.instructions import INSTRUCTIONS, schema_for
from stillroom_extraction.llm.material import Material
from stillroom_extraction.llm.proposals import Proposal, proposal_of

_MAX_ROUNDS = 4


class CutOff(Retryable):
    """The reply's list broke off, and asking for the rest did not finish it."""


class Reading:
    """One material's calls, made one after another."""

    def __init__(self, chat: Chat, max_tokens: int) -> None:
        self._chat, self._max_tokens = chat, max_tokens
        self.claims: list[Claim] = []
        self.failed: dict[str, Exception] = {}

    async def read(self, material: Material) -> None:
        try:
            await self._ask(material)
        except StillroomError as error:
            if not (parts := _smaller(material, error)):
                self.failed |= {piece.message.id: error for piece in material.pieces}
            for part in parts:
                if any(piece.message.id not in self.failed for piece in part.pieces):
                    await self.read(part)

    async def _ask(self, material: Material) -> None:
        """After a list that breaks off, ask for the rest, for as long as that brings more."""
        schema = schema_for(sum(len(turn.text) for turn in material.turns()))
        for _ in range(_MAX_ROUNDS):
            found = [claim.text for claim in self.claims if material.holds(claim)]
            prompt = Prompt.of(INSTRUCTIONS, material.as_json(found), self._max_tokens, schema)
            items = items_of((await self._chat.complete(prompt)).text, "facts")
            proposals = [proposal for item in items.values if (proposal := proposal_of(item))]
            if malformed := len(items.values) - len(proposals):
                metrics.FACTS_DROPPED.labels("malformed").inc(malformed)
                if not proposals:
                    raise Retryable("The LLM's facts had no quote or no text. Use a model that follows a JSON schema.")
            kept = self._keep(proposals, material)
            if items.whole:
                return
            if not kept:
                break
        raise CutOff(
            "The LLM's list of facts broke off. Raise STILLROOM_LLM_MAX_OUTPUT_TOKENS, or use a stronger model."
        )

    def _keep(self, proposals: list[Proposal], material: Material) -> int:
        turns, before = material.turns(), len(self.claims)
        for proposal in proposals:
            try:
                claim = claim_of(proposal, turns, material.known, material.notes)
            except Ungrounded as reason:
                metrics.FACTS_DROPPED.labels(str(reason)).inc()
            else:
                if not any((old.message_id, old.text) == (claim.message_id, claim.text) for old in self.claims):
                    self.claims.append(claim)
        return len(self.claims) - before


def _smaller(material: Material, error: StillroomError) -> list[Material]:
    """What to try in place of a call that failed. A message at fault ends up alone, and takes no other with it."""
    if isinstance(error, TooLong | Declined) and len(material.pieces) == 1:
        bare = material.bare()
        return [bare] if bare else material.halves() if isinstance(error, TooLong) else []
    return material.halves() if isinstance(error, TooLong | Declined | CutOff) else []
