"""The store in Redis or Valkey, which replicas share. Each operation is one round trip; redis.lua has the keys."""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, Literal

import redis
from redis.backoff import NoBackoff
from redis.client import Pipeline
from redis.retry import Retry

from searchweave.config.redaction import MASK
from searchweave.store.backend import (
    FIGURES,
    MAX_ANSWER_BYTES,
    STORE_TIMEOUT_S,
    Answer,
    Batch,
    Charge,
    Limits,
    Scope,
    StoredToken,
    StoreError,
    Tally,
    Text,
    chunk_range,
    joined,
)

PREFIX = "searchweave:1:"
SCRIPT = Path(__file__).with_suffix(".lua").read_text("utf-8")

Argument = bytes | str | float
Fields = dict[Any, Argument]


class Redis:
    """Safe to call from several threads."""

    def __init__(self, url: str) -> None:
        """Does not connect. A `ValueError` says what is wrong with the URL, and quotes none of it."""
        _check_address(url)
        try:
            self._pool = redis.ConnectionPool.from_url(
                url,
                protocol=2,
                socket_timeout=STORE_TIMEOUT_S,
                socket_connect_timeout=STORE_TIMEOUT_S,
                socket_keepalive=True,
                retry=Retry(NoBackoff(), 0),
            )
            self._pool.connection_kwargs["decode_responses"] = False
            self._pool.connection_class(**self._pool.connection_kwargs)  # Fails on an unknown option.
        except (redis.RedisError, TypeError, ValueError):
            raise ValueError("an option after the ? is unknown or has a wrong value") from None
        self._client = redis.Redis(connection_pool=self._pool)
        self._script = self._client.register_script(SCRIPT)

    def save(self, texts: Sequence[Text], limits: Limits, now: float) -> None:
        sizes = [text.size for text in texts]
        arguments: list[Argument] = ["save", now, limits.max_entries - len(texts), limits.max_bytes - sum(sizes)]
        entries: dict[str, Fields] = {}
        for text, size in zip(texts, sizes, strict=True):
            arguments += [text.id.hex(), size, text.expires_at, int(text.leftover)]
            entries[f"text:{text.id.hex()}"] = {
                "url": text.url,
                "title": text.title,
                "provider": text.provider,
                "total_length": text.total_length,
                "expires_at": text.expires_at,
                "leftover": int(text.leftover),
                "details": text.details,
                "structure": text.structure,
                **{str(number): chunk for number, chunk in enumerate(text.chunks())},
            }
        with self._transaction() as transaction:
            _admit(transaction, arguments, entries, now)

    def read(self, text_id: bytes, offset: int, length: int, now: float, with_structure: bool = False) -> Text | None:
        wanted = chunk_range(offset, length, sys.maxsize)
        if not (reply := self._run("read", text_id.hex(), now, wanted.start, wanted.stop, int(with_structure))):
            return None
        url, title, provider, total_length, expires_at, leftover = (field.decode() for field in reply[:6])
        body = joined(reply[8:], offset, length)
        return Text(
            text_id,
            url,
            title,
            provider,
            body,
            int(total_length),
            float(expires_at),
            leftover == "1",
            offset,
            *reply[6:8],
        )

    def remember(self, answers: Mapping[str, Answer], lifetime_s: float) -> None:
        with self._transaction() as transaction:
            for key, (body, stored_at) in answers.items():
                expires_at = stored_at + lifetime_s
                fields: Fields = {"body": body, "stored_at": stored_at, "expires_at": expires_at}
                arguments: list[Argument] = ["remember", stored_at, MAX_ANSWER_BYTES, key, len(body), expires_at]
                _admit(transaction, arguments, {f"answer:{key}": fields}, stored_at)

    def recall(self, key: str, now: float) -> Answer | None:
        reply = self._run("recall", key, now)
        return Answer(reply[0], float(reply[1])) if reply else None

    def record(self, batch: Batch) -> None:
        self._run("record", batch.writer, batch.number, *_additions(batch.tallies))

    def charge(self, charge: Charge) -> Scope | None:
        overrun = self._run("charge", *("" if field is None else field for field in charge))
        return overrun.decode() if overrun else None

    def throttle(self, key: str) -> str:
        return str(self._run("throttle", key).decode())

    def swap_throttle(self, key: str, old: str, new: str, now: float, expires_at: float) -> bool:
        return bool(self._run("swap_throttle", key, old, new, math.ceil((expires_at - now) * 1000)))

    def usage(self, by: Literal["provider", "caller"] = "provider") -> list[Tally]:
        rows: defaultdict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
        for field, amount in self._hash("tallies" if by == "provider" else "caller-tallies").items():
            day, column, name = field.split(" ", 2)
            rows[day, name][column] = int(amount)
        return sorted(Tally(day, name, **columns) for (day, name), columns in rows.items())

    def tokens(self) -> list[StoredToken]:
        fields = self._hash("tokens")
        used_at = {field.removesuffix(" used"): float(time) for field, time in fields.items() if " " in field}
        return sorted(StoredToken(name, fields[name], used_at.get(name)) for name in fields if " " not in name)

    def add_token(self, name: str, record: str) -> bool:
        return bool(self._run("add_token", name, record))

    def remove_token(self, name: str) -> bool:
        return bool(self._run("remove_token", name))

    def mark_token_used(self, name: str, now: float) -> None:
        self._run("mark_token_used", name, now)

    def sweep(self, now: float) -> None:
        self._run("sweep", now)

    def clear(self) -> None:
        self._run("sweep", "+inf")

    def close(self) -> None:
        self._pool.disconnect()

    def _hash(self, key: str) -> dict[str, str]:
        reply = [each.decode() for each in self._run("hash", key)]
        return dict(zip(reply[::2], reply[1::2], strict=True))

    def _run(self, *arguments: Argument) -> Any:
        with self._failures_named():
            return self._script(args=[PREFIX, *arguments])

    @contextmanager
    def _transaction(self) -> Iterator[Pipeline]:
        with self._failures_named(), self._client.pipeline() as transaction:
            yield transaction
            transaction.execute()

    @contextmanager
    def _failures_named(self) -> Iterator[None]:
        try:
            yield
        except (redis.RedisError, OSError, UnicodeError) as error:
            self._pool.disconnect(inuse_connections=False)  # The idle ones would each fail in their turn.
            # The client's wording around a refusal would quote the command, and so saved text.
            reason = str(error).rpartition("caused error: ")[2].partition(" script: ")[0].rstrip(".")
            password = self._pool.connection_kwargs.get("password")
            raise StoreError(reason.replace(password, MASK) if password else reason) from None


def _check_address(url: str) -> None:
    """The client would take part of such a password for the host, and a mistyped database for number 0."""
    address = re.fullmatch(r"rediss?://([^/?#\[\]]*@)?(\[[^]]+\]|[^/?#@:]+)(:(?P<port>\d+))?(/\d*/?)?(\?[^@#]*)?", url)
    if not address or int(address["port"] or 0) > 65535:
        raise ValueError(
            "it should look like redis://USER:PASSWORD@HOST:PORT/NUMBER, with any / ? # [ ] in the password "
            "percent-encoded"
        )


def _admit(transaction: Pipeline, arguments: Sequence[Argument], entries: Mapping[str, Fields], now: float) -> None:
    transaction.eval(SCRIPT, 0, PREFIX, *arguments)
    for name, fields in entries.items():
        transaction.hset(PREFIX + name, mapping=fields)
        # A lifetime, not a time, since Redis's clock may differ from ours.
        transaction.pexpire(PREFIX + name, math.ceil((float(fields["expires_at"]) - now) * 1000))


def _additions(tallies: Sequence[Tally]) -> Iterator[Argument]:
    for tally, column in product(tallies, FIGURES):
        yield from (tally.day, column, tally.name, tally.caller, getattr(tally, column))
