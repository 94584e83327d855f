"""The `usage` and `cache clear` commands."""

from __future__ import annotations

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, TypeVar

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


def usage(context: typer.Context, as_json: AsJson = False, since: Since = None) -> None:
    """Show each provider's spend, and what is left of each budget."""
    from searchweave.app.budgets import UnkeptBudget
    from searchweave.store.budgets import utc_day
    from searchweave.store.usage import summary

    console: Console = context.obj
    console.warn_of_settings()
    first_day = since and _first_day(since)
    budgets = [each for each in console.installation.budgets if not isinstance(each, UnkeptBudget)]
    data = summary(in_store(console, lambda backend: backend.usage()), budgets, utc_day(time.time()), first_day)
    if as_json:
        console.say_json(data)
        return
    rows = [
        [
            each["name"],
            f"{each['calls']:,}",
            f"{each['failures']:,}",
            f"{each['mean_ms']:,} ms",
            dollars(each["spend_usd"]),
            f"{each['only_found']:,}",
            "-" if each["only_found_per_usd"] is None else f"{each['only_found_per_usd']:,.0f}",
        ]
        for each in data["providers"]
    ]
    if rows:
        headings = ["Provider", "Calls", "Failures", "Mean time", "Spend", "Only it found", "Per dollar"]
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
    """Delete saved text and reusable answers. The spend record stays."""
    in_store(context.obj, lambda backend: backend.clear())
    context.obj.say("Saved text and reusable answers were deleted.")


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
