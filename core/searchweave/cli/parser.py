"""The commands and the program's own flags."""

import sys
from contextlib import redirect_stdout
from importlib import metadata
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from searchweave.cli.commands import config, install, keys, search, status, tokens, usage
from searchweave.cli.commands.serve import serve
from searchweave.cli.console import Console

ABOUT = "Search the web and read pages, as an MCP server or from here. With no command, it serves over stdio."


class _PlainCommand(TyperCommand):
    """Its help names an argument as NAME, where Typer writes {NAME} and adds the Python type."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.strip("{}") for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                if parameter.param_type_name == "argument":
                    sections["Arguments"].append((str(parameter.metavar), record[1]))
                else:
                    sections["Options"].append(record)
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def dispatch(console: Console) -> int:
    arguments = _normalized(list(console.arguments))
    app = _group(ABOUT)
    app.callback(invoke_without_command=True)(program_flags)
    app.command()(serve)
    search.add_commands(app, console, arguments[0])
    app.command()(status.status)
    app.command()(status.doctor)
    app.command()(usage.usage)
    app.command()(install.install)
    app.command()(install.uninstall)
    app.add_typer(config.add_commands(_group("Manage the settings in the config file.")), name="config")
    app.add_typer(keys.add_commands(_group("Manage the keys in the config file.")), name="keys")
    app.add_typer(tokens.add_commands(_group("Manage who may call the HTTP server.")), name="tokens")
    cache = _group("Manage saved text.")
    cache.command()(usage.clear)
    app.add_typer(cache, name="cache")
    for group in (app, *(each.typer_instance for each in app.registered_groups if each.typer_instance)):
        for command in group.registered_commands:
            command.cls = _PlainCommand
    try:
        with redirect_stdout(console.out if "--help" in _before_dashes(arguments) else sys.stderr):
            app(arguments, prog_name="searchweave", obj=console)
    except SystemExit as end:
        return int(end.code or 0)
    return 0


def program_flags(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", "-v", help="Show the version.")] = False,
    instructions: Annotated[bool, typer.Option("--instructions", help="Show what the server tells a model.")] = False,
) -> None:
    if version:
        context.obj.say(metadata.version("searchweave"))
    elif instructions:
        from searchweave.tools.definitions import INSTRUCTIONS

        context.obj.say(INSTRUCTIONS)
    else:
        return
    raise typer.Exit


def _group(about: str) -> typer.Typer:
    # Typer's own tracebacks would show local variables, and so keys.
    return typer.Typer(help=about, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def _before_dashes(arguments: list[str]) -> list[str]:
    return arguments[: arguments.index("--")] if "--" in arguments else arguments


def _normalized(arguments: list[str]) -> list[str]:
    """Spells out `help`, `version`, `-h`, and the `serve` before a bare flag.

    The parser is not told of `-h`, since it would find one inside a word such as `-site:github.com`.
    """
    flags = _before_dashes(arguments)
    arguments[: len(flags)] = ["--help" if flag == "-h" else flag for flag in flags]
    first, rest = arguments[0], arguments[1:]
    if first == "help":
        return [*_before_dashes(rest), "--help"]
    if first == "version":
        return ["--version"]
    is_for_serve = first.startswith("-") and first not in ("--help", "--version", "-v", "--instructions")
    return ["serve", *arguments] if is_for_serve else arguments
