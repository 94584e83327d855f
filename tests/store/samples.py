"""Short ways to fill a store and to see what it holds."""

from searchweave.store.backend import Charge, Limits, Text
from tests.harness import NOON

URL = "https://example.org/tides"
DAY, HOUR = "2026-12-25", 3600
ROOMY = Limits(10_000, 2**30)


def text(name, body="tides", expires_at=NOON + HOUR, leftover=False):
    return Text(name.encode(), "", "", "exa", body, len(body), expires_at, leftover)


def held(store, names, now=NOON):
    return "".join(name for name in names if store.read(name.encode(), 0, 1, now))


def charge(store, amount, day=DAY, provider="exa", daily=100, monthly=None):
    """Whether it was accepted."""
    return store.charge(Charge(day, provider, amount, daily, monthly)) is None
