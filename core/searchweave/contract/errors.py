"""Errors, sorted by who has to act: the provider, the caller or the owner."""

import re
from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import ValidationError

Kind = Literal[
    "auth", "quota", "rate_limit", "timeout", "network", "server", "bad_reply", "rejected", "unreadable", "internal",
    "skipped",
]  # fmt: skip
# What kept a reader from a page. The core uses it to choose the next reader.
Obstacle = Literal["needs_scripts", "bot_check", "login", "consent", "gone", "garbled", "no_text", "barred"]


class ProviderError(Exception):
    """A failure that only the plugin can recognise. `retry_after` is in seconds.

    A `bad_reply` that has a `retry_after`, even 0, is tried once more. `cost_usd` is what the service bills for the
    failed request, where the plugin knows that.
    """

    def __init__(
        self,
        kind: Kind,
        message: str,
        retry_after: float | None = None,
        obstacle: Obstacle | None = None,
        cost_usd: float | None = None,
    ) -> None:
        if kind not in get_args(Kind):
            raise ValueError(f"unknown error kind {kind!r}; use one of {', '.join(get_args(Kind))}")
        super().__init__(kind, message, retry_after, obstacle, cost_usd)
        self.kind = kind
        self.message = message
        self.retry_after = retry_after
        self.obstacle = obstacle
        self.cost_usd = cost_usd

    def __str__(self) -> str:
        return self.message


class CutShort(Exception):
    """The connection broke after the reply had begun, so the provider has probably billed the request."""


class ExpectedError(Exception):
    """Something that one line explains, so no traceback is shown."""


class UsageError(ExpectedError):
    """The caller has to change an argument."""


class ConfigError(ExpectedError):
    """The owner has to change a setting or install something."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A clause that names what was meant, if the name is one slip from a known one or lacks only its last word."""
    from difflib import SequenceMatcher

    def letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text[:100].lower())

    def slips(candidate: str) -> int:
        typed, meant = letters(name), letters(candidate)
        if "_" in name and typed == letters(candidate.rpartition("_")[0]):
            return 1
        return max(len(typed), len(meant)) - sum(
            block.size for block in SequenceMatcher(None, typed, meant).get_matching_blocks()
        )

    nearest = min(known, key=slips, default=None)
    return f" (did you mean {nearest}?)" if nearest and slips(nearest) <= 1 else ""


def first_complaint(error: ValidationError) -> tuple[str, str]:
    """The first field that was refused, and why. The value is left out, as it may be a key."""
    detail = error.errors(include_input=False)[0]
    field = str(detail["loc"][0]) if detail["loc"] else ""
    return field, detail["msg"].removeprefix("Value error, ").replace("Input should", "it should")
