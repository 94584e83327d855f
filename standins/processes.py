"""Real servers, each a process of its own on a free port: Redis, and searchweave over HTTP."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

PASSWORD = "stand-in/redis@password"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class _Server:
    """Runs while used as a context manager, and may be killed and started again meanwhile."""

    def __init__(self, command, ready, environment=None):
        self.port = free_port()
        self._command = [*command, "--port", str(self.port)]
        self._ready = ready
        self._environment = environment

    @property
    def log(self):
        return Path(self._folder.name, "log").read_text("utf-8")

    def start(self):
        with Path(self._folder.name, "log").open("wb") as log:
            self.process = subprocess.Popen(
                self._command, stdout=log, stderr=log, env=self._environment, cwd=self._folder.name
            )
        give_up = time.monotonic() + 60
        while self._ready not in self.log:
            if self.process.poll() is not None or time.monotonic() > give_up:
                self.kill()
                raise RuntimeError(f"{self._command[0]} did not start:\n{self.log}")
            time.sleep(0.01)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()
        with suppress(OSError):
            self._folder.cleanup()


class HttpServer(_Server):
    def __init__(self, environment, *flags):
        super().__init__([sys.executable, "-m", "searchweave", "--transport", "http", *flags], "serving", environment)
        self.url = f"http://127.0.0.1:{self.port}/mcp"


class RedisServer(_Server):
    """For tests, which are skipped where it is not installed, except in CI."""

    def __init__(self):
        import pytest

        program = shutil.which("redis-server") or shutil.which("valkey-server")
        if not program:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("redis-server is not installed")
        super().__init__([program, "--bind", "127.0.0.1", "--save", "", "--requirepass", PASSWORD], "Ready to accept")
        self.url = f"redis://:stand-in%2Fredis%40password@127.0.0.1:{self.port}/1"
