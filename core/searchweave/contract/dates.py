"""Publication dates as providers write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

MAX_DATE_CHARS = 60
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_AGE = re.compile(r"(?:about )?(\d{1,5}|an?|one) ?(sec(?:ond)?|min(?:ute)?|hour|hr|day|week|month|year|yr)s? ago")
_UNITS = {"sec": "second", "min": "minute", "hr": "hour", "yr": "year"}


def read_date(value: object) -> date | None:
    """The day that a value names, or None if it names no day or could name several. An English age counts from now."""
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    if not isinstance(value, str):
        return None
    if age := _AGE.fullmatch(" ".join(value[:MAX_DATE_CHARS].lower().replace("yesterday", "1 day ago").split())):
        return _day_ago(int(age[1]) if age[1].isdigit() else 1, _UNITS.get(age[2], age[2]))
    with suppress(ValueError):
        return datetime.fromisoformat(value).date()
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(value).date()
    return _unambiguous_day(value.strip())


def _day_ago(number: int, unit: str) -> date | None:
    from dateutil.relativedelta import relativedelta

    age: dict[str, Any] = {f"{unit}s": number}
    with suppress(ValueError, OverflowError):
        return (datetime.now(UTC) - relativedelta(**age)).date()
    return None


def _unambiguous_day(text: str) -> date | None:
    """dateutil guesses whatever is unclear, so the text is read twice with opposite guesses, which must agree."""
    years = _YEAR.findall(text) if len(text) <= MAX_DATE_CHARS else []
    if not years:
        return None
    from dateutil.parser import parse

    # After a leading year, the month always comes before the day.
    day_may_lead = not text.startswith(years[0])
    with suppress(ValueError, ArithmeticError):
        day = parse(text, default=datetime(2000, 1, 1), ignoretz=True).date()
        other = parse(text, default=datetime(2004, 3, 15), ignoretz=True, dayfirst=day_may_lead).date()
        if day == other and str(day.year) in years:
            return day
    return None
