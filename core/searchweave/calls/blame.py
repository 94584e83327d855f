"""Whose fault a failure is, which decides whether it counts towards pausing the provider."""

from enum import Enum, auto

from searchweave.calls.failures import Failure


class Blame(Enum):
    NOBODY = auto()
    REQUEST = auto()  # The provider answered, so it works.
    SITE_OR_PROVIDER = auto()
    PROVIDER = auto()


def blame(failure: Failure, *, visits_sites: bool, reads_for_us: bool) -> Blame:
    """A provider that `visits_sites` has no service of its own. One that `reads_for_us` waits for a site in turn."""
    if visits_sites or failure.kind == "skipped" or failure.ran_out_of_time:
        return Blame.NOBODY
    if failure.kind in ("rejected", "unreadable"):
        return Blame.REQUEST
    if reads_for_us and failure.kind == "timeout" and failure.connected:
        return Blame.SITE_OR_PROVIDER
    return Blame.PROVIDER
