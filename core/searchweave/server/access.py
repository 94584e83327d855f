"""Who may use the HTTP server: where it listens, the names that it answers to, and its token."""

import hmac
import os
import socket
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from ipaddress import ip_address
from typing import NamedTuple, Self

from starlette.datastructures import Headers

from searchweave.app.installation import Installation
from searchweave.config.settings import Settings
from searchweave.config.sources import variable
from searchweave.contract.errors import ConfigError, ExpectedError, UsageError
from searchweave.contract.hosts import Host, host_entry
from searchweave.contract.text import one_line

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Real-IP")
MAX_BODY_BYTES = 4 * 2**20
TOKEN, ALLOWED_HOSTS = variable("http_token"), variable("http_allowed_hosts")


class Refusal(NamedTuple):
    status: int
    reason: str


@dataclass(frozen=True)
class Access:
    """`hosts` has every known `host` and `host:port`, and `listed` only those that the owner listed.

    The token is kept as a digest, so its length cannot be timed.
    """

    hosts: tuple[str, ...]
    listed: tuple[str, ...]
    token_digest: bytes | None

    @classmethod
    def of(cls, installation: Installation, host: str) -> Self:
        settings = installation.settings
        token = settings.http_token
        if not token and (origin := installation.config.placeholder(Settings, "http_token")):
            raise ConfigError(f"{origin} holds a placeholder that nothing filled in, which would leave the server open")
        try:
            listed = tuple(host_entry(entry.removesuffix(":*")) for entry in settings.http_allowed_hosts)
        except ValueError:
            raise ConfigError(f"{ALLOWED_HOSTS}: each entry must be a host, host:port or URL; no wildcard") from None
        hosts = (*LOOPBACK, *listed)
        with suppress(ValueError):  # A bad --host is reported when the server tries to listen on it.
            hosts += (host_entry(host),)
        return cls(hosts, listed, _digest(token.get_secret_value().removeprefix("Bearer ")) if token else None)

    def refusal(self, headers: Headers, own_address: str, path_token: str | None = None) -> Refusal | None:
        """`own_address` is the one that the request arrived at. `path_token` is for a route that has it in its path.

        Any web page can cause a GET that has no Origin, so such a route is closed until a token is set.
        """
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._answers_to(host, own_address):
            return Refusal(421, f"the Host '{one_line(host, 100)}' is not in {ALLOWED_HOSTS}")
        if origin is not None and not _is_among(origin, self.hosts):
            return Refusal(403, f"the Origin '{one_line(origin, 100)}' is not in {ALLOWED_HOSTS}")
        if path_token is not None:
            if not self._accepts(path_token):
                return Refusal(401, f"this route needs {TOKEN} to be set, and its value in the path")
        elif self.token_digest:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not self._accepts(token):
                return Refusal(401, f"the header Authorization must be 'Bearer', a space and the value of {TOKEN}")
        elif proxy_header := next((name for name in PROXY_HEADERS if name in headers), None):
            return Refusal(403, f"the request came through a proxy ({proxy_header}), so {TOKEN} must be set")
        return None

    def is_listed(self, origin: str) -> bool:
        return _is_among(origin, self.listed)

    def _accepts(self, token: str) -> bool:
        return self.token_digest is not None and hmac.compare_digest(_digest(token), self.token_digest)

    def _answers_to(self, host: str, own_address: str) -> bool:
        """The port is ignored, since proxies and containers change it. The name is enough to stop DNS rebinding."""
        with suppress(ValueError):
            name = Host.of(f"http://{host}").name
            return name == own_address or any(name == Host.of(f"http://{entry}").name for entry in self.hosts)
        return False


def listen(host: str, port: int, access: Access) -> socket.socket:
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host.strip(" []"), port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        raise UsageError(f"--host: '{one_line(host, 100)}' is not an address or a known name") from None
    if not access.token_digest and not ip_address(address[0]).is_loopback:
        raise ConfigError(f"whoever can reach {host} could spend your money; set {TOKEN}, or leave out --host")
    try:
        listener = socket.create_server(address, family=family, dualstack_ipv6=address[0] == "::")
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise ExpectedError(f"cannot listen on {host}, port {port} ({why}); choose another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio does this only on sockets that it made.
    return listener


def _is_among(origin: str, entries: tuple[str, ...]) -> bool:
    with suppress(ValueError):
        return Host.of(origin).is_among(entries)
    return False


def _digest(token: str) -> bytes:
    return sha256(token.strip().encode()).digest()
