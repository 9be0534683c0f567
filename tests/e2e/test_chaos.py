import pytest

from tests.chaos.run import PARTS, run
from tests.support.stack import start_stack


@pytest.mark.long
def test_killing_every_part_under_load_loses_and_doubles_nothing():
    with start_stack({"STILLROOM_RECLAIM_SECONDS": "3"}) as stack:
        report = run(stack, messages=600, kills=len(PARTS), seed=7)
    assert report.faults == []
    assert set(report.kills) == set(PARTS) and report.memories > report.messages
