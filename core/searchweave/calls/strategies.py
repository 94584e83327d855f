"""Asking several providers: all at once, or one at a time. Outcomes come back in the order of the calls."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from searchweave.calls.call import TIMER_RESOLUTION_S, Call, CallPolicy, Outcome, Response
from searchweave.calls.caller import Progress
from searchweave.calls.dispatcher import Dispatcher
from searchweave.contract.text import duration
from searchweave.throttle.timer import clock


async def all_at_once(
    dispatcher: Dispatcher,
    calls: Sequence[Call[Response]],
    policy: CallPolicy,
    straggler_s: float,
    suffices: Callable[[Outcome[Response]], bool],
    progress: Progress,
) -> list[Outcome[Response]]:
    """Once one outcome suffices, the others get `straggler_s` more. A call that is slow by design is waited for.

    A request that is on its way by then also gets back the time that it spent in our queue. A queued one is dropped.
    If nobody answers, the paused providers are asked as a last resort.
    """
    pending = {asyncio.create_task(dispatcher.call(call, policy)): call for call in calls}
    outcomes: dict[Call[Response], Outcome[Response]] = {}
    cutoff = None
    try:
        while pending:
            timeout = None
            if cutoff is not None and not any(call.estimate.slow for call in pending.values()):
                ends = {task: cutoff + dispatcher.queue_delay_s(call) for task, call in pending.items()}
                first = min(ends, key=ends.__getitem__)
                if (timeout := ends[first] - clock()) <= TIMER_RESOLUTION_S and not first.done():
                    too_slow = f"too slow: no answer {duration(straggler_s)} after the first results"
                    outcomes[pending[first]] = dispatcher.abandoned(pending[first], policy, too_slow)
                    first.cancel()
                    del pending[first]
                    continue
            done, _ = await asyncio.wait(pending, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                outcome = outcomes[pending.pop(task)] = task.result()
                if cutoff is None and suffices(outcome):
                    cutoff = clock() + straggler_s
                await progress(f"{outcome.provider} {'answered' if outcome.response else 'gave no answer'}")
    finally:
        for task in pending:
            task.cancel()
    paused = [call for call in calls if outcomes[call].paused]
    if paused and not policy.last_resort and not any(outcome.response for outcome in outcomes.values()):
        policy = replace(policy, last_resort=True)
        outcomes |= zip(
            paused, await all_at_once(dispatcher, paused, policy, straggler_s, suffices, progress), strict=True
        )
    return [outcomes[call] for call in calls]


async def one_by_one(
    dispatcher: Dispatcher,
    calls: Sequence[Call[Response]],
    policy: CallPolicy,
    suffices: Callable[[Outcome[Response]], bool],
    prepare: Callable[[Call[Response], list[Outcome[Response]]], Call[Response] | None] = lambda call, earlier: call,
    ask: Callable[[Call[Response], CallPolicy], Awaitable[Outcome[Response]]] | None = None,
) -> list[Outcome[Response]]:
    """Stop at the first outcome that suffices. A paused provider gets its turn after all the others.

    `prepare` may change or drop a call, given the earlier outcomes. `ask` stands in for `Dispatcher.call`.
    """
    outcomes: dict[Call[Response], Outcome[Response]] = {}
    waiting = [(call, False) for call in calls]
    while waiting:
        call, last_resort = waiting.pop(0)
        if not (prepared := prepare(call, list(outcomes.values()))):
            continue
        own = replace(policy, last_resort=last_resort)
        if any(prepare(later, list(outcomes.values())) for later, _ in waiting):  # If it hangs, the next needs time.
            own = replace(own, deadline=(clock() + policy.deadline) / 2, retry_timeouts=False)
        outcome = outcomes[call] = await (ask or dispatcher.call)(prepared, own)
        if suffices(outcome):
            break
        if outcome.paused and not last_resort:
            waiting.append((call, True))
    if any(each.response for each in outcomes.values()):
        for call, each in outcomes.items():
            if each.failure:
                await dispatcher.another_answered(call, each.failure)
    return list(outcomes.values())
