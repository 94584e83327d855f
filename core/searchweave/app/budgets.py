"""Which budgets bind. One that cannot be kept stops the paid calls that it was meant for, or else is warned of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from searchweave.app.samples import sample_prices
from searchweave.config.ignored import Ignored
from searchweave.config.settings import Settings
from searchweave.config.sources import Config, variable
from searchweave.providers.discovery import UsableProvider
from searchweave.store.budgets import Budget


@dataclass(frozen=True)
class UnkeptBudget(Budget):
    """Stands in for a budget that cannot be kept. It has no room, and gives `cause` as its refusal."""

    cause: str = ""

    def refusal(self, price_usd: float) -> str:
        return f"{'its ' if self.provider else ''}paid calls are refused while {self.cause}"


def binding_budgets(
    config: Config,
    settings: Settings,
    providers: Sequence[UsableProvider],
    ignored: Sequence[Ignored],
    *,
    is_command: bool,
) -> list[Budget]:
    """At most one for all providers together, and one for each."""
    budgets: dict[str | None, Budget] = {}
    if settings.daily_budget_usd is not None and (found := config.find(Settings, "daily_budget_usd")):
        budgets[None] = Budget(settings.daily_budget_usd, found.origin)
    for each in providers:
        if (usd := each.settings.monthly_budget_usd) is not None:
            budgets[each.name] = Budget(usd, each.origin("monthly_budget_usd"), each.name)
    for scope, budget in budgets.items():
        if is_command and _is_forgotten(budget, settings):
            budgets[scope] = UnkeptBudget(0, budget.origin, scope, _forgetting(budget))
    for slip in ignored:
        if slip.is_our_budget:
            budgets.setdefault(slip.provider, UnkeptBudget(0, "a budget", slip.provider, slip.message))
    return list(budgets.values())


def budget_warnings(
    budgets: Sequence[Budget], settings: Settings, providers: Sequence[UsableProvider]
) -> Iterator[str]:
    """A line for each budget that cannot be kept, or may be passed."""
    for budget in budgets:
        if isinstance(budget, UnkeptBudget):
            yield f"{budget.provider}: {budget.refusal(0)}" if budget.provider else budget.refusal(0)
        elif _is_forgotten(budget, settings):
            yield f"{_forgetting(budget)}; only this process's spend counts against it"
    for each in providers:
        origin = next((budget.origin for budget in budgets if budget.covers(each.name)), None)
        if origin and (unpriced := [kind for kind, price in sample_prices(each).items() if price is None]):
            yield f"{each.name} has no known price for {' or '.join(unpriced)}, which {origin} leaves out"


def _is_forgotten(budget: Budget, settings: Settings) -> bool:
    """A budget of nothing needs no record of what was spent."""
    return budget.usd > 0 and settings.is_store_in_memory


def _forgetting(budget: Budget) -> str:
    return f"{budget.origin} is set and {variable('store')} is memory, which forgets the spend when a process ends"
