"""The budgets that are set, and what is left of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from searchweave.contract.text import dollars
from searchweave.store.backend import MICRO, Scope, Tally
from searchweave.store.tokens import Token


@dataclass(frozen=True)
class Budget:
    """One provider's for each UTC month or, with no `provider`, for each UTC day everyone's or one `caller`'s."""

    usd: float
    origin: str
    provider: str | None = None
    caller: str | None = field(default=None, kw_only=True)

    @classmethod
    def of_token(cls, token: Token | None) -> "Budget | None":
        if not token or token.daily_budget_usd is None:
            return None
        return cls(token.daily_budget_usd, f"--daily-budget-usd of the token {token.name}", caller=token.name)

    @property
    def period(self) -> Scope:
        return "monthly" if self.provider else "daily"

    def covers(self, provider: str) -> bool:
        return self.provider in (None, provider)

    def left_usd(self, tallies: Sequence[Tally], today: str) -> float:
        """The tallies are by caller for a caller's budget, and else by provider."""
        period, whose = today[:8] if self.provider else today, self.provider or self.caller
        spent = sum(tally.spend for tally in tallies if tally.day.startswith(period) and whose in (None, tally.name))
        return max(round(self.usd * MICRO) - spent, 0) / MICRO

    def refusal(self, price_usd: float) -> str:
        whose, renewal = ("its", "on the 1st at") if self.provider else ("the", "at")
        return (
            f"{whose} {self.period} budget of {dollars(self.usd)} ({self.origin}) has no room for "
            f"{dollars(price_usd) if price_usd else 'any'} more; it starts again {renewal} 00:00 UTC"
        )


def utc_day(now: float) -> str:
    return datetime.fromtimestamp(now, UTC).date().isoformat()
