"""An environment from which searchweave can reach neither a real service nor the user's files."""

import os
import socket
from functools import cache

SERVICES = (
    "EXA", "DEEPSEEK", "TAVILY", "BRAVE", "FIRECRAWL", "PARALLEL", "SERPER", "WAYBACK",
    "GITHUB", "STACKEXCHANGE", "NPM",
)  # fmt: skip
INHERITED = ("PATH", "SYSTEMROOT", "TMPDIR", "TEMP", "CI")


@cache
def _refusing_socket():
    """Bound but not listening, so that the port is ours and every connection to it is refused."""
    sock = socket.socket()
    sock.bind(("127.0.0.1", 0))
    return sock


def closed_url():
    return f"http://127.0.0.1:{_refusing_socket().getsockname()[1]}"


def isolated_environment(home):
    """No keys, every base URL on a closed loopback port, the local readers off, and all files under `home`."""
    home.mkdir(parents=True, exist_ok=True)
    return {
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        **{f"{service}_BASE_URL": closed_url() for service in SERVICES},
        "HOME": str(home),
        "USERPROFILE": str(home),
        "SEARCHWEAVE_CONFIG": str(home / "config.toml"),
        "SEARCHWEAVE_STORE": str(home / "store.db"),
        "SEARCHWEAVE_DISABLE": "direct,browser",
        "RES_OPTIONS": "attempts:0",  # With glibc, no child process asks a name server.
    }


def with_site_readers(environment):
    """Site readers are off with direct, so this turns direct on, behind a proxy that refuses every connection."""
    return {
        **environment,
        "SEARCHWEAVE_DISABLE": "browser",
        "SEARCHWEAVE_PROXY": closed_url(),
        "SEARCHWEAVE_NO_PROXY": "127.0.0.1",
    }
