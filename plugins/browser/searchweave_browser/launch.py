"""Starting a browser for one page, with nothing of the user's in it and no network of its own."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path

from searchweave import ProviderError
from searchweave_browser.devtools import CommandFailed, DevTools

MAX_BROWSERS = 2
MAX_MEMORY_BYTES = 1536 * 2**20
MAX_MESSAGE_BYTES = 64 * 2**20
CLEAN_UP_TIMEOUT_S = 5
INHERITED = (
    "PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "CHROME_DEVEL_SANDBOX", "PYTHONHOME",
    "PYTHONDONTWRITEBYTECODE", "SYSTEMROOT", "SYSTEMDRIVE", "USERPROFILE", "LOCALAPPDATA",
)  # fmt: skip
DISABLED_FEATURES = (
    # These send multicast packets, which no proxy carries.
    "MediaRouter", "WebRtcHideLocalIpsWithMdns",
    # These ask Google about the page.
    "AutofillServerCommunication", "OptimizationHints", "Translate",
    # These would put a warning in the place of an http: page.
    "HttpsUpgrades", "HttpsFirstModeIncognito", "HttpsFirstBalancedMode",
    # These start renderers for a toolbar and a tab that nobody will use, which doubles the CPU time of a visit.
    "InitialWebUI", "PreloadTopChromeWebUI", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIReloadButton",
    "SpareRendererForSitePerProcess",
)  # fmt: skip
FLAGS = (
    "--headless",
    "--no-first-run",
    "--no-startup-window",
    "--disable-gpu",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    f"--disable-features={','.join(DISABLED_FEATURES)}",
    "--use-mock-keychain",
    "--password-store=basic",
    "--mute-audio",
    "--blink-settings=imagesEnabled=false",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
# Only the page's context is given a proxy that exists. The browser still calls home, whatever the flags above say.
NO_OTHER_WAY_OUT = (
    "--proxy-server=socks5://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)


@asynccontextmanager
async def launched(executable: Path, ca_bundle: Path | None) -> AsyncIterator[DevTools]:
    """When the block ends, the browser, its children and its files are gone."""
    async with _turn(), _keeper() as keeper:
        assert keeper.stdin and keeper.stdout and keeper.stderr
        is_root = sys.platform != "win32" and os.geteuid() == 0  # Chromium's sandbox does not run as root.
        orders = {
            "command": [str(executable), *FLAGS, *NO_OTHER_WAY_OUT, *(["--no-sandbox"] if is_root else [])],
            "parent_folder": tempfile.gettempdir(),
            "ca_bundle": ca_bundle and str(ca_bundle.absolute()),
            "max_memory_bytes": MAX_MEMORY_BYTES,
        }
        keeper.stdin.write(json.dumps(orders).encode() + b"\n")
        try:
            yield DevTools(keeper.stdout, keeper.stdin)
        except EOFError:
            reason = (await keeper.stderr.read()).decode(errors="replace").strip().rpartition("\n")[2]
            raise ProviderError("unreadable", reason or "the browser was killed") from None
        except asyncio.LimitOverrunError:
            raise ProviderError("unreadable", f"it is larger than {MAX_MESSAGE_BYTES >> 20} MiB") from None
        except CommandFailed as error:
            raise ProviderError("unreadable", f"the browser failed ({error})") from None


@cache
def _turns_of(process_id: int) -> threading.BoundedSemaphore:
    """Not asyncio's semaphore, since callers may be on several event loops.

    A forked child gets a new one, since nothing in it would give back the turns that its parent held.
    """
    return threading.BoundedSemaphore(MAX_BROWSERS)


@asynccontextmanager
async def _turn() -> AsyncIterator[None]:
    turns = _turns_of(os.getpid())
    while not turns.acquire(blocking=False):
        await asyncio.sleep(0.05)
    try:
        yield
    finally:
        turns.release()


@asynccontextmanager
async def _keeper() -> AsyncIterator[asyncio.subprocess.Process]:
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    keeper = await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",
        Path(__file__).with_name("keeper.py"),
        env={**environment, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        limit=MAX_MESSAGE_BYTES,
        start_new_session=True,  # A client may kill our whole process group, and the keeper has to outlive that.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert keeper.stdin and keeper.stdout
    try:
        yield keeper
    finally:
        keeper.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(keeper.wait(), CLEAN_UP_TIMEOUT_S)
