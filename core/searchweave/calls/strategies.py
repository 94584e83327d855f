"""Asking several providers: all at once, or one at a time. Outcomes come back in the order of the calls."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from searchweave.calls.call import Call, Outcome, Response
from searchweave.calls.dispatcher import CallPolicy, Dispatcher

Progress = Callable[[str], Awaitable[None]]


async def all_at_once(
    guard: Dispatcher,
    calls: Sequence[Call[Response]],
    terms: CallPolicy,
    straggler_s: float,
    suffices: Callable[[Response], bool],
    progress: Progress,
) -> list[Outcome[Response]]:
    """Once one response suffices, the others get `straggler_s`, or as long as a call that is slow by design runs."""
    loop = asyncio.get_running_loop()
    pending = {asyncio.create_task(guard.call(call, terms)): call for call in calls}
    outcomes: dict[Call[Response], Outcome[Response]] = {}
    cutoff = None
    try:
        while pending:
            patient = cutoff is None or any(call.estimate.slow for call in pending.values())
            timeout = None if patient or cutoff is None else max(cutoff - loop.time(), 0)
            done, _ = await asyncio.wait(pending, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            if not done:
                break
            for task in done:
                outcome = outcomes[pending.pop(task)] = task.result()
                if cutoff is None and outcome.response and suffices(outcome.response):
                    cutoff = loop.time() + straggler_s
                await progress(f"{outcome.provider} {'answered' if outcome.response else 'gave no answer'}")
        outcomes |= {call: guard.too_slow(call, straggler_s) for call in pending.values()}
    finally:
        for task in pending:
            task.cancel()
    paused = [call for call in calls if outcomes[call].paused]
    if paused and not terms.last_resort and not any(outcome.response for outcome in outcomes.values()):
        again = await all_at_once(guard, paused, replace(terms, last_resort=True), straggler_s, suffices, progress)
        outcomes |= zip(paused, again, strict=True)
    return [outcomes[call] for call in calls]


async def one_by_one(
    guard: Dispatcher, calls: Sequence[Call[Response]], terms: CallPolicy, suffices: Callable[[Response], bool]
) -> list[Outcome[Response]]:
    """Stop at the first response that suffices. An answer that is already paid for goes before any request."""
    for call in calls if len(calls) > 1 else ():
        if (kept := await guard.recall(call)) and kept.response and suffices(kept.response):
            return [kept]
    loop = asyncio.get_running_loop()
    outcomes: dict[Call[Response], Outcome[Response]] = {}
    waiting = [(call, False) for call in calls]
    while waiting:
        call, last_resort = waiting.pop(0)
        own = replace(terms, last_resort=last_resort)
        if waiting:  # A provider that hangs must leave time for the next.
            own = replace(own, deadline=(loop.time() + terms.deadline) / 2, retry_timeouts=False)
        outcome = outcomes[call] = await guard.call(call, own)
        if outcome.response and suffices(outcome.response):
            break
        if outcome.paused and not last_resort:
            waiting.append((call, True))
    return list(outcomes.values())
