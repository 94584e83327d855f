"""Domain filters: a host that covers its subdomains, and perhaps a path that covers whole segments."""

import posixpath
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote, urlsplit

from searchweave.contract.hosts import Host, ascii_host
from searchweave.contract.text import one_line

MAX_DOMAINS = 200
MAX_DOMAIN_CHARS = 1000


def parse_domain(text: str) -> str:
    """The one spelling of a filter value, in which no character can act as an operator."""
    typed = re.sub(r"(?i)^(site:)?(https?://)?(\*?\.)?", "", text.strip().strip("<>\"'"))
    host, _, path = typed.partition("/")
    try:
        if len(typed) > MAX_DOMAIN_CHARS or re.search(r"[\s?#\\]", typed) or "*" in path.rstrip("*"):
            raise ValueError
        host = re.sub(r":\d+$", "", host)
        host = ascii_host(host[1:-1]) if re.fullmatch(r"\[.*:.*\]", host) else ascii_host(host.replace(":", " "))
        if host.startswith("-"):
            raise ValueError
    except ValueError:
        example = "such as example.org or example.org/docs"
        raise ValueError(f"'{one_line(text, 60)}' is not one host with an optional path, {example}") from None
    return re.sub(r"^www\.(?=.*\.)", "", _spelling(host)) + _path(path.rstrip("*"))


def place_of(url: str) -> str:
    """A URL in the spelling of a filter value."""
    return _spelling(Host.of(url).name) + _path(urlsplit(url).path)


def covers(domains: Iterable[str], place: str) -> bool:
    host, _, path = place.partition("/")
    for domain in domains:
        outer_host, _, outer_path = domain.partition("/")
        if _is_under(host, outer_host) and _starts_with(path, outer_path):
            return True
    return False


def intersection(first: Iterable[str], second: list[str]) -> list[str]:
    """The places that both lists cover."""
    shared = []
    for host, _, path in (domain.partition("/") for domain in first):
        for other_host, _, other_path in (domain.partition("/") for domain in second):
            outer_host, inner_host = sorted((host, other_host), key=len)
            outer_path, inner_path = sorted((path, other_path), key=len)
            if _is_under(inner_host, outer_host) and _starts_with(inner_path, outer_path):
                shared.append(f"{inner_host}/{inner_path}".removesuffix("/"))
    return list(dict.fromkeys(shared))


def _spelling(name: str) -> str:
    """An IP address can be written in many ways, which must all meet the same filter."""
    name = name if name in ("::", "::1") else str(Host(name, 0).address or name)
    return f"[{name}]" if ":" in name else name


def _is_under(host: str, outer: str) -> bool:
    return f".{host}".endswith(f".{outer}")


def _starts_with(path: str, prefix: str) -> bool:
    return not prefix or f"{path}/".startswith(f"{prefix}/")


def _path(path: str) -> str:
    return quote(posixpath.normpath("/" + unquote(path).lstrip("/")), safe="/@").rstrip("/")
