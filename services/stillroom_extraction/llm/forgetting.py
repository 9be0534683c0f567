"""Holds a model's report of a request to forget against the turns that it read."""

import re

from stillroom.model.claims import AskedToForget
from stillroom_extraction.llm.material import Material
from stillroom_extraction.llm.proposals import ForgetProposal
from stillroom_extraction.llm.quotes import Ungrounded, found_in, located

# A weak model reports any sentence as a request, and the sentence would then be withheld. A real one has some word for
# forgetting, removing, keeping, knowing or telling. In an alphabet that is not listed here, the model is believed.
_CUE = re.compile(
    r"""\b(?:forg[eo]t|(?:un)?remember|memor|eras|delet|remov|wip|purg|scrub|scratch|strike|drop|discard|disregard|ignor
      | (?:un)?sav|stor[ei]|keep|kept|retain|record|note|log|file|(?:un)?know|unlearn|unsa[iy]|said|told|tell|shar
      | hear|bring|brought|pretend|between|privat|secret|confiden|mind|rid\b|lose|clear|take\ (?:\w+\ )?back|happened
      | verg[aei]ss|merk|speicher|streich|unter\ uns|gesagt|olvid|borr|guard|recuerd|elimin|oubli|effac|supprim
      | retiens|entre\ no|dimentic|cancell|esque|apag|vergeet|onthoud|verwijder|glem|radera|zapomn|unut|lupa|hapus)
      | mention|忘|删|刪|记|記|存|保密|清除|抹|没说|沒說|消|覚|内緒|秘密|[^\W\d_a-z\u3040-\u30ff\u3400-\u9fff]""",
    re.IGNORECASE | re.VERBOSE,
)


def request_of(proposal: ForgetProposal, material: Material) -> AskedToForget | None:
    """None unless a user's new turn has the words of the request, and they could be one."""
    turns = material.turns()
    try:
        source, quote = located(proposal.quote, proposal.turn, turns)
    except Ungrounded:
        return None
    if source.message.role != "user" or not _CUE.search(quote):
        return None
    earlier = [turn for turn in reversed(turns) if turn.message.order <= source.message.order]
    passages = filter(None, (found_in(passage, earlier) for passage in proposal.passages or () if passage))
    facts = [fact for fact in material.facts_numbered(proposal.known) if fact.order < source.message.order]
    return AskedToForget(source.message.id, quote, facts, [(turn.message.id, words) for turn, words in passages])
