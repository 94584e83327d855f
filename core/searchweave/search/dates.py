"""Dates as people type them."""

import calendar
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, timedelta

from searchweave.contract.text import one_line

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年](\d\d?)(?:[-/.月](\d\d?)日?|月)?|年)?", re.ASCII)
_AGO = re.compile(
    r"(?:(?:PAST|LAST)[ _-])?(\d{1,5})? ?(H|D|W|M|Y|HOURS?|DAYS?|WEEKS?|MONTHS?|YEARS?)(?: AGO)?", re.ASCII
)
FORMS = "use 2026-03-05, 2026-03, 2026, an ISO 8601 timestamp, or a time ago such as 24h, 7d, 2w, 3m or 1y"


def parse_period(text: str, now: datetime) -> tuple[date, date]:
    """The first and last day of a day, month or year. A timestamp is the day that it names, in its own zone.

    A time ago is the one day on which it falls.
    """
    typed = unicodedata.normalize("NFKC", text.strip()[:64]).upper()
    with suppress(ValueError, OverflowError):
        if ago := _AGO.fullmatch({"TODAY": "0D", "YESTERDAY": "1D"}.get(typed, typed)):
            day = _ago(now, int(ago[1] or 1), ago[2][0])
            return day, day
        found = _YEAR_FIRST.fullmatch(typed)
        if not found:
            day = datetime.fromisoformat(typed.replace("/", "-").replace(" UTC", "Z")).date()
            return day, day
        year, month, number = (int(part) if part else None for part in found.groups())
        assert year is not None
        if month is None:
            return date(year, 1, 1), date(year, 12, 31)
        if number is None:
            return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])
        return date(year, month, number), date(year, month, number)
    problem = "is ambiguous" if re.fullmatch(r"\d\d?[-/.]\d\d?[-/.]\d+", typed) else "is not a date"
    raise ValueError(f"'{one_line(text, 40)}' {problem}; {FORMS}")


def _ago(now: datetime, number: int, unit: str) -> date:
    if hours := {"H": 1, "D": 24, "W": 168}.get(unit):
        return (now - timedelta(hours=number * hours)).date()
    from dateutil.relativedelta import relativedelta

    return now.date() - relativedelta(months=number * (12 if unit == "Y" else 1))
