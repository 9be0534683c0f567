"""The days that a query names. Plain patterns, since a general date parser takes longer than all of ranking."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"""\b(?:
        (?P<iso>{_YEAR}[-/]\d\d?[-/]\d\d?)
      | (?P<numeric>\d\d?[./-]\d\d?[./-]{_YEAR})
      | (?:(?P<lead>in|of|during|since|last|this|early|late|mid)[ -])?
        (?:(?P<day_before>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?)?
        (?P<month>{_MONTH})\b\.?
        (?:\ (?:the\ )?(?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?
        (?:(?:,\ ?|\ of\ |\ )(?P<year>{_YEAR}))?
      | (?P<season>{"|".join(_SEASONS)})\ (?:of\ )?(?P<season_year>{_YEAR})
      | (?:in|during|of)\ (?P<whole_year>{_YEAR})
      | (?P<near>yesterday|today|last\ night|this\ morning)
      | (?P<count>\d{{1,3}}|{"|".join(_COUNTS)})\ (?P<units>day|week|month|year)s?\ ago
      | (?:last|past)\ (?P<last>weekend|week|month|year|{"|".join(_WEEKDAYS)})
    )(?!\w)""",
    re.VERBOSE,
)
_CUE = re.compile(rf"\d|{'|'.join(_MONTHS)}|day|last|past|ago|morning")
_MOST_PERIODS = 4


class Period(NamedTuple):
    first: date
    last: date


def periods_in(text: str, today: date, known: Callable[[date], bool]) -> list[Period]:
    """`known` says whether there are memories from a date's month. It settles a year that was left out."""
    text = text.lower()
    periods: list[Period] = []
    for match in _DATE.finditer(text) if _CUE.search(text) else ():
        try:
            periods += _absolute(match, today, known) or _relative(match, today, bool(periods))
        except (ValueError, OverflowError):
            continue  # looks like a date, but no calendar has it
    return periods[:_MOST_PERIODS]


def _absolute(match: re.Match[str], today: date, known: Callable[[date], bool]) -> list[Period]:
    if match["iso"]:
        day = date(*map(int, re.split("[-/]", match["iso"])))
        return [Period(day, day)]
    if match["numeric"]:
        one, other, year = map(int, re.split("[./-]", match["numeric"]))
        # Day first or month first: keep each reading that is possible, or better, that has memories.
        days = sorted({date(year, month, day) for month, day in ((one, other), (other, one)) if month <= 12})
        return [Period(day, day) for day in list(filter(known, days)) or days]
    if match["month"]:
        month, number = _MONTHS.index(match["month"][:3]) + 1, match["day_before"] or match["day_after"]
        if not (number or match["year"] or match["lead"]):
            return []  # "may" and "march" are also verbs, and "June" a name
        years = [today.year - back for back in range(month > today.month, 12)]
        year = int(match["year"] or next((year for year in years if known(date(year, month, 1))), years[0]))
        if number:
            return [Period(date(year, month, int(number)), date(year, month, int(number)))]
        return [Period(date(year, month, 1), date(year, month, monthrange(year, month)[1]))]
    if match["season"]:
        first = date(int(match["season_year"]), _SEASONS[match["season"]], 1)
        return [Period(first, first + timedelta(91))]
    if match["whole_year"]:
        return [Period(date(int(match["whole_year"]), 1, 1), date(int(match["whole_year"]), 12, 31))]
    return []


def _relative(match: re.Match[str], today: date, dated: bool) -> list[Period]:
    if dated:
        return []
    if match["near"]:
        nearest = farthest = int(match["near"] in ("yesterday", "last night"))
    elif match["units"]:
        unit = _UNIT_DAYS[match["units"]]
        back = unit * (_COUNTS.get(match["count"]) or int(match["count"]))
        nearest, farthest = back - unit // 2, back + unit // 2
    elif match["last"] in _WEEKDAYS:
        nearest = farthest = (today.weekday() - _WEEKDAYS.index(match["last"]) - 1) % 7 + 1
    elif match["last"] == "weekend":
        nearest, farthest = today.weekday() + 1, today.weekday() + 2
    elif match["last"]:
        into = {"week": today.weekday() + 1, "month": today.day, "year": today.timetuple().tm_yday}[match["last"]]
        nearest, farthest = 1, into + _UNIT_DAYS[match["last"]]
    else:
        return []
    return [Period(today - timedelta(farthest), today - timedelta(nearest))]
