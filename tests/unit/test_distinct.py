import numpy as np

from stillroom.recall.distinct import distinct
from tests.support.ranking import chat, items_of
from tests.support.vectors import START


def test_an_outdated_episode_does_not_hide_the_same_words_said_again():
    first, again, once_more = chat(*["I live in Leeds."] * 3)
    items = items_of([first.model_copy(update={"outdated_at": START}), again, once_more])
    assert distinct(items, np.stack([item.vector for item in items]), 10) == [0, 1]
