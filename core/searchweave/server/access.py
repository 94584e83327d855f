"""Who may use the HTTP server: where it listens, the names that it answers to, and its tokens."""

import hmac
import os
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any, NamedTuple, Self

from starlette.datastructures import Headers

from searchweave.app.callers import Callers
from searchweave.app.installation import Installation
from searchweave.config.settings import Settings
from searchweave.config.sources import variable
from searchweave.contract.errors import ConfigError, ExpectedError, UsageError
from searchweave.contract.hosts import Host, host_entry
from searchweave.contract.text import one_line
from searchweave.store.backend import StoreError
from searchweave.store.store import Store
from searchweave.store.tokens import Token, digest_of

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Real-IP")
MAX_BODY_BYTES = 4 * 2**20
TOKEN, ALLOWED_HOSTS = variable("http_token"), variable("http_allowed_hosts")
HOW_TO_GET_ONE = f"run `searchweave tokens add NAME`, or set {TOKEN}"


class Refusal(NamedTuple):
    status: int
    reason: str


@dataclass(frozen=True)
class Access:
    """`hosts` has every known `host` and `host:port`, and `listed` only those that the owner listed.

    The owner's token is kept as a digest, so its length cannot be timed.
    """

    hosts: tuple[str, ...]
    listed: tuple[str, ...]
    token_digest: str | None
    is_loopback: bool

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
        with suppress(ValueError):  # A bad --host is reported below.
            hosts += (host_entry(host),)
        digest = digest_of(token.get_secret_value().removeprefix("Bearer ")) if token else None
        access = cls(hosts, listed, digest, _is_loopback(host))
        if not (access.token_digest or access.is_loopback or _may_have_tokens(settings)):
            raise ConfigError(f"whoever can reach {host} could spend your money; {HOW_TO_GET_ONE}, or leave out --host")
        return access

    async def admit(
        self, callers: Callers, headers: Headers, own_address: str, path_token: str | None = None
    ) -> Token | Refusal | None:
        """The caller's named token, or None for a caller with the owner's rights, or why it is refused.

        `own_address` is the one that the request arrived at. `path_token` is for a route that has it in its path.
        """
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._answers_to(host, own_address):
            return Refusal(421, f"the Host '{one_line(host, 100)}' is not in {ALLOWED_HOSTS}")
        if origin is not None and not _is_among(origin, self.hosts):
            return Refusal(403, f"the Origin '{one_line(origin, 100)}' is not in {ALLOWED_HOSTS}")
        secret = _bearer(headers) if path_token is None else path_token
        if self.token_digest and hmac.compare_digest(digest_of(secret), self.token_digest):
            return None
        try:
            if token := await callers.find(secret):
                return token
            if path_token is not None:  # Any web page can cause a GET that has no Origin, so this is never open.
                return Refusal(401, f"this route needs a valid token in its path; to get one, {HOW_TO_GET_ONE}")
            if self.token_digest or not self.is_loopback or await callers.are_named():
                wanted = f"'Bearer', a space, and a token from `searchweave tokens add` or the value of {TOKEN}"
                return Refusal(401, f"the header Authorization must be {wanted}")
        except StoreError:  # Its message names the store, which is not for strangers.
            return Refusal(503, "tokens cannot be checked while the store is down; see `searchweave status`")
        if proxy_header := next((name for name in PROXY_HEADERS if name in headers), None):
            return Refusal(403, f"the request came through a proxy ({proxy_header}) with no token; {HOW_TO_GET_ONE}")
        return None

    def is_listed(self, origin: str) -> bool:
        return _is_among(origin, self.listed)

    def _answers_to(self, host: str, own_address: str) -> bool:
        """The port is ignored, since proxies and containers change it. The name is enough to stop DNS rebinding."""
        with suppress(ValueError):
            name = Host.of(f"http://{host}").name
            return name == own_address or any(name == Host.of(f"http://{entry}").name for entry in self.hosts)
        return False


def listen(host: str, port: int) -> socket.socket:
    family, address = _socket_address(host, port)
    try:
        listener = socket.create_server(address, family=family, dualstack_ipv6=address[0] == "::")
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise ExpectedError(f"cannot listen on {host}, port {port} ({why}); choose another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio does this only on sockets that it made.
    return listener


def _socket_address(host: str, port: int) -> tuple[socket.AddressFamily, tuple[Any, ...]]:
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host.strip(" []"), port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        raise UsageError(f"--host: '{one_line(host, 100)}' is not an address or a known name") from None
    return family, address


def _is_loopback(host: str) -> bool:
    _, address = _socket_address(host, 0)
    return ip_address(address[0]).is_loopback


def _may_have_tokens(settings: Settings) -> bool:
    """A replica may start before its store does. It lets nobody in meanwhile."""
    try:
        return bool(Store(settings.store, time.time).run_once(lambda backend: backend.tokens()))
    except StoreError:
        return True


def _is_among(origin: str, entries: tuple[str, ...]) -> bool:
    with suppress(ValueError):
        return Host.of(origin).is_among(entries)
    return False


def _bearer(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""
