"""The `install` and `uninstall` commands."""

from enum import StrEnum
from typing import Annotated

import typer

from searchweave.cli.console import Console
from searchweave.contract.errors import ExpectedError
from searchweave.installer.clients import CLIENT_NAMES

ClientName = StrEnum("ClientName", {name: name for name in CLIENT_NAMES})  # type: ignore[misc]
ClientArgument = Annotated[
    ClientName, typer.Argument(metavar="CLIENT", case_sensitive=False, help=f"One of {', '.join(ClientName)}.")
]
InProject = Annotated[bool, typer.Option("--project", help="Use the client's file in this folder, not your own.")]


def install(
    context: typer.Context,
    client: ClientArgument,
    spec: Annotated[
        str | None,
        typer.Option("--from", metavar="SPEC", help='Launch through uvx, from "searchweave[all] @ git+URL" or a path.'),
    ] = None,
    only_print: Annotated[bool, typer.Option("--print", help="Show the entry, and change nothing.")] = False,
    in_project: InProject = False,
) -> None:
    """Add this server to a client."""
    from searchweave.installer.advice import advice
    from searchweave.installer.command import launch_from
    from searchweave.installer.targets import target

    console: Console = context.obj
    destination, launch = target(client, in_project), launch_from(spec)

    def show_entry() -> None:
        instruction, snippet = destination.by_hand(launch)
        console.complain(f"To add the entry yourself, {instruction}:")
        console.say(snippet)
        console.note(*advice(launch.env))

    if only_print:
        show_entry()
        return
    try:
        report = destination.install(launch)
    except ExpectedError as error:
        console.complain(f"error: {error}.")
        show_entry()
        raise typer.Exit(1) from None
    console.say("\n".join(report.done))
    with console.spinner("Trying the entry"):
        notes = advice(report.env, launch.command)
    console.note(*report.notes, *notes)


def uninstall(context: typer.Context, client: ClientArgument, in_project: InProject = False) -> None:
    """Remove what install added to a client. Your keys and settings stay."""
    from searchweave.installer.targets import target

    for sentence in target(client, in_project).uninstall():
        context.obj.say(sentence)
