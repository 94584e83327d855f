"""The commands that report on the installation and the store."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from searchweave.cli.session import Session
from searchweave.errors import ExpectedError
from searchweave.status import report
from searchweave.text import dollars
from searchweave.tools.status_reply import status_text

if TYPE_CHECKING:
    from searchweave.store.backend import Backend

Result = TypeVar("Result")
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def status(context: typer.Context, as_json: AsJson = False) -> None:
    """Show which providers are usable, and why the others are not."""
    session: Session = context.obj
    data = report(session.installation)
    if as_json:
        session.say_json(data)
    else:
        session.say(status_text(data))


def usage(context: typer.Context, as_json: AsJson = False) -> None:
    """Show what each provider has cost, and what only it found."""
    from searchweave.store.usage import summary

    session: Session = context.obj
    budget = session.installation.settings.daily_budget_usd
    data = summary(in_store(session, lambda backend: backend.usage()), budget)
    if as_json:
        session.say_json(data)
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
        session.say_table(headings, rows, numeric=range(1, len(headings)))
        session.say(f"\nSince {data['since']}: {dollars(data['spend_usd'])}")
    else:
        session.say("No provider has been called yet.")
    allowance = "" if budget is None else f" of a budget of {dollars(budget)}"
    session.say(f"Today (UTC): {dollars(data['today_usd'])}{allowance}")


def clear(context: typer.Context) -> None:
    """Delete saved text and reusable answers. The spend record stays."""
    in_store(context.obj, lambda backend: backend.clear())
    context.obj.say("Saved text and reusable answers were deleted.")


def in_store(session: Session, operation: Callable[[Backend], Result]) -> Result:
    import time

    from searchweave.store.backend import StoreError
    from searchweave.store.store import Store

    try:
        return Store(session.installation.settings.store, time.time).run_once(operation)
    except StoreError as error:
        raise ExpectedError(str(error)) from None
