"""A URL as typed, and whether a third party may be shown it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from searchweave.config.sources import variable
from searchweave.contract.hosts import Host

_PARAMETER = re.compile(r"[?&;#]([^=?&;#/]+)=([^?&;#]+)")
_SECRET_NAME = re.compile(
    r"(?<!page)(?<!next)(?<!skip)(?<!continuation)token$|(signature|secret|pass(word|wd)|credential|jwt|hmac)$"
    r"|(api|app|access|secret|auth|subscription)key(id)?$|^(sig|pwd|(temp)?auth|authorization|(j|php)?sess(ion)?id)$"
)
# Often harmless, so these count only with a value that is long enough to be a secret.
_MAYBE_SECRET = ("key", "code", "sign", "ticket", "rlkey")
_SECRET_CHARS = 20


def parse_url(text: str) -> str:
    """An http or https URL, from one with no scheme or with quotes or brackets around it. Else a `ValueError`."""
    url = text.strip().strip("\ufeff\u200b")
    while len(url) > 1 and url[0] + url[-1] in ("<>", '""', "''", "``"):
        url = url[1:-1].strip()
    if not re.match(r"[a-zA-Z][\w+.-]*:(?!\d+([/?#]|$))", url):
        url = "https://" + url.removeprefix("//")
    url = re.sub(r"^https?", lambda scheme: scheme[0].lower(), url, flags=re.IGNORECASE).replace(" ", "%20")
    Host.of(url)
    return url


def split_fragment(url: str) -> tuple[str, str]:
    """The address that a provider is sent, and the fragment. A `#/` or `#!` route belongs to the address."""
    address, _, fragment = url.partition("#")
    address = re.sub(r"^[^/]*//[^/?@]*(?=[/?]|$)", lambda origin: origin[0].lower(), address)
    if route := re.match(r"[/!].*?(?=#|:~:|$)", fragment):
        return f"{address}#{route[0]}", fragment[route.end() :].removeprefix("#")
    return address, fragment


def why_private(url: str, private_hosts: Sequence[str]) -> str | None:
    """Why this URL must not leave the machine, if it must not."""
    return _why_secret(url, private_hosts) or (
        None if Host.of(url).is_public else "its host is not on the public internet"
    )


def why_private_within(text: str, private_hosts: Sequence[str]) -> str | None:
    """The same for the URLs in a search. A mere local address, such as http://localhost:3000, is no secret there."""
    for url in re.findall(r"""(?i)https?://[^\s"'<>]+""", text):
        with suppress(ValueError):
            if why := _why_secret(url, private_hosts):
                return why
    return None


def _why_secret(url: str, private_hosts: Sequence[str]) -> str | None:
    if Host.of(url).is_among(private_hosts):
        return f"its host is in {variable('private_hosts')}"
    if "@" in urlsplit(url).netloc:
        return "the URL holds a user name or password"
    # Decoded first, since a signed link may be the value of another link's parameter.
    for name, value in _PARAMETER.findall(unquote(url)):
        plain = re.sub(r"[-_.$]", "", name.lower())
        if _SECRET_NAME.search(plain) or (plain in _MAYBE_SECRET and len(value) >= _SECRET_CHARS):
            return f"the URL holds a credential or signature ({name[:40]})"
    return None
