"""Named tokens, of which the store holds only a digest."""

import json
import secrets
from hashlib import sha256
from typing import NamedTuple

# It lets a token be recognised, and withheld, wherever it is pasted.
TOKEN_PREFIX = "swv_"


class Token(NamedTuple):
    """One caller's name and rights. It is stored as JSON, so a field keeps its name and meaning for good."""

    name: str
    digest: str
    daily_budget_usd: float | None = None
    private_hosts: bool = False

    @classmethod
    def load(cls, record: str) -> "Token":
        return cls(**{name: value for name, value in json.loads(record).items() if name in cls._fields})

    def dump(self) -> str:
        return json.dumps(self._asdict())


def new_secret() -> str:
    return TOKEN_PREFIX + secrets.token_hex(24)


def digest_of(secret: str) -> str:
    """A made token is random and long, so a quick hash is enough."""
    return sha256(secret.strip().encode()).hexdigest()
