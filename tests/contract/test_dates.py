"""A hit keeps a date that names one day, and never gets a guessed one."""

from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchweave import Hit


def published(text):
    return Hit(url="https://example.org/", published=text).published


@pytest.mark.parametrize(
    "text",
    [
        "2004-03-05T23:00:00-08:00", "Fri, 05 Mar 2004 08:15:00 GMT", "2004 Mar 5", "2004/03/05 00:00", "2004.3.5",
        "Mar 5, 2004", "5 March 2004", "Friday, March 5th 2004, 10:00 EST", "05-MAR-2004", " 2004-03-05\n",
    ],
)  # fmt: skip
def test_a_day_is_read_however_it_is_written(text):
    assert published(text) == date(2004, 3, 5)


@pytest.mark.parametrize(
    "text",
    [
        "03/05/2004", "5.3.2004", "04/03/05", "04 Mar 5", "2004", "2004 Mar", "Tue Mar 2004", "Mar 5", "2004 Mar-Apr",
        "2004 Spring", "2004/13/05", "2004 Feb 30", "some days ago", "10:00", "13/05/04 1030", "1700000000", "",
        "9999 years ago", "vor 3 Tagen",
    ],
)  # fmt: skip
def test_nothing_is_guessed_or_filled_in(text):
    assert published(text) is None


@pytest.mark.parametrize(
    ("text", "least_hours", "most_hours"),
    [
        ("5 mins ago", 0, 0.1), ("an hour ago", 1, 1), ("30 Hours\xa0ago", 30, 30), ("1 day ago", 24, 24),
        ("Yesterday", 24, 24), ("2 weeks ago", 336, 336), ("3 months ago", 89 * 24, 92 * 24),
        ("1 year ago", 365 * 24, 366 * 24),
    ],
)  # fmt: skip
def test_an_english_age_counts_back_from_now(text, least_hours, most_hours):
    earliest = datetime.now(UTC) - timedelta(hours=most_hours)
    assert earliest.date() <= published(text) <= (datetime.now(UTC) - timedelta(hours=least_hours)).date()


@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"]))
def test_a_date_in_figures_is_read_only_when_the_order_cannot_matter(day, form):
    assert published(day.strftime(form)) == (day if day.day > 12 or day.day == day.month else None)


@given(st.lists(st.sampled_from(["2004", "0000", "Mar", "5", "99", "1e9", "inf", "²", "h", "pm", *"-+/:.,T ("])))
def test_no_text_costs_the_hit(parts):
    assert isinstance(published("".join(parts)), date | None)
