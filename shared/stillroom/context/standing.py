"""The standing section: a short, current profile that is in every context, whatever is asked."""

import numpy as np

from stillroom.heads.labels import PLACE, TOPIC_PLACES, Needs
from stillroom.recall.corpus import Corpus, Link, Mask, Trait
from stillroom.recall.standing import GROUPS

_MOST = {"vital": 12, "written": 12, "instruction": 6, "basic": 4, "constraint": 3}
"""Each group has places of its own, so that many small constraints cannot push out an allergy."""
_ALWAYS_NEEDED = [PLACE[topic] for topic in ("diet", "health", "mobility", "style")]
_LEAST_NEED, _A_TASTE = 0.2, 0.3


def standing_rows(corpus: Corpus, visible: Mask, needs: Needs) -> list[tuple[int, str]]:
    """Each with its group, in the order of the groups. In a group, what the request needs comes first."""
    if corpus.stats.peers >= 0.5:  # between named people, nobody is "the user", but a danger is one to whoever has it
        vital = corpus.links[Link.STANDING] == GROUPS.index("vital")
        visible = visible & (vital | (corpus.traits[Trait.EXPLICIT] > 0))
    rows = (visible & (corpus.links[Link.STANDING] >= 0)).nonzero()[0]
    labels, traits, links = corpus.labels[rows], corpus.traits.take(rows, axis=1), corpus.links.take(rows, axis=1)
    weight = labels[:, PLACE["vital"]] + 0.5 * labels[:, PLACE["constraint"]] + labels[:, TOPIC_PLACES] @ needs.topics
    weight = np.where(traits[Trait.EXPLICIT] > 0, traits[Trait.IMPORTANCE], weight.round(2))
    # A firm taste in films or toys matters only to a request on its topic.
    bears = (labels[:, TOPIC_PLACES] @ needs.topics >= _LEAST_NEED) | (labels[:, _ALWAYS_NEEDED] >= 0.5).any(axis=1)
    idle = (links[Link.STANDING] == GROUPS.index("constraint")) & (labels[:, PLACE["preference"]] >= _A_TASTE) & ~bears
    order = np.lexsort((links[Link.TIE], -traits[Trait.TIME], -weight))
    rows, groups = rows[order], np.where(idle, -1, links[Link.STANDING])[order]
    return [(row, name) for at, name in enumerate(GROUPS) for row in rows[groups == at][: _MOST[name]].tolist()]
