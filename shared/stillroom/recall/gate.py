"""Which route a read takes."""

from stillroom.recall.ranking import Ranking
from stillroom.recall.words import is_small_talk

STRONG_MATCH = 0.8


def needs_memory(query_text: str) -> bool:
    """False for empty input, greetings, thanks and the like."""
    return not is_small_talk(query_text)


def warm_is_enough(ranking: Ranking) -> tuple[bool, str]:
    """Whether a warm set that holds only some of a user's memories can answer alone, and why."""
    if not ranking.hits:
        return False, "the warm set is partial and holds no match"
    enough = ranking.best_match >= STRONG_MATCH
    strength = "strong" if enough else "weak"
    return enough, f"the warm set is partial and its best match is {strength} ({ranking.best_match:.2f})"
