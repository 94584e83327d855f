"""Keeps every test, here and in the plugins, away from real services and from the user's own files."""

import os
import socket
from ipaddress import ip_address

import pytest
from hypothesis import HealthCheck, settings

from standins.environment import isolated_environment

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, monkeypatch):
    """Child processes inherit this environment. In this process, no name resolves and only loopback can be reached."""
    if request.node.get_closest_marker("live"):
        return
    wanted = isolated_environment(tmp_path / "home")
    for name in os.environ.keys() - wanted.keys():
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in wanted.items():
        monkeypatch.setenv(name, value)

    def only_loopback(function, host_of, refuse):
        def guarded(*arguments, **keywords):
            host = host_of(*arguments)
            host = host.decode() if isinstance(host, bytes) else host
            if host not in (None, "localhost") and not _is_loopback(host):
                refuse(host)
            return function(*arguments, **keywords)

        return guarded

    def peer(sock, address):
        return address[0] if isinstance(address, tuple) else None

    def unknown(host):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    def fail(host):
        pytest.fail(f"a test tried to reach {host}")

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback(socket.getaddrinfo, lambda host, *rest: host, unknown))
    monkeypatch.setattr(socket.socket, "connect", only_loopback(socket.socket.connect, peer, fail))


def _is_loopback(host):
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return False
