"""Which route a search takes."""

from stillroom.recall.ranking import Ranking

_ENOUGH = 1.6
"""Of at most 2. A strong match alone is not enough: with common words, a stronger one is likely to lie outside."""
_STRONG = 0.8


def warm_is_enough(ranking: Ranking) -> tuple[bool, str]:
    """Whether a warm set that holds only some of a user's memories can answer alone, and why."""
    if not ranking.hits:
        return False, "the warm set is partial and holds no match"
    best, seen = ranking.best_match, ranking.seen
    share = f"{seen:.0%} of the memories with the query's words"
    if best + seen >= _ENOUGH:
        return True, f"the warm set is partial, but its best match is strong ({best:.2f}) and it holds {share}"
    if best >= _STRONG:
        return False, f"the warm set is partial and holds only {share}"
    return False, f"the warm set is partial and its best match is weak ({best:.2f})"
