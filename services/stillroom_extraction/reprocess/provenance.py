"""Whether an LLM made a claim. Format 1 did not note that, so it is judged from what only one extractor wrote."""

from collections.abc import Iterable

from stillroom.model.claims import Assertion, Claim
from stillroom.remember.withholding.clauses import key_words, keys_of

_IMPORTANCES_OF_RULES = (0.3, 0.4, 0.5, 0.6, 0.65, 0.7, 0.8, 0.9)


def _surely_by_rules(claim: Claim) -> bool:
    fields = claim.detail or claim.facet or claim.qualifier or claim.refers_back or claim.exclusive != claim.changed
    return bool(fields) or (
        claim.predicate.startswith("instruction:") and claim.text.startswith("Standing instruction")
    )


def _surely_by_llm(claim: Claim) -> bool:
    fields = claim.context or claim.reaction or any(entity.kind != "person" for entity in claim.entities)
    return bool(fields) or claim.importance not in _IMPORTANCES_OF_RULES or claim.predicate.startswith("said:")


def only_rules(assertions: Iterable[Assertion]) -> bool:
    """Whether an owner's claims of format 1 show signs of the rules, and none of an LLM."""
    claims = [assertion.claim for assertion in assertions if assertion.claim.by_llm is None]
    by_llm = any(_surely_by_llm(claim) and not _surely_by_rules(claim) for claim in claims)
    return not by_llm and any(map(_surely_by_rules, claims))


def by_llm(claim: Claim, *, owner_has_only_rules: bool) -> bool:
    """In doubt it is taken for an LLM's, since that keeps it."""
    if claim.by_llm is not None:
        return claim.by_llm
    if _surely_by_rules(claim):
        return False
    # The rules added no words of their own, but for a date.
    own = [word for word in key_words(claim.text) if word.key not in keys_of(claim.quote)]
    reworded = any(not (claim.event_date and (word.text.istitle() or word.text.isdigit())) for word in own)
    return reworded or not owner_has_only_rules
