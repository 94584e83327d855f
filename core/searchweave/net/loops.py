"""Noticing that a provider's address leads back to this process.

A request names every searchweave that its call has passed through, so one may still use another as a provider.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import httpx

HEADER = "Searchweave-Via"
MOST_HOPS = 8

_OWN_ID = os.urandom(8).hex()
_earlier_ids = ContextVar[tuple[str, ...]]("earlier_ids", default=())


async def mark_request(request: httpx.Request) -> None:
    request.headers[HEADER] = ", ".join((*_earlier_ids.get(), _OWN_ID))


def has_looped(headers: Mapping[str, str]) -> bool:
    """Whether a request has been here before. The calls that the current task goes on to make carry its marks."""
    ids = tuple(re.findall("[0-9a-f]{16}", headers.get(HEADER, "")))
    _earlier_ids.set(ids)
    return _OWN_ID in ids or len(ids) > MOST_HOPS
