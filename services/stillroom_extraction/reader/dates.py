"""Dates in a statement, resolved against the day on which it was said, in the sender's own zone."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from stillroom_extraction.reader.lexicon import MONTHS, NUMBERS, WEEKDAYS

_MONTH = "(?P<month>" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + r"|sept)\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? (?P<year>(?:19|20)\d\d)\b)?"
_COUNT = r"(?P<count>\d{1,3}|an?|(?:a )?(?:couple(?: of)?|few)|several|" + "|".join(NUMBERS) + ")"
_UNIT = "(?P<unit>day|week|fortnight|month|year)s?"
_PART = "(?:morning|afternoon|evening|night)"
_NEAR_DAYS = {"day before yesterday": -2, "day after tomorrow": 2, "yesterday": -1, "last night": -1, "tomorrow": 1}
_UNCLEAR_DAYS = 90
"""A day this soon to come, told in the past tense, is as likely a slip or a booking as most of a year ago."""
_STEPS = {"last": -1, "this past": -1, "next": 1, "this coming": 1}
_GOVERNED = re.compile(r"\b(?:by|until|till?|since|from|for|before|after|of|to|on|in|during|over|through) $", re.I)
_A_SPAN = re.compile(r"\b(?:the|every|each|my|our) $", re.IGNORECASE)
_LOOKS_BACK = re.compile(r"\b(?:ha(?:s|ve|d)(?:n'?t| not)|ve not|never|first time|best|worst|most|longest)\b", re.I)
"""After these, "in two years" is the time that has passed."""


@dataclass(frozen=True)
class When:
    start: int
    end: int
    day: date | None
    """For a week, a month or a year, a day in it. None if it cannot be known."""
    wording: str | None = None
    """What stands for the phrase in a fact, if the phrase is only true on the day that it was said."""


_Resolved = tuple[date | None, str | None]


def find_date(text: str, today: date | None, past: bool) -> When | None:
    """The first date in the text. `past` settles which "Friday" or "3 May" is meant."""
    if not _CUE.search(text):
        return None
    for pattern, resolve in _FORMS:
        for match in pattern.finditer(text):
            before = text[: match.start()]
            if resolve in (_period, _weekday) and _A_SPAN.search(before):
                continue
            if resolve is _weekday and text.startswith((" of each", " of every", " of the"), match.end()):
                continue
            if match[0].lower().startswith("in ") and _LOOKS_BACK.search(before):
                continue
            if today is None and not match.groupdict().get("year"):
                return When(*match.span(), None)
            try:
                day, wording = resolve(match, today or date.min, past)
            except (ValueError, OverflowError):
                continue
            # In "I got a run in today" the word before the date does not govern it.
            if wording and _GOVERNED.search(before) and not (before.endswith(" in ") and wording.startswith("on ")):
                wording = re.sub("^(?:on|in) ", "", wording)
            return When(*match.span(), day, wording)
    return None


def _named(day: date) -> str:
    return f"{day.day} {_month_of(day)}"


def _month_of(day: date) -> str:
    return f"{MONTHS[day.month - 1].capitalize()} {day.year}"


def _month_number(name: str) -> int:
    return next(number for number, month in enumerate(MONTHS, 1) if month.startswith(name.lower()[:3]))


def _months_on(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


def _iso(match: re.Match[str], today: date, past: bool) -> _Resolved:
    return date.fromisoformat(match[0]), None


def _calendar(match: re.Match[str], today: date, past: bool) -> _Resolved:
    month, day = _month_number(match["month"]), int(match.groupdict().get("day") or 0)
    if match["year"]:
        return date(int(match["year"]), month, day or 1), None
    found = date(today.year, month, day or 1)
    ahead = (found - (today if day else today.replace(day=1))).days
    step = _STEPS.get((match.groupdict().get("which") or "").lower(), 0)
    if day and past and 0 < ahead <= _UNCLEAR_DAYS:
        return None, None
    if (step < 0 and ahead >= 0) or (not step and past and ahead > 0):
        found = found.replace(year=today.year - 1)
    elif (step > 0 and ahead <= 0) or (not step and not past and ahead < -60):
        found = found.replace(year=today.year + 1)
    return found, f"in {_month_of(found)}" if step else None


def _near(match: re.Match[str], today: date, past: bool) -> _Resolved:
    day = today + timedelta(_NEAR_DAYS.get(match["name"].lower(), 0))
    return day, f"on {_named(day)}"


def _counted(match: re.Match[str], today: date, past: bool) -> _Resolved:
    said, unit = match["count"].lower(), match["unit"].lower()
    rough = 2 if "couple" in said else 3 if said.endswith(("few", "several")) else 0
    count = rough or (int(said) if said.isdigit() else NUMBERS.get(said, 1))
    if match[0].lower().endswith(("ago", "back")):
        count = -count
    elif past:
        raise ValueError("a duration")
    if unit == "year":
        return date(today.year + count, 1, 1), f"{'around' if rough else 'in'} {today.year + count}"
    if unit == "month":
        day = _months_on(today, count)
        return day, f"{'around' if rough else 'in'} {_month_of(day)}"
    day = today + timedelta(count * {"day": 1, "week": 7, "fortnight": 14}[unit])
    return day, f"{'on' if unit == 'day' and not rough else 'around'} {_named(day)}"


def _weekday(match: re.Match[str], today: date, past: bool) -> _Resolved:
    wanted = next(number for number, name in enumerate(WEEKDAYS) if name.startswith(match["name"].lower()[:3]))
    step = _STEPS.get((match["which"] or "").lower(), -1 if past else 1)
    days = (step * (wanted - today.weekday())) % 7
    day = today + timedelta(step * (days or (0 if past and not match["which"] else 7)))
    return day, f"on {WEEKDAYS[wanted].capitalize()} {_named(day)}"


def _period(match: re.Match[str], today: date, past: bool) -> _Resolved:
    step, unit = _STEPS.get(match["which"].lower(), 0), match["unit"].lower()
    if unit == "year":
        return date(today.year + step, 1, 1), f"in {today.year + step}"
    if unit == "month":
        return _months_on(today, step), f"in {_month_of(_months_on(today, step))}"
    if unit == "week":
        day = today + timedelta(7 * step)
        return day, f"in the week of {_named(day - timedelta(day.weekday()))}"
    step = step or (-1 if past and today.weekday() < 5 else 0)
    saturday = today + timedelta(5 - today.weekday() + 7 * step)
    return saturday, f"on the weekend of {_named(saturday)}"


def _season(match: re.Match[str], today: date, past: bool) -> _Resolved:
    """When a season falls depends on the hemisphere, which a message does not tell."""
    return None, f"{match[0]} (as of {_month_of(today)})"


def _year(match: re.Match[str], today: date, past: bool) -> _Resolved:
    return date(int(match["year"]), 1, 1), None


_WHICH = "(?P<which>last|next|this past|this coming|this)"
_BEFORE_A_MONTH = "|".join(
    f"(?<={word} )" for word in ("in", "by", "fore", "since", "until", "to", "for", "from", "starting", "as of", "come")
)
_FORMS: list[tuple[re.Pattern[str], Callable[[re.Match[str], date, bool], _Resolved]]] = [
    (re.compile(rf"\b{pattern}(?![\w'-])", re.IGNORECASE), resolve)
    for pattern, resolve in (
        (r"(?P<year>\d{4})-\d\d-\d\d", _iso),
        (rf"{_MONTH} (?:the )?{_DAY}{_YEAR}", _calendar),
        (rf"{_DAY} (?:of )?{_MONTH}{_YEAR}", _calendar),
        (rf"(?:the |earlier )?(?P<name>{'|'.join(_NEAR_DAYS)}|today|tonight|this {_PART})(?: {_PART})?", _near),
        (rf"(?:about |around )?{_COUNT} {_UNIT} (?:ago|back|from now)", _counted),
        (rf"in {_COUNT} {_UNIT}(?:'? time)?", _counted),
        (rf"(?:{_WHICH} )?(?P<name>{'|'.join(WEEKDAYS)}|(?<=t )(?:mon|tues?|wed|thurs?|fri))(?: {_PART})?", _weekday),
        (rf"(?:earlier |later )?{_WHICH} (?P<unit>weekend|week|month|year)", _period),
        (rf"(?:{_WHICH} |{_BEFORE_A_MONTH}){_MONTH}{_YEAR}", _calendar),
        (r"(?:(?<=in )|(?<=since )|(?<=by ))(?P<year>(?:19|20)\d\d)", _year),
        (rf"{_WHICH} (?:spring|summer|autumn|fall|winter|season|semester|term|quarter)", _season),
    )
]
_CUE = re.compile(
    r"\d|day|night|morrow|week|month|year|\b(?:this|last|next|" + "|".join(name[:3] for name in MONTHS) + ")", re.I
)
