"""The `doctor` command."""

import typer

from searchweave.cli.reports import AsJson
from searchweave.cli.session import Session
from searchweave.text import dollars


def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Test each usable provider with one small paid call."""
    import asyncio
    import gc

    from searchweave.cli.checkup import examine, forecast, planned_calls

    session: Session = context.obj
    calls = planned_calls(session.installation)
    (session.complain if as_json else session.say)(forecast(calls))
    gc.enable()
    with session.spinner("Checking"):
        # Not asyncio.run, which at its end would wait for a name lookup that hangs.
        data = asyncio.new_event_loop().run_until_complete(examine(session.installation, calls))
    if as_json:
        session.say_json(data)
    else:
        rows = [
            [each["name"], each["result"], "" if each["ms"] is None else f"{each['ms']:,} ms", each["remedy"] or ""]
            for each in data["providers"]
        ]
        session.say("")
        session.say_table(["Provider", "Result", "Time", "Remedy"], rows, numeric=[2])
        session.say("")
        for topic in ("config_file", "store", "proxy", "certificates"):
            session.say(f"{topic.replace('_', ' ').capitalize()}: {data[topic]}")
        session.say(f"Spent: {dollars(data['cost_usd'])}")
        if data["notes"]:
            session.say("\n- ".join(["\nNotes:", *data["notes"]]))
    if not data["ok"]:
        raise typer.Exit(1)
