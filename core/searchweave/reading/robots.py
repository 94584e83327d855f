"""What a site's robots.txt allows, by RFC 9309."""

import asyncio
import zlib
from dataclasses import dataclass
from typing import Self

from protego import Protego

from searchweave.contract.text import duration
from searchweave.reading.scope import Address
from searchweave.reading.visit import Unread, Visit, text_of

AGENT = "searchweave"
MOST_BYTES = 500 * 2**10
# With a longer delay between requests, a call would end before it had read anything more.
LONGEST_DELAY_S = 5


@dataclass(frozen=True)
class Robots:
    """`why_closed` is set when nothing may be requested, whatever the rules say."""

    rules: Protego
    why_closed: str = ""

    @classmethod
    async def read(cls, visit: Visit, origin: str) -> Self:
        try:
            _, reply = await visit.get(
                f"{origin}/robots.txt", lambda to: to.origin == origin or to.path == "/robots.txt"
            )
        except Unread as unread:
            return cls(Protego(), f"robots.txt could not be read ({unread.failure.message})")
        if reply.status >= 500:
            return cls(Protego(), f"robots.txt could not be read ({reply.error})")
        try:
            rules = await asyncio.to_thread(lambda: Protego.parse(text_of(reply, MOST_BYTES)))
        except zlib.error:
            return cls(Protego(), "robots.txt could not be read (it is damaged)")
        delay_s = rules.crawl_delay(AGENT) or 0
        if delay_s > LONGEST_DELAY_S:
            return cls(rules, f"robots.txt asks for {duration(delay_s)} between requests")
        await visit.keep_delay(origin, delay_s if delay_s > 0 else 0)
        return cls(rules)

    def allows(self, address: Address) -> bool:
        return not self.why_closed and self.rules.can_fetch(address.url, AGENT)
