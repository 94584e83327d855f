import os
from pathlib import Path

import pytest
import redis

from standins.processes import RedisServer


@pytest.fixture(scope="module")
def redis_server():
    with RedisServer() as server:
        yield server


@pytest.fixture
def database(redis_server):
    """A plain client of an empty Redis."""
    with redis.Redis.from_url(redis_server.url) as client:
        client.flushall()
        client.url = redis_server.url
        yield client


@pytest.fixture
def path():
    return Path(os.environ["SEARCHWEAVE_STORE"])
