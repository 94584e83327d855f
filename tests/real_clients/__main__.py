"""Installs the real clients from npm, and runs checks.py with loopback as the only network.

    python -m tests.real_clients [PYTEST ARGUMENTS]

It needs Linux, `unshare` and Node 20 or later. The clients are kept in .nox/clients.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.real_clients.clients import PACKAGES

HERE = Path(__file__).parent
FOLDER = HERE.parent.parent / ".nox/clients"
# A new network namespace has only loopback, which starts switched off.
LOOPBACK_UP = """
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
"""


def main():
    if missing := [program for program in ("npm", "unshare") if not shutil.which(program)]:
        sys.exit(f"The real clients need {' and '.join(missing)} on the PATH.")
    packages = [f"{name}@{version}" for name, version in PACKAGES.items()]
    subprocess.run(["npm", "install", "--prefix", FOLDER, "--no-audit", "--no-fund", *packages], check=True)
    path = os.pathsep.join([str(FOLDER / "node_modules/.bin"), os.environ["PATH"]])
    return pytest_on_loopback(sys.executable, HERE / "checks.py", {"PATH": path})


def pytest_on_loopback(python, checks, environment=None):
    """Runs `checks` in a new network namespace, with `environment` added. Returns the exit code."""
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    pytest = ["-m", "pytest", "--verbose", checks, *sys.argv[1:]]
    return subprocess.run(
        [*unshare, python, "-c", LOOPBACK_UP, *pytest], env=os.environ | (environment or {})
    ).returncode


if __name__ == "__main__":
    sys.exit(main())
