"""Finding the user's browser, without running it."""

import os
import shutil
import sys
from pathlib import Path

from searchweave import ProviderError

COMMANDS = ("google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge")
# An MCP client may start us with a PATH that lacks even /usr/bin.
UNIX_FOLDERS = ("/usr/bin", "/usr/local/bin", "/snap/bin")
MAC_FOLDERS = ("/Applications", "~/Applications")
MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
WINDOWS_FOLDERS = ("C:/Program Files", "C:/Program Files (x86)", "%PROGRAMFILES%", "%LOCALAPPDATA%")
WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe", "Chromium/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe",
)  # fmt: skip


def find_browser(chosen: str) -> Path:
    """`chosen` is a path, a command or a macOS app. If it is empty, the usual places are tried."""
    for place in [chosen] if chosen else _usual_places():
        path = Path(os.path.expandvars(os.path.expanduser(place)))  # noqa: PTH111  # Path's raises on an unknown ~name.
        if found := shutil.which(str(path / "Contents/MacOS" / path.stem if path.suffix == ".app" else path)):
            return Path(found).absolute()
    if chosen:
        raise ProviderError("skipped", f"BROWSER_EXECUTABLE is {chosen}, which is not a program; correct or unset it")
    raise ProviderError("skipped", "no browser found; install Chrome, Chromium or Edge, or set BROWSER_EXECUTABLE")


def _usual_places() -> list[str]:
    if sys.platform == "win32":
        return [f"{folder}/{program}" for program in WINDOWS_PROGRAMS for folder in WINDOWS_FOLDERS]
    if sys.platform == "darwin":
        return [*(f"{folder}/{app}.app" for app in MAC_APPS for folder in MAC_FOLDERS), *COMMANDS]
    return [*COMMANDS, *(f"{folder}/{command}" for command in COMMANDS for folder in UNIX_FOLDERS)]
