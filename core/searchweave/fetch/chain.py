"""Reading one page: each provider in turn, until one returns real text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from searchweave.calls.call import Call, CallPolicy, Outcome
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.failures import Failure
from searchweave.calls.strategies import one_by_one
from searchweave.contract.errors import Obstacle
from searchweave.contract.models import FetchRequest, FetchResponse
from searchweave.net.urls import as_requested, why_private
from searchweave.pages.walls import DESCRIPTIONS, detect_wall
from searchweave.providers.discovery import UsableProvider


@dataclass(frozen=True)
class PageOutcome:
    """Every provider's outcome for one URL. At most one has a response."""

    url: str
    outcomes: list[Outcome[FetchResponse]]

    @property
    def source(self) -> Outcome[FetchResponse] | None:
        return next((outcome for outcome in self.outcomes if outcome.response), None)


async def read_page(
    dispatcher: Dispatcher,
    chain: Sequence[UsableProvider],
    url: str,
    private_hosts: list[str],
    fresh: bool,
    deadline: float,
) -> PageOutcome:
    private = why_private(url, private_hosts)
    calls, withheld = [], list[Outcome[FetchResponse]]()
    for provider in chain:
        if private and not provider.is_local:
            withheld.append(
                Outcome(provider.name, failure=Failure("skipped", f"not sent to a remote service: {private}"))
            )
        else:
            admitted = private_hosts if provider.is_local else []
            calls.append(
                Call(provider, FetchRequest(url=as_requested(url), fresh=fresh, private_hosts=admitted), FetchResponse)
            )
    policy = CallPolicy(deadline, inspect=_obstacle)
    outcomes = await one_by_one(dispatcher, calls, policy, lambda each: bool(each.response) and not each.obstacle)
    best = max((each for each in outcomes if each.response and each.response.content.strip()), key=_merit, default=None)
    return PageOutcome(url, withheld + [each if each is best else _as_failure(each) for each in outcomes])


def _obstacle(response: FetchResponse) -> Obstacle | None:
    return response.obstacle or detect_wall(response.content, response.title)


def _merit(outcome: Outcome[FetchResponse]) -> tuple[bool, bool, int]:
    assert outcome.response
    return not outcome.obstacle, outcome.obstacle != "garbled", len(outcome.response.content)


def _as_failure(outcome: Outcome[FetchResponse]) -> Outcome[FetchResponse]:
    if not (outcome.response and outcome.obstacle):
        return outcome
    return replace(
        outcome, response=None, failure=Failure("unreadable", f"it returned {DESCRIPTIONS[outcome.obstacle]}")
    )
