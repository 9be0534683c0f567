from datetime import date

import pytest

from stillroom.recall.periods import periods_in

WEDNESDAY = date(2026, 7, 15)


def spans(text, known=lambda day: True):
    return [f"{first} {last}" for first, last in periods_in(text, WEDNESDAY, known)]


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("on 3rd of May, 2023", "2023-05-03 2023-05-03"),
        ("on Oct. 13, 2023", "2023-10-13 2023-10-13"),
        ("on 2024-02-29", "2024-02-29 2024-02-29"),
        ("on 29.12.2023", "2023-12-29 2023-12-29"),
        ("in February 2024", "2024-02-01 2024-02-29"),
        ("in November", "2025-11-01 2025-11-30"),
        ("during 2022", "2022-01-01 2022-12-31"),
        ("yesterday", "2026-07-14 2026-07-14"),
        ("last Friday", "2026-07-10 2026-07-10"),
        ("last weekend", "2026-07-11 2026-07-12"),
    ],
)
def test_a_named_period_is_read(text, span):
    assert spans(f"What happened {text}?") == [span]


@pytest.mark.parametrize("text", ["May I march on?", "Ask June", "on 31 February 2023", "99.99.2020", "port 2023"])
def test_what_only_looks_like_a_date_is_none(text):
    assert spans(text) == []


def test_the_memories_settle_a_missing_year_and_the_order_of_day_and_month():
    assert spans("in March", lambda day: day.year == 2023) == ["2023-03-01 2023-03-31"]
    assert spans("on 03/01/2024", lambda day: day.month == 1) == ["2024-01-03 2024-01-03"]
