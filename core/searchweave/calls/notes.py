"""What a reply says about how a call went."""

from collections.abc import Iterator
from typing import Any

from searchweave.calls.call import Outcome
from searchweave.contract.text import duration

MOST_FROM_A_PROVIDER = 5


def call_notes(outcome: Outcome[Any]) -> Iterator[str]:
    name = outcome.provider
    if failure := outcome.failure:
        verb = "skipped" if failure.kind == "skipped" else "failed"
        yield f"{name} {verb}: {failure.message}{' (retryable)' if failure.retryable else ''}"
    if outcome.age_s is not None:
        yield f"{name}: reused its answer of {duration(outcome.age_s)} ago; fresh=true asks again"
    if outcome.unpriced:
        yield f"{name}: its price is not known, so the cost and any budget leave it out"


def provider_notes(outcome: Outcome[Any]) -> list[str]:
    """What the provider itself said about its answer."""
    own = list(dict.fromkeys(outcome.response.notes)) if outcome.response else []
    if len(own) > MOST_FROM_A_PROVIDER:
        own[MOST_FROM_A_PROVIDER:] = [f"{len(own) - MOST_FROM_A_PROVIDER} more of its notes are not shown"]
    return [f"{outcome.provider}: {note}" for note in own]
