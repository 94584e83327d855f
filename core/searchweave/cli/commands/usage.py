"""The `usage` and `cache clear` commands."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import typer

from searchweave.cli.commands.options import AsJson
from searchweave.cli.console import Console
from searchweave.contract.errors import ExpectedError
from searchweave.contract.text import dollars

if TYPE_CHECKING:
    from searchweave.store.backend import Backend

Result = TypeVar("Result")


def usage(context: typer.Context, as_json: AsJson = False) -> None:
    """Show what each provider has cost, and what only it found."""
    from searchweave.store.usage import summary

    console: Console = context.obj
    budget = console.installation.settings.daily_budget_usd
    data = summary(in_store(console, lambda backend: backend.usage()), budget)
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
        console.say("No provider has been called yet.")
    allowance = "" if budget is None else f" of a budget of {dollars(budget)}"
    console.say(f"Today (UTC): {dollars(data['today_usd'])}{allowance}")


def clear(context: typer.Context) -> None:
    """Delete saved text and reusable answers. The spend record stays."""
    in_store(context.obj, lambda backend: backend.clear())
    context.obj.say("Saved text and reusable answers were deleted.")


def in_store(console: Console, operation: Callable[[Backend], Result]) -> Result:
    import time

    from searchweave.store.backend import StoreError
    from searchweave.store.store import Store

    try:
        return Store(console.installation.settings.store, time.time).run_once(operation)
    except StoreError as error:
        raise ExpectedError(str(error)) from None
