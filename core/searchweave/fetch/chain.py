"""Reading one page: each provider in turn, until one returns real text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from searchweave.calls.call import Call, Outcome
from searchweave.calls.dispatcher import CallPolicy, Dispatcher
from searchweave.calls.failures import Failure
from searchweave.calls.strategies import one_by_one
from searchweave.contract.models import FetchRequest, FetchResponse
from searchweave.net.urls import as_requested, parse_url, why_private
from searchweave.pages.walls import GARBLED, detect_wall
from searchweave.providers.discovery import UsableProvider

DEADLINE_S = 45


@dataclass(frozen=True)
class FetchOutcome:
    """Every provider's outcome for one URL. At most one has a response, which `wall` may call into question."""

    url: str
    outcomes: list[Outcome[FetchResponse]] = field(default_factory=list)
    wall: str | None = None

    @property
    def source(self) -> Outcome[FetchResponse] | None:
        return next((outcome for outcome in self.outcomes if outcome.response), None)


async def read_page(
    guard: Dispatcher,
    chain: Sequence[UsableProvider],
    typed_url: str,
    private_hosts: list[str],
    *,
    fresh: bool,
    deadline: float,
) -> FetchOutcome:
    try:
        url = parse_url(typed_url)
    except ValueError:
        return FetchOutcome(typed_url, [Outcome("", failure=Failure("rejected", "not an http or https URL"))])
    private = why_private(url, private_hosts)
    calls, withheld = [], list[Outcome[FetchResponse]]()
    for provider in chain:
        is_local = provider.plugin.declaration.local
        if private and not is_local:
            withheld.append(
                Outcome(provider.name, failure=Failure("skipped", f"not sent to a remote service: {private}"))
            )
        else:
            request = FetchRequest(url=as_requested(url), fresh=fresh, private_hosts=private_hosts if is_local else [])
            calls.append(Call.of(provider, request, FetchResponse))
    outcomes = await one_by_one(guard, calls, CallPolicy(deadline, worth_keeping=_is_real), _is_real)
    texts = [outcome.response for outcome in outcomes if outcome.response and outcome.response.content.strip()]
    best = max(texts, key=_merit, default=None)
    outcomes = [_as_failure(each) if each.response and each.response is not best else each for each in outcomes]
    return FetchOutcome(url, withheld + outcomes, detect_wall(best.content, best.title) if best else None)


def _is_real(response: FetchResponse) -> bool:
    return bool(response.content.strip()) and not detect_wall(response.content, response.title)


def _merit(response: FetchResponse) -> tuple[bool, bool, int]:
    seems = detect_wall(response.content, response.title)
    return not seems, seems != GARBLED, len(response.content)


def _as_failure(outcome: Outcome[FetchResponse]) -> Outcome[FetchResponse]:
    assert outcome.response
    seems = detect_wall(outcome.response.content, outcome.response.title) or "no text"
    return replace(outcome, response=None, failure=Failure("unreadable", f"it returned {seems}"))
