"""Publication dates as providers write them."""

from contextlib import suppress
from datetime import date, datetime


def read_date(value: object) -> date | None:
    """The day that a value names, or None."""
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    if not isinstance(value, str):
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(value).date()
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(value).date()
    return None
