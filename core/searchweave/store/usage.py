"""The spend record, summed for its owner."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from searchweave.store.backend import MICRO, Tally
from searchweave.store.budgets import Budget


def summary(tallies: Sequence[Tally], budgets: Sequence[Budget], today: str, since: str | None) -> dict[str, Any]:
    """`since` narrows the totals and the providers' figures, but not what is left of a budget."""
    wanted = [tally for tally in tallies if tally.day >= (since or "")]
    names = sorted({tally.name for tally in wanted})
    return {
        "since": since or min((tally.day for tally in tallies), default=None),
        "spend_usd": sum(tally.spend for tally in wanted) / MICRO,
        "today_usd": spent_usd(tallies, today),
        "daily_budget_usd": next((budget.usd for budget in budgets if budget.period == "daily"), None),
        "budgets": [
            {
                "provider": each.provider,
                "period": each.period,
                "budget_usd": each.usd,
                "left_usd": each.left_usd(tallies, today),
            }
            for each in budgets
        ],
        "providers": [_of_provider(name, [tally for tally in wanted if tally.name == name]) for name in names],
    }


def by_caller(
    everyones: Sequence[Tally], named: Sequence[Tally], today: str, since: str | None
) -> list[dict[str, Any]]:
    """What no named caller spent comes last, with no name, so the rows add up to the whole record."""
    rest = [*everyones, *(Tally(each.day, "", -each.calls, -each.failures, spend=-each.spend) for each in named)]
    groups = {name: [each for each in named if each.name == name] for name in sorted({each.name for each in named})}
    rows = []
    for name, tallies in (*groups.items(), (None, rest)):
        total = reduce(Tally.plus, (each for each in tallies if each.day >= (since or "")), Tally("", ""))
        if total.calls or total.spend:
            figures = {"calls": total.calls, "failures": total.failures, "spend_usd": total.spend / MICRO}
            rows.append({"name": name, **figures, "today_usd": spent_usd(tallies, today)})
    return rows


def spent_usd(tallies: Sequence[Tally], day: str) -> float:
    return sum(tally.spend for tally in tallies if tally.day == day) / MICRO


def _of_provider(name: str, tallies: Sequence[Tally]) -> dict[str, Any]:
    total = reduce(Tally.plus, tallies)
    return {
        "name": name,
        "calls": total.calls,
        "failures": total.failures,
        "mean_ms": round(total.milliseconds / max(total.calls, 1)),
        "spend_usd": total.spend / MICRO,
        "only_found": total.only_found,
        "only_found_per_usd": round(total.only_found * MICRO / total.spend, 1) if total.spend else None,
    }
