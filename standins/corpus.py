"""Invented pages about tides, which the stand-ins return whatever is asked."""

from datetime import date, timedelta
from typing import NamedTuple

SITES = [("example.org", "Example Harbour"), ("docs.example.net", "Example Pilot"), ("example.com", "Example Almanac")]
SUBJECTS = [
    ("Reading tide tables", "Heights are given above chart datum.", "Times are local, so check for summer time."),
    ("How tides are predicted", "Each harbour has its own constants.", "A year of readings fixes the main ones."),
    ("Springs and neaps", "The range is greatest just after a new or full moon.", "Neaps follow the quarter moons."),
    ("The rule of twelfths", "Half of the range flows in the middle two hours.", "It fails where tides are irregular."),
    ("Weather and sea level", "Low pressure raises the sea.", "An onshore gale can add a metre."),
]


class Page(NamedTuple):
    url: str
    title: str
    site: str
    day: date
    sentences: list


def pages_about(numbers):
    for number in numbers:
        host, site = SITES[number % len(SITES)]
        title, *sentences = SUBJECTS[number % len(SUBJECTS)]
        part = number // len(SUBJECTS)
        title += f", part {part + 1}" if part else ""
        slug = title.lower().replace(",", "").replace(" ", "-")
        yield Page(f"https://{host}/{slug}", title, site, date(2026, 3, 5) - timedelta(days=9 * number), sentences)


def page_text(url):
    sections = (f"## {title}\n\n{' '.join(sentences)}" for title, *sentences in SUBJECTS * 20)
    return "\n\n".join([f"# Tide notes from {url}", *sections])
