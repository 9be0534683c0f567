"""Which of the known facts that a model names as ended may really be ended."""

from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.providers.chat.support import content_words
from stillroom.remember.predicates import normalised
from stillroom_extraction.llm.proposals import Proposal


def may_end(message: StoredMessage, fact: MemoryRecord) -> bool:
    """An assistant ends only its own facts, and a private turn leaves no trace in what others see."""
    return (
        not message.undated
        and fact.order < message.order
        and fact.visibility == message.visibility
        and (message.role == "user" or fact.role == "assistant")
    )


def supports_ending(proposal: Proposal, quote: str, fact: MemoryRecord, doubt: str | None) -> bool:
    """A number alone is easily miscounted or made up, so the proposal must also speak of the fact.

    The more its wording is doubted, the more plainly it must do so.
    """
    if doubt == "negation" or _words(proposal.text) <= _words(fact.text):
        return False
    old, quoted, value = content_words(fact.text), content_words(quote), content_words(proposal.value or "")
    if doubt is None:
        same_slot = (proposal.predicate or "").partition(":")[0] == (fact.predicate or "").partition(":")[0]
        same_topic = not set(fact.topics).isdisjoint(proposal.topics or ())
        return same_slot or same_topic or bool(old & (quoted | content_words(proposal.text)))
    denies_it = bool(proposal.negated and value & old)
    if doubt == "overlap":
        # "Had a steak" shares no word with "Is vegetarian". Only the model's "No longer vegetarian" joins the two.
        return denies_it or bool(old & quoted)
    return denies_it and bool(value & old & quoted)


def _words(text: str) -> set[str]:
    """With the small words, since "no longer" is all that tells a denial from a copy."""
    return set(normalised(text).split()) - {"the", "user"}
