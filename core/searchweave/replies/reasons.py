"""Why a call went unanswered, in one line, for the entrances whose errors are a message."""

from collections.abc import Iterable

from searchweave.contract.text import one_line
from searchweave.replies.models import ProviderFailure

MAX_CHARS = 2000


def why_unanswered(failures: Iterable[ProviderFailure]) -> str:
    reasons = (f"{each.provider}: {each.message}" if each.provider else each.message for each in failures)
    return one_line("; ".join(dict.fromkeys(reasons)), MAX_CHARS) or "no provider answered"
