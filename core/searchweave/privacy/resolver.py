"""Asking this machine's resolver whether a name that looks public leads to an intranet."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv4Network

from searchweave.contract.hosts import Host

# A fake-IP proxy answers every look-up from this range, and makes up private IPv6 addresses too.
FAKE_IPS = IPv4Network("198.18.0.0/15")
MAX_LOOK_UPS = 128
REMEMBERED_S = 30


class Resolver:
    def __init__(self) -> None:
        # A look-up cannot be cancelled, so a silent name server would fill the default pool, which searches need.
        self._threads = ThreadPoolExecutor(MAX_LOOK_UPS, thread_name_prefix="look-up")
        self._recent: dict[str, asyncio.Future[bool]] = {}

    def is_private(self, name: str) -> asyncio.Future[bool]:
        """Starts the look-up at once. Callers share the future, so none may cancel it."""
        if name not in self._recent:
            loop = asyncio.get_running_loop()
            self._recent[name] = loop.run_in_executor(self._threads, _is_private, name)
            self._recent[name].add_done_callback(lambda _: loop.call_later(REMEMBERED_S, self._recent.pop, name))
        return self._recent[name]

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


def _is_private(name: str) -> bool:
    try:
        answers = [Host(str(each[4][0]), 0) for each in socket.getaddrinfo(name, 443, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return False
    if any(map(_is_fake, answers)):
        answers = [answer for answer in answers if ":" not in answer.name and not _is_fake(answer)]
    return not all(answer.is_public for answer in answers)


def _is_fake(host: Host) -> bool:
    return isinstance(host.address, IPv4Address) and host.address in FAKE_IPS
