"""What the host of a URL is, however it is spelt."""

import re
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network
from typing import Self
from urllib.parse import unquote, urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_ORIGIN = re.compile(r"[^/?#]*//[^/?#]*")
_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")
_PRIVATE_SUFFIXES = (
    ".local", ".internal", ".localhost", ".localdomain", ".lan", ".home", ".home.arpa", ".corp", ".intranet",
    ".private", ".svc", ".consul", ".onion",
)  # fmt: skip
# IPv4-compatible, IPv4-mapped, SIIT and NAT64 addresses all end in the IPv4 address that they stand for.
_IPV4_CARRIERS = [IPv6Network(prefix) for prefix in ("::/96", "::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96")]


@dataclass(frozen=True)
class Host:
    """A host name or address, in lower-case ASCII and without brackets, and a port."""

    name: str
    port: int

    @classmethod
    def of(cls, url: str) -> Self:
        """The host of an http or https URL. Anything else is a `ValueError`."""
        # Parsers disagree on backslashes and controls, so another one might see another host than we do.
        origin = _ORIGIN.match(url)
        if not origin or "\\" in origin[0] or (not url.isprintable() and _CONTROL.search(url)):
            raise ValueError("not an http or https URL")
        return cls(*_name_and_port(origin[0]))

    @property
    def address(self) -> IPv4Address | IPv6Address | None:
        """The address that this spells (`0x7f.1` and `::ffff:127.0.0.1` are both 127.0.0.1), or None for a name."""
        if ":" in self.name:
            address = IPv6Address(self.name)
            if any(address in network for network in _IPV4_CARRIERS):
                return IPv4Address(address.packed[-4:])
            return address.sixtofour or address
        try:
            return IPv4Address(socket.inet_aton(self.name))
        except OSError:
            return None

    @property
    def is_public(self) -> bool:
        """Whether this looks like part of the public internet. A name is not resolved."""
        address = self.address
        if address is None:
            return "." in self.name and not self.name.endswith(_PRIVATE_SUFFIXES)
        site_local = isinstance(address, IPv6Address) and address.is_site_local
        return address.is_global and not (address.is_multicast or address.is_reserved or site_local)

    def is_among(self, entries: Iterable[str]) -> bool:
        """Whether one of the `host` or `host:port` entries names this host."""
        name = f"[{self.name}]" if ":" in self.name else self.name
        return any(entry in (name, f"{name}:{self.port}") for entry in entries)


@lru_cache(maxsize=1024)  # Every hit's URL is parsed several times, and hosts recur.
def _name_and_port(origin: str) -> tuple[str, int]:
    parts = urlsplit(origin)
    if parts.scheme not in _DEFAULT_PORTS or not (host := parts.hostname):
        raise ValueError("not an http or https URL")
    return ascii_host(host), parts.port or _DEFAULT_PORTS[parts.scheme]


def ascii_host(host: str) -> str:
    """The one spelling of a host name or IPv6 address. Anything else is a `ValueError`."""
    if ":" in host:
        return str(IPv6Address(host))
    name = unquote(host)
    if not name.isascii():
        import idna

        name = idna.encode(name, uts46=True).decode()
    name = name.lower().removesuffix(".")
    if len(name) > 253 or not _NAME.fullmatch(name):
        raise ValueError("not a host name")
    return name


def host_entry(text: str) -> str:
    """A `host`, `host:port` or URL from a setting, in the form that `Host.is_among` compares."""
    if text.count(":") > 1 and not re.search(r"[\[/]", text):
        text = f"[{text}]"
    parts = urlsplit(text if "//" in text else f"//{text}")
    name = ascii_host(parts.hostname or "")
    name = f"[{name}]" if ":" in name else name
    return f"{name}:{parts.port}" if parts.port else name
