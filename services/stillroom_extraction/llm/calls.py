"""Has the model read some material to its end, whatever shape its replies come in."""

from stillroom import metrics
from stillroom.errors import Retryable, StillroomError, Unprocessable
from stillroom.model.claims import AskedToForget, Claim
from stillroom.providers.chat import Chat, Declined, Prompt, TooLong
from stillroom.providers.chat.replies import Items, NoAnswer, items_of
from stillroom_extraction.llm.forgetting import request_of
from stillroom_extraction.llm.grounding import claim_of
from stillroom_extraction.llm.instructions import instructions_for, schema_for
from stillroom_extraction.llm.material import Material
from stillroom_extraction.llm.proposals import ForgetProposal, Proposal, parsed
from stillroom_extraction.llm.quotes import Ungrounded

_MAX_ROUNDS = 4
_BE_BRIEF = "\n\nThere is little room for your reply. Do not deliberate: write the JSON at once."


class CutOff(Retryable):
    """The reply's list broke off, and asking for the rest did not finish it."""


class LLMCalls:
    """One material's calls, made one after another."""

    def __init__(self, chat: Chat, max_tokens: int) -> None:
        self._chat, self._max_tokens = chat, max_tokens
        self.claims: list[Claim] = []
        self.forget: list[AskedToForget] = []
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
        for _ in range(_MAX_ROUNDS):
            found = [claim.text for claim in self.claims if material.holds(claim)]
            items, requests = await self._lists(material, found)
            proposals = [proposal for item in items.values if (proposal := parsed(Proposal, item))]
            if malformed := len(items.values) - len(proposals):
                metrics.FACTS_DROPPED.labels("malformed").inc(malformed)
                if not proposals:
                    raise Retryable("The LLM's facts had no quote or no text. Use a model that follows a JSON schema.")
            kept = self._keep(proposals, material)
            self._keep_requests(requests.values, material)
            if items.whole and requests.whole:
                return
            if not kept:
                break
        raise CutOff(
            "The LLM's list of facts broke off. Raise STILLROOM_LLM_MAX_OUTPUT_TOKENS, or use a stronger model."
        )

    async def _lists(self, material: Material, found: list[str]) -> tuple[Items, Items]:
        """The reply's facts and its requests to forget.

        A reply that reaches the limit before its answer begins was spent on reasoning. The same call would be again,
        at the highest price that a call can have, so the model is asked just once more, to be brief.
        """
        schema = schema_for(
            sum(len(turn.text) for turn in material.turns()), (one.name for one in material.policy.types)
        )
        usual = instructions_for(material.policy)
        for instructions in (usual, usual + _BE_BRIEF):
            reply = await self._chat.complete(
                Prompt.of(instructions, material.as_json(found), self._max_tokens, schema)
            )
            try:
                facts = items_of(reply.text, "facts")
            except NoAnswer:
                if not reply.cut_off:
                    raise
            else:
                return facts, items_of(reply.text, "forget", missing=Items([], whole=not reply.cut_off))
        raise Unprocessable(
            f"The LLM used up its {self._max_tokens} output tokens on reasoning, twice, and gave no answer. "
            "Raise STILLROOM_LLM_MAX_OUTPUT_TOKENS, or use a model that reasons less."
        )

    def _keep_requests(self, items: list[object], material: Material) -> None:
        for proposal in filter(None, (parsed(ForgetProposal, item) for item in items)):
            if (request := request_of(proposal, material)) and request not in self.forget:
                self.forget.append(request)

    def _keep(self, proposals: list[Proposal], material: Material) -> int:
        before = len(self.claims)
        for proposal in proposals:
            try:
                claim = claim_of(proposal, material)
            except Ungrounded as reason:
                metrics.FACTS_DROPPED.labels(str(reason)).inc()
            else:
                same = [old for old in self.claims if (old.message_id, old.text) == (claim.message_id, claim.text)]
                if same:
                    _merge(same[0], claim)
                else:
                    self.claims.append(claim)
        return len(self.claims) - before


def _merge(kept: Claim, other: Claim) -> None:
    """Two facts that fell back on one quote are one fact, which does the work of both."""
    kept.ends = list(dict.fromkeys([*kept.ends, *other.ends]))
    kept.topics = list(dict.fromkeys([*kept.topics, *other.topics]))
    kept.importance = max(kept.importance, other.importance)
    kept.constraint |= other.constraint
    kept.revises |= other.revises


def _smaller(material: Material, error: StillroomError) -> list[Material]:
    """What to try in place of a call that failed. A message at fault ends up alone, and takes no other with it."""
    if isinstance(error, TooLong | Declined) and len(material.pieces) == 1:
        bare = material.bare()
        return [bare] if bare else material.halves() if isinstance(error, TooLong) else []
    return material.halves() if isinstance(error, TooLong | Declined | CutOff) else []
