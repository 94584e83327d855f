"""A URL as typed, and as a provider is sent it."""

import re
from urllib.parse import unquote, urlsplit

from searchweave.contract.hosts import Host

# Some of these endings are countries' too, but those that sites use widely, such as .rs and .sh, are left out.
_FILE_NAME = re.compile(
    r"(?i)(\.{0,2}|~)/(?!/).*|[a-z]:\\.*|[^/:]+\.(md|txt|rst|pdf|html?|xml|json|ya?ml|toml|csv|docx?|xlsx?|pptx?|py|js|ts)"
)


def is_file_name(text: str) -> bool:
    """Whether a text with no scheme is more likely a file on this machine than a site."""
    return bool(_FILE_NAME.fullmatch(_unwrapped(text)))


def parse_url(text: str) -> str:
    """An http or https URL, from one with no scheme or with quotes or brackets around it. Else a `ValueError`."""
    url = _unwrapped(text)
    if not re.match(r"[a-zA-Z][\w+.-]*:(?!\d+([/?#]|$))", url):
        url = "https://" + url.removeprefix("//")
    url = re.sub(r"^https?", lambda scheme: scheme[0].lower(), url, flags=re.IGNORECASE).replace(" ", "%20")
    Host.of(url)
    return url


def split_fragment(url: str) -> tuple[str, str]:
    """The address that a provider is sent, and the fragment. A `#/` or `#!` route belongs to the address.

    After the name of a JSON or YAML file, `#/` begins a pointer to a key.
    """
    address, _, fragment = url.partition("#")
    address = re.sub(r"^[^/]*//[^/?@]*(?=[/?]|$)", lambda origin: origin[0].lower(), address)
    is_data = address.partition("?")[0].lower().endswith((".json", ".yaml", ".yml"))
    if not is_data and (route := re.match(r"[/!].*?(?=#|:~:|$)", fragment)):
        return f"{address}#{route[0]}", fragment[route.end() :].removeprefix("#")
    return address, fragment


def is_another_page(url: str, other: str) -> bool:
    """Whether two addresses differ in more than scheme, `www`, a final slash, escapes or fragment."""

    def page(address: str) -> tuple[str, ...]:
        parts = urlsplit(address)
        port = "" if parts.port in (None, 80, 443) else str(parts.port)
        return Host.of(address).name.removeprefix("www."), port, unquote(parts.path).rstrip("/"), unquote(parts.query)

    try:
        return page(url) != page(other)
    except ValueError:  # A reader gave something that is no address.
        return False


def _unwrapped(text: str) -> str:
    url = text.strip().strip("\ufeff\u200b")
    while len(url) > 1 and url[0] + url[-1] in ("<>", '""', "''", "``"):
        url = url[1:-1].strip()
    return url
