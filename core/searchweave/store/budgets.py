"""The budgets that are set, and what is left of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from searchweave.contract.text import dollars
from searchweave.store.backend import MICRO, Scope, Tally


@dataclass(frozen=True)
class Budget:
    """One provider's for each UTC month or, with no `provider`, everyone's for each UTC day."""

    usd: float
    origin: str
    provider: str | None = None

    @property
    def period(self) -> Scope:
        return "monthly" if self.provider else "daily"

    def covers(self, provider: str) -> bool:
        return self.provider in (None, provider)

    def left_usd(self, tallies: Sequence[Tally], today: str) -> float:
        period = today[:8] if self.provider else today
        spent = sum(tally.spend for tally in tallies if tally.day.startswith(period) and self.covers(tally.name))
        return max(round(self.usd * MICRO) - spent, 0) / MICRO

    def refusal(self, price_usd: float) -> str:
        whose, renewal = ("its", "on the 1st at") if self.provider else ("the", "at")
        return (
            f"{whose} {self.period} budget of {dollars(self.usd)} ({self.origin}) has no room for "
            f"{dollars(price_usd) if price_usd else 'any'} more; it starts again {renewal} 00:00 UTC"
        )


def utc_day(now: float) -> str:
    return datetime.fromtimestamp(now, UTC).date().isoformat()
