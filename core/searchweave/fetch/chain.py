"""Reading one page: each provider in turn, until one returns real text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from searchweave.fetch.readability import GARBLED, doubt
from searchweave.fetch.urls import as_requested, parse_url, why_private
from searchweave.models import FetchRequest, FetchResponse
from searchweave.providers.calls import Call, Outcome
from searchweave.providers.discovery import Engine
from searchweave.providers.failures import Failure
from searchweave.providers.guard import Guard, Terms
from searchweave.providers.rounds import in_turn

DEADLINE_S = 45


@dataclass(frozen=True)
class Reading:
    """Every provider's outcome for one URL. At most one has a response, which `doubt` may call into question."""

    url: str
    outcomes: list[Outcome[FetchResponse]] = field(default_factory=list)
    doubt: str | None = None

    @property
    def source(self) -> Outcome[FetchResponse] | None:
        return next((outcome for outcome in self.outcomes if outcome.response), None)


async def read_page(
    guard: Guard, chain: Sequence[Engine], typed_url: str, private_hosts: list[str], *, fresh: bool, deadline: float
) -> Reading:
    try:
        url = parse_url(typed_url)
    except ValueError:
        return Reading(typed_url, [Outcome("", failure=Failure("rejected", "not an http or https URL"))])
    private = why_private(url, private_hosts)
    calls, withheld = [], list[Outcome[FetchResponse]]()
    for engine in chain:
        is_local = engine.plugin.declaration.local
        if private and not is_local:
            withheld.append(
                Outcome(engine.name, failure=Failure("skipped", f"not sent to a remote service: {private}"))
            )
        else:
            request = FetchRequest(url=as_requested(url), fresh=fresh, private_hosts=private_hosts if is_local else [])
            calls.append(Call.of(engine, request, FetchResponse))
    outcomes = await in_turn(guard, calls, Terms(deadline, worth_keeping=_is_real), _is_real)
    texts = [outcome.response for outcome in outcomes if outcome.response and outcome.response.content.strip()]
    best = max(texts, key=_merit, default=None)
    outcomes = [_as_failure(each) if each.response and each.response is not best else each for each in outcomes]
    return Reading(url, withheld + outcomes, doubt(best.content, best.title) if best else None)


def _is_real(response: FetchResponse) -> bool:
    return bool(response.content.strip()) and not doubt(response.content, response.title)


def _merit(response: FetchResponse) -> tuple[bool, bool, int]:
    seems = doubt(response.content, response.title)
    return not seems, seems != GARBLED, len(response.content)


def _as_failure(outcome: Outcome[FetchResponse]) -> Outcome[FetchResponse]:
    assert outcome.response
    seems = doubt(outcome.response.content, outcome.response.title) or "no text"
    return replace(outcome, response=None, failure=Failure("unreadable", f"it returned {seems}"))
