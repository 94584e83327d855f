"""A process that runs one browser, and kills it and removes its files however searchweave ends.

Its input is a line of JSON with the arguments of `keep`, and then the DevTools commands. It cleans up when that input
closes, which even SIGKILL brings about. The browser answers on its output, and a failure is explained on stderr.
It runs as a script and imports nothing of searchweave, so that it starts quickly.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import psutil  # type: ignore[import-untyped]

PR_SET_CHILD_SUBREAPER = 36
CHECK_EVERY_S = 0.25
# Longer than any fetch. It matters if a fork of searchweave holds the input open.
MAX_LIFE_S = 90
# The protobuf message with which Chromium's certificate manager marks a certificate as trusted.
TRUSTED = b"\x0a\x02\x08\x03"

dismissed = threading.Event()
# Not sys.stdin, whose lock the relay would hold while the interpreter shuts down.
stdin = open(0, "rb", closefd=False)  # noqa: SIM115


def keep(command: list[str], parent_folder: str, ca_bundle: str | None, max_memory_bytes: int) -> str | None:
    """Returns what went wrong, if anything."""
    signal.signal(signal.SIGTERM, lambda *_: dismissed.set())
    _adopt_orphans()
    folder = Path(mkdtemp(prefix="searchweave-browser-", dir=parent_folder))
    try:
        if ca_bundle:
            _trust(ca_bundle, folder / "profile")
        browser = _start([*command, f"--user-data-dir={folder / 'profile'}"], folder)
        try:
            return _watch(browser, folder, max_memory_bytes)
        finally:
            _kill_descendants()
    except OSError as error:
        return f"the browser could not be started ({error})"
    finally:
        _remove(folder)


def _trust(ca_bundle: str, profile: Path) -> None:
    """No flag adds a certificate authority, so they are stored as the browser's own certificate manager does it."""
    import hashlib
    import sqlite3
    import ssl

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(ca_bundle)
    rows = [(hashlib.sha256(der).hexdigest(), der, TRUSTED) for der in context.get_ca_certs(binary_form=True)]
    (profile / "Default").mkdir(parents=True)
    with closing(sqlite3.connect(profile / "Default/ServerCertificate")) as store, store:
        store.execute("CREATE TABLE certificates(sha256hash_hex TEXT PRIMARY KEY, der_cert BLOB, trust_settings BLOB)")
        store.executemany("INSERT INTO certificates VALUES (?, ?, ?)", rows)


def _start(command: list[str], folder: Path) -> subprocess.Popen[bytes]:
    commands, relay = os.pipe()
    pipes: dict[str, Any]
    if sys.platform == "win32":
        import msvcrt

        handles = [msvcrt.get_osfhandle(descriptor) for descriptor in (commands, 1)]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        command = [*command, f"--remote-debugging-io-pipes={handles[0]},{handles[1]}"]
        pipes = {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})}
    else:
        # The browser reads descriptor 3 and writes to 4, so our end of the pipe moves out of their way.
        relay = os.dup(relay)
        pipes = {"pass_fds": (os.dup2(commands, 3), os.dup2(1, 4))}
    # A relative TMPDIR keeps the path of the browser's socket under its limit of about 100 bytes.
    environment = {**os.environ, "HOME": str(folder), "TMP": str(folder), "TMPDIR": "."}
    with (folder / "log").open("wb") as log:
        browser = subprocess.Popen(
            [*command, "--remote-debugging-pipe"],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **pipes,
        )
    threading.Thread(target=_relay, args=(relay,), daemon=True).start()
    return browser


def _relay(pipe: int) -> None:
    with suppress(OSError), open(pipe, "wb") as commands:
        while data := stdin.read1():
            commands.write(data)
            commands.flush()
        dismissed.set()


def _watch(browser: subprocess.Popen[bytes], folder: Path, max_memory_bytes: int) -> str | None:
    give_up = time.monotonic() + MAX_LIFE_S
    while not dismissed.wait(CHECK_EVERY_S):
        if browser.poll() is not None:
            return _why_it_ended((folder / "log").read_text(errors="replace"), browser.returncode)
        if _memory() > max_memory_bytes:
            return f"it takes more than {max_memory_bytes >> 20} MiB of memory"
        if time.monotonic() > give_up:
            return f"it takes more than {MAX_LIFE_S} s"
    return None


def _why_it_ended(log: str, exit_code: int) -> str:
    if re.search("No usable sandbox|SUID sandbox helper|Failed to move to new namespace", log):
        return "the browser's sandbox cannot start; install it (chromium-sandbox on Debian), or allow user namespaces"
    last_words = re.findall(r":FATAL:.*?\] (.*)", log) or log.strip().splitlines() or ["no message"]
    return f"the browser ended with code {exit_code} ({last_words[-1][:200]})"


def _memory() -> int:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            memory = process.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)  # Each has the same large program mapped.
    return total


def _adopt_orphans() -> None:
    """The crash handler detaches itself, and a container may have no init to reap what we kill."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)


def _kill_descendants() -> None:
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(descendants, timeout=1)


def _remove(folder: Path) -> None:
    """Windows keeps a file locked for a moment after its process has ended."""
    for _ in range(40):
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return
        time.sleep(0.05)


if __name__ == "__main__" and (orders := stdin.readline()):
    sys.exit(keep(**json.loads(orders)))
