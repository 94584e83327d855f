"""The `status` and `doctor` commands."""

import typer

from searchweave.app.status import report
from searchweave.cli.commands.options import AsJson
from searchweave.cli.console import Console
from searchweave.contract.text import dollars
from searchweave.replies.status import status_text


def status(context: typer.Context, as_json: AsJson = False) -> None:
    """Show which providers are usable, and why the others are not."""
    console: Console = context.obj
    data = report(console.installation)
    if as_json:
        console.say_json(data)
    else:
        console.say(status_text(data))


def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Test each usable provider with one small paid call."""
    import asyncio
    import gc

    from searchweave.app.doctor import examine, forecast, planned_calls

    console: Console = context.obj
    calls = planned_calls(console.installation)
    (console.complain if as_json else console.say)(forecast(calls))
    gc.enable()
    with console.spinner("Checking"):
        # Not asyncio.run, which at its end would wait for a name lookup that hangs.
        data = asyncio.new_event_loop().run_until_complete(examine(console.installation, calls))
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
