"""The spend record, summed for its owner."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from searchweave.store.backend import MICRO, Tally


def summary(tallies: Sequence[Tally], budget_usd: float | None) -> dict[str, Any]:
    today = datetime.now(UTC).date().isoformat()
    names = sorted({tally.provider for tally in tallies})
    return {
        "since": min((tally.day for tally in tallies), default=None),
        "spend_usd": sum(tally.spend for tally in tallies) / MICRO,
        "today_usd": sum(tally.spend for tally in tallies if tally.day == today) / MICRO,
        "daily_budget_usd": budget_usd,
        "providers": [_of_provider(name, [tally for tally in tallies if tally.provider == name]) for name in names],
    }


def _of_provider(name: str, tallies: Sequence[Tally]) -> dict[str, Any]:
    total = Tally("", name, *map(sum, zip(*(tally[2:] for tally in tallies), strict=True)))
    return {
        "name": name,
        "calls": total.calls,
        "failures": total.failures,
        "mean_ms": round(total.milliseconds / max(total.calls, 1)),
        "spend_usd": total.spend / MICRO,
        "only_found": total.only_found,
        "only_found_per_usd": round(total.only_found * MICRO / total.spend, 1) if total.spend else None,
    }
