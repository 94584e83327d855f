"""The store in SQLite, which the processes of one machine share."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from searchweave.store import forks, sqlite_file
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

# Optional work waits only this long for a lock, since every other operation queues behind it.
HOUSEKEEPING_S = 0.02
# A charge waits longer than other work, since its request is refused without it.
CHARGE_TIMEOUT_S = 2
_TALLY_TABLES = {"provider": "tallies", "caller": "caller_tallies"}
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_IF_DAMAGED = "; delete or move that file, and a new store is made, with no spend record and no tokens"


class Sqlite:
    """Its operations run one at a time."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._db: sqlite3.Connection | None = None
        self._opened: tuple[int, int] | None = None
        self._in_use = threading.RLock()
        if path:
            forks.databases.add(self)

    def save(self, texts: Sequence[Text], limits: Limits, now: float) -> None:
        sizes = [text.size for text in texts]
        room = limits.max_entries - len(texts), limits.max_bytes - sum(sizes)
        with self._transaction() as db:
            expired = db.execute("DELETE FROM texts WHERE expires_at <= ?", [now]).rowcount
            while db.execute(
                "DELETE FROM texts WHERE number = (SELECT number FROM texts ORDER BY leftover DESC, read_at LIMIT 1)"
                " AND (SELECT texts > ? OR text_bytes > ? FROM totals)",
                room,
            ).rowcount:
                pass
            for text, size in zip(texts, sizes, strict=True):
                row = text.id, text.url, text.title, text.provider, text.total_length, text.expires_at, text.leftover
                added = db.execute("INSERT INTO texts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, size, now))
                chunks = ((added.lastrowid, number, chunk) for number, chunk in enumerate(text.chunks()))
                db.executemany("INSERT INTO chunks VALUES (?, ?, ?)", chunks)
                if text.details or text.structure:
                    db.execute(
                        "INSERT INTO text_details VALUES (?, ?, ?)", (added.lastrowid, text.details, text.structure)
                    )
        if expired:
            self._scrub()

    def read(self, text_id: bytes, offset: int, length: int, now: float, with_structure: bool = False) -> Text | None:
        with self._transaction("DEFERRED") as db:
            row = db.execute(
                "SELECT number, url, title, provider, total_length, expires_at, leftover FROM texts"
                " WHERE id = ? AND expires_at > ?",
                [text_id, now],
            ).fetchone()
            if row:
                number, url, title, provider, total_length, expires_at, leftover = row
                wanted = chunk_range(offset, length, total_length)
                chunks = db.execute(
                    "SELECT body FROM chunks WHERE text = ? AND number >= ? AND number < ? ORDER BY number",
                    [number, wanted.start, wanted.stop],
                ).fetchall()
                details = db.execute(
                    "SELECT details, CASE WHEN ? THEN structure ELSE x'' END FROM text_details WHERE text = ?",
                    [with_structure, number],
                ).fetchone()
        with suppress(StoreError), self._lock_timeout(HOUSEKEEPING_S) as db:  # Reading needs no write.
            if row:
                db.execute("UPDATE texts SET read_at = ? WHERE id = ?", [now, text_id])
            else:
                self.sweep(now)
        if not row:
            return None
        body = joined([chunk for (chunk,) in chunks], offset, length)
        return Text(
            text_id, url, title, provider, body, total_length, expires_at, bool(leftover), offset, *(details or ())
        )

    def remember(self, answers: Mapping[str, Answer], lifetime_s: float) -> None:
        rows = [(key, stored_at, stored_at + lifetime_s, body) for key, (body, stored_at) in answers.items()]
        with self._transaction() as db:
            db.executemany("INSERT OR REPLACE INTO answers VALUES (NULL, ?, ?, ?, ?)", rows)
            while db.execute(
                "DELETE FROM answers WHERE number = (SELECT min(number) FROM answers)"
                " AND (SELECT answer_bytes > ? FROM totals)",
                [MAX_ANSWER_BYTES],
            ).rowcount:
                pass

    def recall(self, key: str, now: float) -> Answer | None:
        with self._connection() as db:
            rows = db.execute("SELECT body, stored_at FROM answers WHERE key = ? AND expires_at > ?", [key, now])
            return next((Answer(*row) for row in rows.fetchall()), None)

    def record(self, batch: Batch) -> None:
        with self._transaction() as db:  # A write that fails here is rolled back, so none can count twice.
            _add(db, batch.tallies)

    def charge(self, charge: Charge) -> Scope | None:
        with self._lock_timeout(CHARGE_TIMEOUT_S), self._transaction() as db:
            today, this_month = db.execute(
                "SELECT total(spend * (day = :day)), total(spend * (provider = :provider)) FROM tallies"
                " WHERE day BETWEEN substr(:day, 1, 8) || '01' AND substr(:day, 1, 8) || '31'",
                charge._asdict(),
            ).fetchone()
            if charge.monthly is not None and this_month + charge.amount > charge.monthly:
                return "monthly"
            if charge.daily is not None and today + charge.amount > charge.daily:
                return "daily"
            if charge.callers_daily is not None:
                query = "SELECT total(spend) FROM caller_tallies WHERE day = ? AND caller = ?"
                if db.execute(query, [charge.day, charge.caller]).fetchone()[0] + charge.amount > charge.callers_daily:
                    return "caller"
            _add(db, [charge.as_tally(charge.amount)])
            return None

    def throttle(self, key: str) -> str:
        with self._connection() as db:
            return "".join(state for (state,) in db.execute("SELECT state FROM throttles WHERE key = ?", [key]))

    def swap_throttle(self, key: str, old: str, new: str, now: float, expires_at: float) -> bool:
        with self._transaction() as db:
            if self.throttle(key) != old:
                return False
            db.execute("INSERT OR REPLACE INTO throttles VALUES (?, ?, ?)", [key, new, expires_at])
            return True

    def usage(self, by: Literal["provider", "caller"] = "provider") -> list[Tally]:
        with self._connection() as db:
            return [Tally(*row) for row in db.execute(f"SELECT * FROM {_TALLY_TABLES[by]} ORDER BY day, {by}")]

    def tokens(self) -> list[StoredToken]:
        with self._connection() as db:
            return [StoredToken(*row) for row in db.execute("SELECT * FROM tokens ORDER BY name")]

    def add_token(self, name: str, record: str) -> bool:
        with self._transaction() as db:
            db.execute("DELETE FROM tokens WHERE name = ? AND record = ''", [name])
            return bool(db.execute("INSERT OR IGNORE INTO tokens VALUES (?, ?, NULL)", [name, record]).rowcount)

    def remove_token(self, name: str) -> bool:
        with self._transaction() as db:
            return bool(db.execute("UPDATE tokens SET record = '' WHERE name = ? AND record != ''", [name]).rowcount)

    def mark_token_used(self, name: str, now: float) -> None:
        with self._transaction() as db:
            db.execute("UPDATE tokens SET used_at = ? WHERE name = ?", [now, name])

    def sweep(self, now: float) -> None:
        if self._path and not self._path.exists():
            return
        with self._transaction() as db:
            db.execute("DELETE FROM texts WHERE expires_at <= ?", [now])
            db.execute("DELETE FROM answers WHERE expires_at <= ?", [now])
            db.execute("DELETE FROM throttles WHERE expires_at <= ?", [now])
        self._scrub()  # Even if nothing expired just now: a reader may have kept an earlier scrub from finishing.

    def clear(self) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM texts")
            db.execute("DELETE FROM answers")
        self._scrub()

    def close(self) -> None:
        with self._in_use:
            if self._db:
                self._db.close()
            self._db = None

    @contextmanager
    def kept_closed(self) -> Iterator[None]:
        """The next operation after this opens the file again."""
        with self._in_use:
            self.close()
            yield

    def _scrub(self) -> None:
        """Give freed space back, and empty the write-ahead log, which still holds the text that was deleted."""
        with suppress(StoreError), self._lock_timeout(HOUSEKEEPING_S) as db:
            db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _lock_timeout(self, seconds: float) -> Iterator[sqlite3.Connection]:
        with self._connection() as db:
            db.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
            try:
                yield db
            finally:
                if db is self._db:  # A failure closes it.
                    db.execute(f"PRAGMA busy_timeout = {STORE_TIMEOUT_S * 1000:.0f}")

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        self._in_use.acquire()
        try:
            if self._db and not self._db.in_transaction and sqlite_file.identity(self._path) != self._opened:
                self.close()  # The file was deleted or replaced, and what we wrote to the old one would be lost.
            if not self._db:
                self._db, self._opened = sqlite_file.connect(self._path), sqlite_file.identity(self._path)
            yield self._db
        except (sqlite3.Error, OSError, UnicodeError) as error:
            if self._path:  # The file may be replaced or mended before the next try.
                self.close()
            remedy = _IF_DAMAGED if getattr(error, "sqlite_errorname", "").startswith(_DAMAGED) else ""
            raise StoreError((getattr(error, "strerror", None) or str(error)) + remedy) from error
        finally:
            self._in_use.release()

    @contextmanager
    def _transaction(self, mode: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        with self._connection() as db, db:
            db.execute(f"BEGIN {mode}")
            yield db


def _add(db: sqlite3.Connection, tallies: Sequence[Tally]) -> None:
    additions = ", ".join(f"{column} = max({column} + ?, 0)" for column in FIGURES)
    for tally in tallies:
        for by, name in (("provider", tally.name), ("caller", tally.caller)):
            if name:
                table, key = _TALLY_TABLES[by], (tally.day, name)
                db.execute(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, 0, 0, 0, 0, 0)", key)
                db.execute(f"UPDATE {table} SET {additions} WHERE day = ? AND {by} = ?", (*tally.figures, *key))
