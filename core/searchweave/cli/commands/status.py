"""The `status` and `doctor` commands."""

import typer

from searchweave.app.status import report_from_store
from searchweave.cli.commands.options import AsJson
from searchweave.cli.console import Console
from searchweave.cli.process import run_async
from searchweave.contract.text import dollars
from searchweave.replies.status import status_text


def status(context: typer.Context, as_json: AsJson = False) -> None:
    """Show which providers are usable, and why the others are not."""
    console: Console = context.obj
    data = report_from_store(console.installation)
    if as_json:
        console.say_json(data.model_dump(mode="json"))
    else:
        console.say(status_text(data))


def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Test each usable provider with one small paid call."""
    from searchweave.app.doctor import examine, forecast, planned_calls

    console: Console = context.obj
    calls = planned_calls(console.installation)
    (console.complain if as_json else console.say)(forecast(calls))
    with console.spinner("Checking"):
        data = run_async(examine(console.installation, calls))
    if as_json:
        console.say_json(data)
    else:
        rows = [
            [each["name"], each["result"], "" if each["ms"] is None else f"{each['ms']:,} ms", each["remedy"] or ""]
            for each in data["providers"]
        ]
        console.say("")
        console.say_table(["Provider", "Result", "Time", "Remedy"], rows, numeric=[2])
        console.say("")
        for topic in ("config_file", "store", "proxy", "certificates"):
            console.say(f"{topic.replace('_', ' ').capitalize()}: {data[topic]}")
        console.say(f"Spent: {dollars(data['cost_usd'])}")
        if data["notes"]:
            console.say("\n- ".join(["\nNotes:", *data["notes"]]))
    if not data["ok"]:
        raise typer.Exit(1)
