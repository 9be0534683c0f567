from math import inf

import pytest

from stillroom.metrics import SECONDS
from stillroom_gateway.dashboard.activity import percentile


def buckets(*seconds):
    return {f"within:{float(high)}": sum(each <= high for each in seconds) for high in (*SECONDS, inf)}


def test_a_percentile_falls_in_the_bucket_that_holds_it():
    counts = buckets(*[0.004] * 90, *[0.2] * 10)
    assert 2.5 < percentile(counts, 0.5) < 5
    assert percentile(counts, 0.95) == pytest.approx(175)


def test_no_reads_have_no_percentile_and_very_slow_ones_show_as_the_last_bound():
    assert percentile({}, 0.5) is None
    assert percentile(buckets(500), 0.5) == 1000 * SECONDS[-1]
