"""What the tests of calls share. Their stand-ins answer through respx, so that they can run in virtual time."""

import asyncio
import itertools
import os
from contextlib import closing
from pathlib import Path

from searchweave.store.sqlite import Sqlite
from standins import Reply
from standins.exa import error

HANG = Reply(delay=3600)
URL = "https://a.test/page"
QUERIES = (f"query {number}" for number in itertools.count())


def now():
    return asyncio.get_running_loop().time()


async def timed(call):
    started = now()
    return (await call).data, round(now() - started, 3)


async def state_of_exa(tools):
    return (await tools.status()).data["providers"][0]


def retry_after(seconds):
    return error(429, "RATE_LIMIT_EXCEEDED", "Slow down.", **{"Retry-After": str(seconds)})


async def searches(tools, number, **arguments):
    """That many different searches at once, as data."""
    replies = await asyncio.gather(*(tools.search(next(QUERIES), **arguments) for _ in range(number)))
    return [reply.data for reply in replies]


def most_in_a_second(times):
    return max(sum(start <= time < start + 1 for time in times) for start in times)


def recorded_usd():
    with closing(Sqlite(Path(os.environ["SEARCHWEAVE_STORE"]))) as store:
        return sum(tally.spend for tally in store.usage()) / 10**6
