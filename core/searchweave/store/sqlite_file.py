"""Opening the SQLite file, and leaving alone one that is not ours to change."""

import re
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from searchweave.store.backend import STORE_TIMEOUT_S, StoreError

VERSION = 1
APPLICATION_ID = int.from_bytes(b"swve")


def connect(path: Path | None) -> sqlite3.Connection:
    """A connection to a store of this version, which is made if the file is new. None is a store in memory."""
    if path and not path.exists():
        _make_file(path)
    db = sqlite3.connect(path or ":memory:", timeout=STORE_TIMEOUT_S, isolation_level=None)
    try:
        if _is_new(db):
            if path:
                path.chmod(0o600)
            _create(db)
        _extend(db)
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


def _is_new(db: sqlite3.Connection) -> bool:
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if version > VERSION:
        raise StoreError("it was written by a newer version of searchweave")
    if tables and application != APPLICATION_ID:
        raise StoreError("it is some other program's database")
    return not tables


def _create(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA auto_vacuum = INCREMENTAL")
    _switch_to_wal(db)
    with db:
        db.execute("BEGIN IMMEDIATE")
        if _is_new(db):  # Another process may have been quicker.
            for statement in Path(__file__).with_name("schema.sql").read_text("utf-8").split(";\n"):
                db.execute(statement)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {VERSION}")


def _extend(db: sqlite3.Connection) -> None:
    """Add the tables of later releases. A store that has them all is not written to, since it may be locked."""
    additions = Path(__file__).with_name("additions.sql").read_text("utf-8")
    present = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    if not present.issuperset(re.findall(r"IF NOT EXISTS (\w+)", additions)):
        db.executescript(f"BEGIN IMMEDIATE; {additions} COMMIT;")


def _switch_to_wal(db: sqlite3.Connection) -> None:
    """When two processes switch at once, SQLite fails one of them without waiting."""
    give_up = time.monotonic() + STORE_TIMEOUT_S / 4
    while time.monotonic() < give_up:
        with suppress(sqlite3.OperationalError):
            db.execute("PRAGMA journal_mode = WAL")
            return
        time.sleep(0.005)
    db.execute("PRAGMA journal_mode = WAL")
