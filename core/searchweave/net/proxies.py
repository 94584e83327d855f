"""Which proxy, if any, carries a request. httpx's own reading fails on `socks://` and on IPv6 in `NO_PROXY`."""

import re
import urllib.request
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from ipaddress import ip_address, ip_network
from typing import Self
from urllib.parse import quote, unquote, urlsplit

from searchweave.config.settings import names_in
from searchweave.config.sources import is_unset, tidy
from searchweave.contract.errors import ConfigError
from searchweave.contract.hosts import ascii_host

_SCHEMES = {"http": "http", "https": "https", "socks": "socks5h", "socks5": "socks5", "socks5h": "socks5h"}


@dataclass(frozen=True)
class Proxies:
    by_scheme: Mapping[str, str]
    bypassed: tuple[str, ...] = ()
    # The proxies that came from the settings of Windows or macOS, which keep their own list of exceptions.
    of_system: frozenset[str] = frozenset()

    @classmethod
    def from_environment(cls, proxy: str | None, no_proxy: Iterable[str], environ: Mapping[str, str]) -> Self:
        """`proxy`, else the variables in `environ`, else those of the process, else the system's settings."""
        # Sorting puts a lower-case name last, so that it wins, as is usual.
        names = [name for name in sorted(environ) if name.lower().endswith("_proxy")]
        given = {name.lower().removesuffix("_proxy"): environ[name] for name in names}
        chosen = cls.choose(proxy, no_proxy, urllib.request.getproxies() | given)
        variables = urllib.request.getproxies_environment() | given
        of_system = [url for scheme, url in chosen.by_scheme.items() if not proxy and scheme not in variables]
        return replace(chosen, of_system=frozenset(of_system))

    @classmethod
    def choose(cls, proxy: str | None, no_proxy: Iterable[str], system: Mapping[str, str]) -> Self:
        """`proxy` overrides `system`, which has the form that `urllib.request.getproxies` returns."""
        system = {name: tidy(value) for name, value in system.items() if not is_unset(tidy(value))}
        if proxy:
            by_scheme = {"all": _proxy_url(proxy, "SEARCHWEAVE_PROXY (or proxy in the config file)")}
        else:
            schemes = [scheme for scheme in ("http", "https", "all") if scheme in system]
            by_scheme = {scheme: _proxy_url(system[scheme], f"{scheme.upper()}_PROXY") for scheme in schemes}
        entries = [*no_proxy, *names_in(system.get("no", ""))]
        return cls(by_scheme, tuple(entries))

    def for_url(self, url: str) -> str | None:
        parts = urlsplit(url)
        return self.for_host(parts.scheme, parts.hostname or "", parts.port)

    def for_host(self, scheme: str, host: str, port: int | None) -> str | None:
        """If there are proxies `of_system`, this may block, since the system may resolve the name."""
        proxy = self.by_scheme.get(scheme) or self.by_scheme.get("all")
        port = port or (443 if scheme == "https" else 80)
        if not proxy or any(_covers(entry, host, port) for entry in self.bypassed):
            return None
        if proxy in self.of_system and urllib.request.proxy_bypass(host):
            return None
        # A proxy on another machine would take our loopback for its own.
        return None if _is_loopback(host) and not _is_loopback(urlsplit(proxy).hostname or "") else proxy


def _proxy_url(text: str, variable: str) -> str:
    scheme, rest = text.split("://", 1) if "://" in text else ("http", text)
    credentials, at, address = rest.rpartition("@")  # A password is often typed with its #, / or @ unescaped.
    with suppress(ValueError, KeyError):
        parts = urlsplit(f"//{address}")
        if ascii_host(parts.hostname or "") and parts.port != 0:
            escaped = ":".join(quote(unquote(part), safe="") for part in credentials.split(":", 1))
            return f"{_SCHEMES[scheme.lower()]}://{escaped}{at}{parts.netloc}"
    raise ConfigError(
        f"{variable} must be an http://, https:// or socks5:// address, such as http://proxy.example:8080"
    )


def _is_loopback(host: str) -> bool:
    return any(_covers(entry, host, 0) for entry in ("localhost", "127.0.0.0/8", "::1"))


def _covers(entry: str, host: str, port: int) -> bool:
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d+)", entry):
        return int(with_port[2]) == port and _covers(with_port[1], host, port)
    try:
        return ip_address(host) in ip_network(re.sub(r"[\[\]]", "", entry), strict=False)
    except ValueError:
        name = entry.removeprefix("*.").strip(".")
        return fnmatchcase(host, name) if "*" in name else f".{host.rstrip('.')}".endswith(f".{name}")
