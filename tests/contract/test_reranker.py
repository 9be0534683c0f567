import asyncio

import pytest

from stillroom.errors import SetupError
from stillroom.providers.reranker import Reranker
from stillroom.recall.settings import RankingSettings
from tests.support.ranking import ranked, written


@pytest.fixture(scope="module")
def reranker():
    return Reranker(RankingSettings(rerank_depth=2))


def test_the_logits_are_those_on_the_models_card(reranker):
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    logits = reranker.logits("How many people live in Berlin?", passages * 3)
    assert logits == pytest.approx([8.607, -4.320] * 3, abs=0.01)


def test_only_the_first_hits_are_reordered_and_scores_still_fall(reranker):
    texts = ["The kiln reaches 1,200 degrees.", "The canoe is green.", "The oboe needs a reed."]
    kiln, canoe, oboe = sorted(
        ranked(map(written, texts), "things").hits, key=lambda h: texts.index(h.item.record.text)
    )
    hits = [canoe._replace(score=0.5), kiln._replace(score=0.45), oboe._replace(score=0.4)]
    reordered = asyncio.run(reranker.rerank("How hot does the kiln get?", hits))
    assert [(hit.item.record.text, hit.score) for hit in reordered] == list(zip(texts, [0.5, 0.45, 0.4], strict=True))


def test_a_folder_that_holds_no_model_is_refused(tmp_path):
    with pytest.raises(SetupError, match="STILLROOM_RERANK_MODEL"):
        Reranker(RankingSettings(rerank_model=str(tmp_path))).logits("a", ["b"])
