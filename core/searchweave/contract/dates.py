"""Publication dates as providers write them."""

import re
from contextlib import suppress
from datetime import date, datetime

MAX_DATE_CHARS = 60
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")


def read_date(value: object) -> date | None:
    """The day that a value names, or None if it names no day or could name several."""
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    if not isinstance(value, str):
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(value).date()
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(value).date()
    return _unambiguous_day(value.strip())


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
