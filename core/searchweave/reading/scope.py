"""Which addresses belong to the part of a site that a caller named."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, quote, unquote, urljoin, urlsplit

from searchweave.contract.hosts import Host
from searchweave.privacy.reach import Reach

LONGEST_URL = 2000

_FILES = (
    "png jpe?g gif svg webp avif ico bmp tiff? mp3 mp4 webm ogg wav mov woff2? ttf otf eot "
    "zip gz tgz bz2 xz zst 7z rar tar jar whl deb rpm dmg exe msi apk iso epub js mjs css map wasm"
)
# Media, archives and scripts, and the source listings of Sphinx, Javadoc, rustdoc and Doxygen.
_NO_PAGE = re.compile(
    rf"\.({_FILES.replace(' ', '|')})$|(^|/)(_sources|_modules|src-html)/|\.rs\.html$|_8\w+_source\.html$",
    re.IGNORECASE,
)
# A server may decode an escaped slash, or take a backslash for one, and only then resolve the dots.
_CLIMBS = re.compile(r"[/\\]\.\.([/\\;]|$)")


class Address(NamedTuple):
    """A URL in one spelling, without its fragment."""

    origin: str
    path: str
    query: str = ""

    @classmethod
    def of(cls, url: str) -> Self | None:
        """None unless it is an http or https URL with no user name."""
        with suppress(ValueError):
            host, parts = Host.of(url), urlsplit(url)
            if "@" not in parts.netloc:
                name = f"[{host.name}]" if ":" in host.name else host.name
                port = "" if (parts.scheme, host.port) in (("http", 80), ("https", 443)) else f":{host.port}"
                path = re.sub("%[0-9a-fA-F]{2}", _plainest_escape, quote(parts.path, safe="/%:@!$&'()*+,;="))
                if "/." in path:
                    path = urlsplit(urljoin("http://host/", f".{path}")).path
                return cls(f"{parts.scheme}://{name}{port}", path or "/", parts.query)
        return None

    @property
    def url(self) -> str:
        return f"{self.origin}{self.path}?{self.query}" if self.query else self.origin + self.path

    @property
    def key(self) -> str:
        """The same for a folder, with or without its slash, and for its index page."""
        return f"{self.origin}{re.sub(r'/(index[.]html?)?$', '', self.path)}?{self.query}"

    @property
    def parameters(self) -> frozenset[str]:
        return frozenset(name for name, _ in parse_qsl(self.query.replace(";", "&"), keep_blank_values=True))


class Scope(NamedTuple):
    prefix: Address
    parameters: frozenset[str]
    reach: Reach

    @classmethod
    def around(cls, first: Address, links: Iterable[str], reach: Reach) -> Self:
        """A page stands for its folder, unless its links show that it is a folder itself."""
        below = cls(Address(first.origin, first.path.removesuffix("/") + "/"), first.parameters, reach)
        if any(below._is_above(link) and link.key != first.key for link in filter(None, map(Address.of, links))):
            return below
        return below._replace(prefix=Address(first.origin, first.path.rpartition("/")[0] + "/"))

    def admits(self, address: Address) -> bool:
        """Other parameters than the first page's may sort a list without end, or delete something."""
        return (
            self._is_above(address)
            and (not address.query or address.parameters == self.parameters)
            and len(address.url) <= LONGEST_URL
            and not _NO_PAGE.search(address.path.removeprefix(self.prefix.path))
            and not self.reach.refusal(address.url)
        )

    def _is_above(self, address: Address) -> bool:
        is_below = address.origin == self.prefix.origin and address.path.startswith(self.prefix.path)
        return is_below and not _CLIMBS.search(unquote(unquote(address.path)))


def _plainest_escape(escape: re.Match[str]) -> str:
    return quote(bytes.fromhex(escape[0][1:]), safe="")
