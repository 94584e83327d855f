"""Which proxy, if any, carries a request. httpx's own reading fails on `socks://` and on IPv6 in `NO_PROXY`."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address, ip_network
from typing import Self
from urllib.parse import urlsplit

from searchweave.errors import ConfigError

_SCHEMES = {"http": "http", "https": "https", "socks": "socks5h", "socks5": "socks5", "socks5h": "socks5h"}


@dataclass(frozen=True)
class Proxies:
    by_scheme: Mapping[str, str]
    bypassed: tuple[str, ...] = ()

    @classmethod
    def choose(cls, proxy: str | None, no_proxy: Iterable[str], system: Mapping[str, str]) -> Self:
        """`proxy` overrides the system's, which are in the form of `urllib.request.getproxies`."""
        if proxy:
            by_scheme = {"all": _proxy_url(proxy, "SEARCHWEAVE_PROXY")}
        else:
            schemes = [scheme for scheme in ("http", "https", "all") if system.get(scheme)]
            by_scheme = {scheme: _proxy_url(system[scheme], f"{scheme.upper()}_PROXY") for scheme in schemes}
        entries = [*no_proxy, *re.split(r"[,;\s]+", system.get("no", ""))]
        return cls(by_scheme, tuple(entry.lower() for entry in entries if entry))

    def for_host(self, scheme: str, host: str, port: int | None) -> str | None:
        proxy = self.by_scheme.get(scheme) or self.by_scheme.get("all")
        port = port or (443 if scheme == "https" else 80)
        return None if not proxy or any(_covers(entry, host, port) for entry in self.bypassed) else proxy


def _proxy_url(text: str, variable: str) -> str:
    text = text.strip()
    with suppress(ValueError, KeyError):
        parts = urlsplit(text if "://" in text else f"http://{text}")
        if parts.hostname and parts.port != 0:
            return f"{_SCHEMES[parts.scheme]}://{parts.netloc}"
    raise ConfigError(
        f"{variable} must be an http://, https:// or socks5:// address, such as http://proxy.example:8080"
    )


def _covers(entry: str, host: str, port: int) -> bool:
    if entry == "*":
        return True
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d+)", entry):
        return int(with_port[2]) == port and _covers(with_port[1], host, port)
    try:
        return ip_address(host) in ip_network(re.sub(r"[\[\]]", "", entry), strict=False)
    except ValueError:
        return f".{host}".endswith("." + entry.lstrip("*."))
