"""Which addresses a URL may be read from. An agent can be talked into asking for any URL."""

import asyncio
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from ipaddress import IPv4Address, IPv4Network
from urllib.parse import urlsplit

from searchweave import Host, ProviderError

# A fake-IP proxy answers every look-up from this range, and maps the address back to the name when it is used.
FAKE_IPS = IPv4Network("198.18.0.0/15")
LOOK_UP_TIMEOUT_S = 5
MAX_LOOK_UPS = 32


async def checked_addresses(url: str, private_hosts: list[str], from_page: bool) -> list[str]:
    """The only addresses to connect to: none if the name does not resolve here, though a proxy may know it."""
    try:
        host = Host.of(url)
    except ValueError:
        raise ProviderError("unreadable", "refused: not a valid http or https URL") from None
    if "@" in urlsplit(url).netloc:
        raise ProviderError("unreadable", "refused: the URL holds a user name or password")
    admitted = host.is_among(private_hosts)
    # The list is empty when the fetch's own URL is not on it, and then no entry would let its page lead here.
    can_list = bool(private_hosts) or not from_page
    if not (admitted or host.is_public):
        raise _refusal(host, "is not a public host", can_list)
    if host.address:
        return [host.name if ":" in host.name else str(host.address)]

    answers = await _resolve(host)
    if any(_is_fake(answer) and ":" not in answer.name for answer in answers):
        # A fake-IP proxy makes up IPv6 answers too, from private ranges that cannot be told from real ones.
        answers = [answer for answer in answers if ":" not in answer.name]
    for answer in answers:
        if not (admitted or answer.is_public or _is_fake(answer)):
            raise _refusal(host, f"resolves to {answer.name}, which is not a public address", can_list)
    # IPv4 first, since an IPv6 route is more often dead, and each dead address costs the whole connect timeout.
    return sorted((answer.name for answer in answers), key=lambda address: ":" in address)


async def _resolve(host: Host) -> list[Host]:
    threads = _look_up_threads(os.getpid())
    try:
        async with asyncio.timeout(LOOK_UP_TIMEOUT_S):
            records = await asyncio.get_running_loop().run_in_executor(
                threads, socket.getaddrinfo, host.name, host.port, socket.AF_UNSPEC, socket.SOCK_STREAM
            )
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(Host(str(address[0]), host.port) for *_, address in records))


@cache
def _look_up_threads(process_id: int) -> ThreadPoolExecutor:
    """A look-up cannot be cancelled, so a silent name server would fill the default pool, which searches need too.

    A forked child gets a new pool, since it lacks the parent's threads.
    """
    return ThreadPoolExecutor(MAX_LOOK_UPS, thread_name_prefix="direct-look-up")


def _is_fake(host: Host) -> bool:
    return isinstance(host.address, IPv4Address) and host.address in FAKE_IPS


def _refusal(host: Host, reason: str, can_list: bool) -> ProviderError:
    if not can_list:
        return ProviderError("unreadable", f"refused: {host.name} {reason}, and a public page may not lead there")
    if _is_fake(host):
        reason += f" (a fake-IP proxy's {FAKE_IPS} is read only through a host name)"
    entry = f"[{host.name}]:{host.port}" if ":" in host.name else f"{host.name}:{host.port}"
    remedy = f"the user can admit it by adding {entry} to SEARCHWEAVE_PRIVATE_HOSTS"
    return ProviderError("unreadable", f"refused: {host.name} {reason}; {remedy}")
