"""Identical calls in flight share one task, which may outlive them all.

The spend record is charged once, for the caller who started the call, even if that caller then leaves. The cost is
also shown once: in the first reply under the same name to get the outcome, or to stop waiting for it. Callers with no
named token count as one name. To all other callers it is a reused answer.
"""

import asyncio
from dataclasses import dataclass, replace
from typing import Generic

from searchweave.calls.attempts import Attempts
from searchweave.calls.call import Call, CallPolicy, Outcome, Response
from searchweave.calls.failures import Failure
from searchweave.calls.tab import Tab
from searchweave.throttle.timer import clock

# Callers whose deadlines are this close end together.
SAME_DEADLINE_S = 0.1


@dataclass
class SharedCall(Generic[Response]):
    call: Call[Response]
    attempts: Attempts[Response]
    tab: Tab
    task: "asyncio.Task[Outcome[Response]]"
    _callers: int = 0
    _is_delivered: bool = False

    async def join(self, policy: CallPolicy) -> Outcome[Response]:
        """The call runs until the latest deadline of its callers, and each waits only until its own."""
        if policy.last_resort:
            self.attempts.make_last_resort()
        if policy.deadline > self.attempts.deadline + SAME_DEADLINE_S:
            self.attempts.extend_to(policy.deadline)
        self._callers += 1
        self.attempts.is_wanted = True
        try:
            while not (await asyncio.wait([self.task], timeout=max(policy.deadline - clock(), SAME_DEADLINE_S)))[0]:
                if self.attempts.deadline > policy.deadline + SAME_DEADLINE_S:
                    return self._unanswered(policy, Failure("timeout", "no answer before the deadline"))
        finally:
            self._leave()
        outcome = self.task.result()
        if outcome.response and (self._is_delivered or not self.is_paid_by(policy)):
            return replace(outcome, unpriced=False, age_s=outcome.age_s or 0)
        self._is_delivered |= self.is_paid_by(policy)
        return self._with_cost(outcome, policy)

    def is_paid_by(self, policy: CallPolicy) -> bool:
        return policy.payer == self.tab.payer

    def abandon(self, policy: CallPolicy, failure: Failure) -> Outcome[Response]:
        """The outcome for a caller that is about to stop waiting. A request that is on its way will be billed."""
        if self.attempts.is_queued and self._callers == 1:
            self.task.cancel()  # At once, or the throttle could admit it before the caller has left.
        self.attempts.mark_too_slow()
        if earlier := self.attempts.last_failure:
            failure = replace(failure, message=f"{failure.message} (so far: {earlier.message})")
        return self._unanswered(policy, failure)

    def _with_cost(self, outcome: Outcome[Response], policy: CallPolicy) -> Outcome[Response]:
        return replace(outcome, cost_usd=self.tab.take_unreported_usd()) if self.is_paid_by(policy) else outcome

    def _unanswered(self, policy: CallPolicy, failure: Failure) -> Outcome[Response]:
        if not self.attempts.count:
            failure = Failure.not_asked(self.attempts.queued_s)
        return self._with_cost(Outcome(self.call.provider.name, failure=failure), policy)

    def _leave(self) -> None:
        """When the last caller leaves, a request to a service runs on, so that its answer can be reused.

        One that is still queued stops, and so does a local reader.
        """
        self._callers -= 1
        self.attempts.is_wanted = self._callers > 0
        if not self._callers and (self.attempts.is_queued or self.call.provider.is_local):
            self.task.cancel()
