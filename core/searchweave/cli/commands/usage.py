"""The `usage` and `cache clear` commands."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from searchweave.cli.commands.options import AsJson
from searchweave.cli.console import Console
from searchweave.contract.errors import ExpectedError, UsageError
from searchweave.contract.text import dollars

if TYPE_CHECKING:
    from searchweave.store.backend import Backend

Result = TypeVar("Result")


Since = Annotated[
    str | None, typer.Option(metavar="DATE", help="Count from this UTC day on, such as 2026-12-01, 2026-12 or 7d.")
]


class Grouping(StrEnum):
    provider = "provider"
    caller = "caller"


By = Annotated[Grouping, typer.Option(case_sensitive=False, metavar="provider|caller", help="Whose spend to list.")]


def usage(context: typer.Context, as_json: AsJson = False, since: Since = None, by: By = Grouping.provider) -> None:
    """Show each provider's or caller's spend, and what is left of each budget."""
    from searchweave.app.budgets import UnkeptBudget
    from searchweave.store.budgets import utc_day
    from searchweave.store.usage import by_caller, summary

    console: Console = context.obj
    console.warn_of_settings()
    first_day, today = since and _first_day(since), utc_day(time.time())
    budgets = [each for each in console.installation.budgets if not isinstance(each, UnkeptBudget)]
    # The callers' shares are read first, so that calls made meanwhile cannot make them more than the whole.
    named, tallies = in_store(console, lambda backend: (backend.usage("caller"), backend.usage()))
    data = summary(tallies, budgets, today, first_day)
    if by is Grouping.caller:
        data["callers"] = by_caller(tallies, named, today, first_day)
    if as_json:
        console.say_json(data)
        return
    if data["providers"]:
        headings, *rows = _caller_table(data) if by is Grouping.caller else _provider_table(data)
        console.say_table(headings, rows, numeric=range(1, len(headings)))
        console.say(f"\nSince {data['since']}: {dollars(data['spend_usd'])}")
    else:
        console.say(f"No provider has been called {f'since {first_day}' if first_day else 'yet'}.")
    budget = data["daily_budget_usd"]
    console.say(
        f"Today (UTC): {dollars(data['today_usd'])}" + ("" if budget is None else f" of a budget of {dollars(budget)}")
    )
    for each in data["budgets"]:
        whose = f"{each['provider']}'s monthly" if each["provider"] else "the daily"
        console.say(f"Left of {whose} budget of {dollars(each['budget_usd'])}: {dollars(each['left_usd'])}")


def clear(context: typer.Context) -> None:
    """Delete saved text and reusable answers. The spend record and the tokens stay."""
    in_store(context.obj, lambda backend: backend.clear())
    context.obj.say("Saved text and reusable answers were deleted.")


def _provider_table(data: dict[str, Any]) -> Iterator[list[str]]:
    yield ["Provider", "Calls", "Failures", "Mean time", "Spend", "Only it found", "Per dollar"]
    for each in data["providers"]:
        per_usd = "-" if each["only_found_per_usd"] is None else f"{each['only_found_per_usd']:,.0f}"
        counts = [f"{each['calls']:,}", f"{each['failures']:,}", f"{each['mean_ms']:,} ms"]
        yield [each["name"], *counts, dollars(each["spend_usd"]), f"{each['only_found']:,}", per_usd]


def _caller_table(data: dict[str, Any]) -> Iterator[list[str]]:
    yield ["Caller", "Calls", "Failures", "Spend", "Today"]
    for each in data["callers"]:
        counts = [f"{each['calls']:,}", f"{each['failures']:,}"]
        yield [each["name"] or "(no name)", *counts, dollars(each["spend_usd"]), dollars(each["today_usd"])]


def _first_day(typed: str) -> str:
    from searchweave.search.dates import parse_period

    try:
        return parse_period(typed, datetime.now(UTC))[0].isoformat()
    except ValueError as error:
        raise UsageError(f"--since: {error}") from None


def in_store(console: Console, operation: Callable[[Backend], Result]) -> Result:
    from searchweave.store.backend import StoreError
    from searchweave.store.store import Store

    try:
        return Store(console.installation.settings.store, time.time).run_once(operation)
    except StoreError as error:
        raise ExpectedError(str(error)) from None
