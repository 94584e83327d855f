"""Keeping keys and passwords out of everything that we write."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable
from urllib.parse import quote, quote_plus, unquote

from pydantic import BaseModel, SecretStr

from searchweave.contract.text import one_line, well_formed

MASK = "[redacted]"


class Redactor:
    """Masks every key and password in a message of ours."""

    def __init__(self, keys: Iterable[str], passwords: Iterable[str]) -> None:
        self.secrets = [*keys, *passwords]
        self._spellings = spellings(secret for secret in self.secrets if len(secret) >= 4)

    def message(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, MASK)
        return text

    def line(self, text: str, limit: int = 1000) -> str:
        """A message on one line. It is masked before it is cut, since a part of a key would not be recognised."""
        return one_line(well_formed(self.message(text)), limit)


def keys_in(settings: BaseModel) -> list[str]:
    secrets = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
    return secrets + [value for name, value in settings if name == "api_key" and isinstance(value, str)]


def passwords_in(urls: Iterable[str | None]) -> list[str]:
    """The password of each URL that has one, as typed, decoded, and as HTTP basic authentication sends it."""
    passwords = []
    for url in urls:
        if found := re.match(r"(?:\w+://)?([^:/@]*):(?!//)(.*)@", url or ""):
            basic = b64encode(unquote(f"{found[1]}:{found[2]}").encode(errors="replace")).decode()
            passwords += [found[2], unquote(found[2]), basic]
    return passwords


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=//).*@|\?.*", "", url)


def spellings(secrets: Iterable[str]) -> list[str]:
    """Each as it is, in a URL and in JSON. The longest come first, since one may hold another."""
    found = set()
    for secret in secrets:
        raw = secret.encode(errors="replace")
        found |= {secret, quote(raw), quote(raw, safe=""), quote_plus(raw), json.dumps(secret)[1:-1]}
    return sorted(found, key=len, reverse=True)
