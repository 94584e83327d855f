"""Reads pages from this machine, and lends its address guard and its parsers to other local readers.

A parser's process imports this package too, so everything heavy, the core included, is imported on first use.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from searchweave import FetchResponse

__all__ = ["checked_addresses", "convert"]


async def checked_addresses(url: str, private_hosts: list[str], from_page: bool = False) -> list[str]:
    """The only addresses to connect to for `url`. Raises ProviderError if it must not be read.

    The list is empty if the name does not resolve here, though a proxy may know it. `from_page` says that a
    redirect or a page gave the URL, not the user. It changes only the advice in a refusal.
    """
    from searchweave_direct import addresses

    return await addresses.checked_addresses(url, private_hosts, from_page)


async def convert(url: str, content_type: str, body: bytes) -> FetchResponse:
    """The text of a download from `url`. Makes no request. Raises ProviderError if it is unreadable or too large."""
    from searchweave_direct import reading

    return await reading.convert(url, content_type, body)
