"""What a reply says about how its providers fared."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from searchweave.calls.call import Outcome
from searchweave.config.sources import variable
from searchweave.contract.text import duration
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.plugin import Options

MOST_FROM_A_PROVIDER = 5


def outcome_notes(outcome: Outcome[Any]) -> Iterator[str]:
    name = outcome.provider
    if failure := outcome.failure:
        verb = "skipped" if failure.kind == "skipped" else "failed"
        yield f"{name} {verb}: {failure.message}{' (retryable)' if failure.retryable else ''}"
    if outcome.age_s is not None:
        yield f"{name}: reused its answer of {duration(outcome.age_s)} ago; fresh=true asks again"
    if outcome.unpriced:
        yield f"{name}: its price is not known, so the cost leaves it out"
    if outcome.response:
        own = list(dict.fromkeys(outcome.response.notes))
        yield from (f"{name}: {note}" for note in own[:MOST_FROM_A_PROVIDER])
        if len(own) > MOST_FROM_A_PROVIDER:
            yield f"{name}: {len(own) - MOST_FROM_A_PROVIDER} more of its notes are not shown"


def keyless_notes(providers: Iterable[UsableProvider], outcomes: Iterable[Outcome[Any]]) -> list[str]:
    answered = {outcome.provider for outcome in outcomes if outcome.response}
    return [
        f"{provider.name} was used in its keyless mode, which is limited; to use your own key, set "
        f"{variable('api_key', provider.name)} or run `searchweave keys set {provider.name}`"
        for provider in providers
        if provider.keyless and provider.name in answered
    ]


def unused_option_notes(options: Mapping[str, Options], outcomes: Iterable[Outcome[Any]]) -> list[str]:
    asked = {outcome.provider for outcome in outcomes}
    unused = [(name, provider) for provider in options if provider not in asked for name in options[provider].given]
    return [f"{name} was ignored: it is for {provider}, which this call did not ask" for name, provider in unused]
