"""A URL as typed, and whether a third party may be shown it."""

import re
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from searchweave.config import variable
from searchweave.hosts import Host

_PARAMETER = re.compile(r"[?&;#]([^=?&;#/]+)=([^?&;#]+)")
_SECRET_NAME = re.compile(
    r"(access|id|refresh|auth|api|private|oauth|session|security|bearer)?token|(api|access|secret|auth|subscription)key"
    r"|(oauth)?signature|sig|hmac|jwt|auth|authorization|pass(word|wd)|pwd|(client|api|app)?secret"
    r"|(j|php)?sess(ion)?id|x(amz|goog|oss|cos)(signature|credential|securitytoken)|(aws|oss)accesskeyid"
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


def why_private(url: str, private_hosts: Sequence[str]) -> str | None:
    """Why this URL must not leave the machine, if it must not."""
    host = Host.of(url)
    if "@" in urlsplit(url).netloc:
        return "the URL holds a user name or password"
    if host.is_among(private_hosts):
        return f"its host is in {variable('private_hosts')}"
    if not host.is_public:
        return "its host is not on the public internet"
    # Decoded first, since a signed link may be the value of another link's parameter.
    for name, value in _PARAMETER.findall(unquote(url)):
        plain = re.sub(r"[-_.]", "", name.lower())
        if _SECRET_NAME.fullmatch(plain) or (plain in _MAYBE_SECRET and len(value) >= _SECRET_CHARS):
            return f"the URL holds a credential or signature ({name[:40]})"
    return None
