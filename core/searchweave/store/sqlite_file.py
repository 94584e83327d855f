"""Opening the SQLite file, bringing it to today's format, and leaving alone one that is not ours to change."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from searchweave.store.backend import STORE_TIMEOUT_S, StoreError

# `migrations/N.sql` takes a store from format N - 1 to N. One that a release has shipped is never edited.
MIGRATIONS = Path(__file__).with_name("migrations")
FORMAT = 2
APPLICATION_ID = int.from_bytes(b"swve")


def connect(path: Path | None) -> sqlite3.Connection:
    """A connection to a store of today's format, which is made or migrated if need be. None is a store in memory."""
    if path and not path.exists():
        _make_file(path)
    db = sqlite3.connect(path or ":memory:", timeout=STORE_TIMEOUT_S, isolation_level=None, check_same_thread=False)
    try:
        if (found := _format_of(db)) == 0:
            if path:
                path.chmod(0o600)
            db.execute("PRAGMA auto_vacuum = INCREMENTAL")
            _switch_to_wal(db)
        if found < FORMAT:
            _migrate(db)
        for pragma in ("synchronous = NORMAL", "secure_delete = ON", "recursive_triggers = ON", "cache_size = -1024"):
            db.execute(f"PRAGMA {pragma}")
    except BaseException:
        db.close()
        raise
    return db


def identity(path: Path | None) -> tuple[int, int] | None:
    """Tells the file at this path from one that was there before."""
    try:
        stat = path and path.stat()
    except FileNotFoundError:
        return None
    return (stat.st_dev, stat.st_ino) if stat else None


def _make_file(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A deleted store leaves these behind, and a process that still has them open would share them with the new one.
    for leftover in (Path(f"{path}-wal"), Path(f"{path}-shm")):
        if leftover.exists() and not path.exists():
            leftover.unlink(missing_ok=True)
    path.touch(mode=0o600)


def _format_of(db: sqlite3.Connection) -> int:
    """0 for an empty file."""
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if version > FORMAT:
        raise StoreError("it was written by a newer version of searchweave")
    if tables and application != APPLICATION_ID:
        raise StoreError("it is some other program's database")
    return int(version) if tables else 0


def _migrate(db: sqlite3.Connection) -> None:
    """In one transaction, so a process that is killed midway changes nothing."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        # The format is read again under the lock, since another process may have been quicker.
        for number in range(_format_of(db) + 1, FORMAT + 1):
            # `executescript` would commit, so a statement ends where a line ends in a semicolon.
            for statement in (MIGRATIONS / f"{number}.sql").read_text("utf-8").split(";\n"):
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {FORMAT}")


def _switch_to_wal(db: sqlite3.Connection) -> None:
    """When two processes switch at once, SQLite fails one of them without waiting."""
    give_up = time.monotonic() + STORE_TIMEOUT_S / 4
    while time.monotonic() < give_up:
        with suppress(sqlite3.OperationalError):
            db.execute("PRAGMA journal_mode = WAL")
            return
        time.sleep(0.005)
    db.execute("PRAGMA journal_mode = WAL")
