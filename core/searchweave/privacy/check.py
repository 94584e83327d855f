"""What must not go to a remote service: credentials, and addresses on an intranet."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple
from urllib.parse import unquote

from searchweave.config.redaction import MASK
from searchweave.config.sources import variable
from searchweave.contract.hosts import Host
from searchweave.privacy.credentials import credentials_in, without_secrets
from searchweave.privacy.resolver import Resolver

# A name with no answer by then counts as public, since behind a proxy no name may resolve.
LOOK_UP_TIMEOUT_S = 2
# Like localhost, these are the same on every network, so they tell nobody anything.
_UNIVERSAL_NAMES = (".localhost", ".docker.internal", "metadata.google.internal", "kubernetes.default.svc")
_ADDRESS = re.compile(r"(?<![\w.-])([a-zA-Z][\w+]*://)?((?:[\w-][\w.-]*+|\[[\da-fA-F:.]+\])(?::\d+)?)(/[\w~%])?")
_LISTED = f"a host that is in {variable('private_hosts')}"
_INTRANET = "an address that is not on the public internet"


class _Mention(NamedTuple):
    """Something in a text that could be a host."""

    host: Host
    has_scheme: bool
    has_path: bool


class Privacy:
    """Each answer names what a text holds that must be withheld, without repeating it, or is None."""

    def __init__(self, private_hosts: Sequence[str], own_secrets: Sequence[str]) -> None:
        self._entries = private_hosts
        self._listed = [Host.of(f"http://{entry}") for entry in private_hosts]
        self._own_secrets = own_secrets
        self._resolver = Resolver()

    async def check_url(self, url: str) -> str | None:
        """For a page to read."""
        return self.check_url_as_written(url) or await self._resolves_privately([Host.of(url)])

    def check_url_as_written(self, url: str) -> str | None:
        """The part of `check_url` that needs no look-up."""
        host = Host.of(url)
        return self._written_in(url) or (_LISTED if self._is_listed(host) else None if host.is_public else _INTRANET)

    def start_look_up(self, url: str) -> None:
        """Gives a slow name server more time before `check_url` needs its answer."""
        self._resolver.is_private(Host.of(url).name)

    async def check_text(self, text: str) -> str | None:
        """For a query. Error messages are full of local addresses, so only a page on a named host counts there."""
        if found := self._written_in(text):
            return found
        if "://" not in unquote(text):
            return None
        hosts = [each.host for each in _mentions(text) if each.has_scheme and each.has_path and _is_named(each.host)]
        return await self._resolves_privately(hosts) if all(host.is_public for host in hosts) else _INTRANET

    def masked(self, text: str, *, only_own: bool = False) -> str:
        """The text as a reply may repeat it. With `only_own`, a signed link still works afterwards."""
        if only_own:
            return reduce(lambda masked, secret: masked.replace(secret, MASK), self._own_secrets, text)
        return without_secrets(text, self._own_secrets)

    def close(self) -> None:
        self._resolver.close()

    async def _resolves_privately(self, hosts: Sequence[Host]) -> str | None:
        look_ups = {self._resolver.is_private(host.name) for host in hosts}
        done = (await asyncio.wait(look_ups, timeout=LOOK_UP_TIMEOUT_S))[0] if look_ups else set()
        return _INTRANET if any(look_up.result() for look_up in done) else None

    def _written_in(self, text: str) -> str | None:
        if credential := next(credentials_in(text, self._own_secrets), None):
            return credential.what
        return _LISTED if self._listed and any(map(self._gives_away, _mentions(text))) else None

    def _gives_away(self, mention: _Mention) -> bool:
        """A listed host that could be anybody's, such as `wiki` or an IP address, counts only with a path."""
        host = mention.host
        if _is_named(host):
            return self._is_listed(host)
        is_this_machine = host.name == "localhost" or bool(host.address and host.address.is_loopback)
        return mention.has_path and (host.is_among(self._entries) if is_this_machine else self._is_listed(host))

    def _is_listed(self, host: Host) -> bool:
        """On any port. A dotted name covers its subdomains."""
        return any(
            host.name == each.name or (_is_named(each) and host.name.endswith(f".{each.name}")) for each in self._listed
        )


def _mentions(text: str) -> Iterator[_Mention]:
    for scheme, origin, path in _ADDRESS.findall(unquote(text)):
        with suppress(ValueError):
            web_scheme = "https" if scheme.lower() == "https://" else "http"
            yield _Mention(Host.of(f"{web_scheme}://{origin.rstrip('.')}"), bool(scheme), bool(path))


def _is_named(host: Host) -> bool:
    """Whether its name is somebody's own, unlike an IP address, `db` or `host.docker.internal`."""
    return "." in host.name and not host.address and not host.name.endswith(_UNIVERSAL_NAMES)
