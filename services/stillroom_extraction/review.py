"""Which new facts must wait for review."""

from stillroom.model.claims import Claim, Verdict
from stillroom.settings import Settings


def verdict_on(claim: Claim, settings: Settings) -> Verdict:
    bar = settings.review_pass_importance
    return "staged" if settings.review and (bar is None or claim.importance < bar) else "accepted"
