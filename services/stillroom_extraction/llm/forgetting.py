"""Holds a model's report of a request to forget against the turns that it read."""

from stillroom.model.claims import AskedToForget
from stillroom_extraction.llm.material import Material
from stillroom_extraction.llm.proposals import ForgetProposal
from stillroom_extraction.llm.quotes import Ungrounded, found_in, located


def request_of(proposal: ForgetProposal, material: Material) -> AskedToForget | None:
    """None unless a user's new turn has the words of the request."""
    turns = material.turns()
    try:
        source, quote = located(proposal.quote, proposal.turn, turns)
    except Ungrounded:
        return None
    if source.message.role != "user":
        return None
    earlier = [turn for turn in reversed(turns) if turn.message.order <= source.message.order]
    passages = filter(None, (found_in(passage, earlier) for passage in proposal.passages or () if passage))
    facts = [fact for fact in material.facts_numbered(proposal.known) if fact.order < source.message.order]
    return AskedToForget(source.message.id, quote, facts, [(turn.message.id, words) for turn, words in passages])
