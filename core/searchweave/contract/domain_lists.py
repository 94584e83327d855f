"""The sites that the owner has barred, whoever asks and however a reader gets there."""

from collections.abc import Sequence
from dataclasses import dataclass

from searchweave.contract.domains import covers, place_of
from searchweave.contract.errors import ProviderError

BLOCK_SETTING, ALLOW_SETTING = "SEARCHWEAVE_BLOCK_DOMAINS", "SEARCHWEAVE_ALLOW_DOMAINS"


@dataclass(frozen=True)
class DomainLists:
    """Both are spelt as domain filters are. Blocking wins, and an empty `allowed` allows all."""

    blocked: Sequence[str] = ()
    allowed: Sequence[str] = ()

    def barring_setting(self, url: str) -> str | None:
        if self.blocked and covers(self.blocked, place_of(url)):
            return BLOCK_SETTING
        return ALLOW_SETTING if self.allowed and not covers(self.allowed, place_of(url)) else None

    def refusal(self, url: str) -> str | None:
        if not (setting := self.barring_setting(url)):
            return None
        host = place_of(url).partition("/")[0]
        what = host if self.by_host().barring_setting(url) == setting else f"this part of {host}"
        return f"refused: {what} is barred by {setting}"

    def check(self, url: str) -> None:
        """For a local reader, before each request. After this error no other reader is asked."""
        try:
            refusal = self.refusal(url)
        except ValueError:
            raise ProviderError("unreadable", "refused: not a valid http or https URL") from None
        if refusal:
            raise ProviderError("unreadable", refusal, obstacle="barred")

    def by_host(self) -> "DomainLists":
        """Bars only the hosts on which every path is barred, as a guard that sees no paths must."""
        blocked = [domain for domain in self.blocked if "/" not in domain]
        return DomainLists(blocked, [domain.partition("/")[0] for domain in self.allowed])
