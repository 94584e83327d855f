"""What one call has cost: charged in the spend record before each request, and reported in one reply."""

from searchweave.store.backend import Charge
from searchweave.store.ledger import Ledger, OverBudget
from searchweave.store.tokens import Token


class Tab:
    def __init__(self, ledger: Ledger, provider: str, payer: Token | None) -> None:
        self.payer = payer
        self._ledger = ledger
        self._provider = provider
        self._charges: list[Charge] = []  # Those of the attempt that is under way.
        self._reserved_usd = 0.0
        self._settled_usd = 0.0
        self._reported_usd = 0.0

    async def charge(self, price_usd: float | None) -> None:
        """Raises `OverBudget` if a budget has no room."""
        self._charges.append(await self._ledger.charge(self._provider, price_usd, self.payer))
        self._reserved_usd += price_usd or 0

    async def reserve(self, usd: float) -> bool:
        """For a plugin that finds its estimate too low. Says whether the budgets had room."""
        try:
            await self.charge(usd)
        except OverBudget:
            return False
        return True

    def settle(self, cost_usd: float | None) -> None:
        """End an attempt with what it really cost. None means that what was reserved stands."""
        cost_usd = self._reserved_usd if cost_usd is None else cost_usd
        first, *further = self._charges
        self._ledger.correct(first, cost_usd)
        for charge in further:
            self._ledger.correct(charge, 0)
        self._charges, self._reserved_usd, self._settled_usd = [], 0, self._settled_usd + cost_usd

    def take_unreported_usd(self) -> float:
        """What no reply has shown yet, with the price of a request that is on its way."""
        cost = max(self._settled_usd + self._reserved_usd - self._reported_usd, 0)
        self._reported_usd += cost
        return cost
