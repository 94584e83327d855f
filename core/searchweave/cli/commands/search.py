"""The `search` and `fetch` commands, whose flags are made from the tools' parameters."""

from __future__ import annotations

import inspect
import os
import re
from base64 import b64decode
from collections.abc import Callable, Mapping
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from searchweave.cli.commands.options import AsJson
from searchweave.cli.console import Console
from searchweave.cli.process import run_async
from searchweave.contract.errors import ExpectedError, UsageError, did_you_mean
from searchweave.contract.text import one_line

if TYPE_CHECKING:
    from rich.status import Status

    from searchweave.arguments.schema import Parameter
    from searchweave.replies.parts import Reply

_FLAGS = {
    "need_content": "--content",
    "include_domains": "--domain",
    "exclude_domains": "--exclude-domain",
    "start_published_date": "--after",
    "end_published_date": "--before",
}


def add_commands(app: typer.Typer, console: Console, wanted: str) -> None:
    """Only the command that is about to run gets its flags, since making them loads the plugins."""
    parameters = _parameters(console, wanted) if wanted in ("search", "fetch") else {}

    def search(words: list[str] | None, as_json: bool, **flags: Any) -> None:
        """Search the web."""
        words = words or []
        # Words may start with one dash, as in -site:, so the parser passes on whatever it does not know.
        before_dashes = set(takewhile(lambda word: word != "--", console.arguments))
        if unknown := next((word for word in words if word.startswith("--") and word in before_dashes), None):
            raise UsageError(f"no such option: {unknown}{did_you_mean(unknown, [*map(_flag, parameters), '--json'])}")
        _search(console, arguments(flags) | {"query": " ".join(words)}, as_json)

    def fetch(words: list[str] | None, as_json: bool, save: Path | None, **flags: Any) -> None:
        """Read pages, or read on from a cursor."""
        _refuse_files(words or [])
        _fetch(console, arguments(flags) | {"urls": words}, as_json, save)

    def arguments(flags: dict[str, Any]) -> dict[str, Any]:
        return {name: flags[f"flag_{number}"] for number, name in enumerate(parameters)}

    query = typer.Argument(
        metavar="WORDS",
        help="The query. site:, -site:, after: and before: act as filters.",
        default_factory=list,
        show_default=False,
    )
    urls = typer.Argument(
        metavar="URL",
        help="Up to 50 pages. A #fragment, such as #usage, #page=3 or #L10-L20, opens a page there.",
        default_factory=list,
        show_default=False,
    )
    _give_flags(search, query, parameters, {})
    file = typer.Option("--save", metavar="FILE", help="With --view image, write the picture here.")
    helps = {"provider": "Ask only this reader, or these in turn."}
    _give_flags(fetch, urls, parameters, helps, save=Annotated[Path | None, file])
    app.command(context_settings={"ignore_unknown_options": True})(search)
    app.command()(fetch)


def _parameters(console: Console, tool: str) -> dict[str, Parameter]:
    from searchweave.arguments.models import FetchArguments, SearchArguments
    from searchweave.arguments.reader import ArgumentReader

    if tool == "fetch":
        return {name: each for name, each in ArgumentReader(FetchArguments).own.items() if name not in ("url", "urls")}
    reader = ArgumentReader(SearchArguments, console.installation.registry.installed)
    taken = (*_FLAGS.values(), "--json", "--help")
    options = {name: parameter for name, (_, parameter) in reader.options.items() if _flag(name) not in taken}
    return {name: parameter for name, parameter in (reader.own | options).items() if name != "query"}


def _give_flags(
    command: Callable[..., None], words: Any, parameters: Mapping[str, Parameter], helps: Mapping[str, str], **own: Any
) -> None:
    """`helps` replace the tool's descriptions, and `own` are flags that the tool lacks.

    Flags are numbered, since an option's name need not be an identifier.
    """
    annotations: dict[str, Any] = {
        "words": Annotated[list[str], words],
        **{
            f"flag_{number}": _option(name, parameters[name], helps.get(name)) for number, name in enumerate(parameters)
        },
        **own,
        "as_json": AsJson,
    }
    defaults = {"words": inspect.Parameter.empty, "as_json": False}
    command.__annotations__ = annotations
    command.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=defaults.get(name))
            for name, annotation in annotations.items()
        ]
    )


def _option(name: str, parameter: Parameter, about: str | None) -> Any:
    """Values stay text here, so that they are read exactly as a tool's arguments are."""
    kind, flag = parameter.schema["type"], _flag(name)
    about = about or parameter.schema.get("description", "")
    about += f" Takes {parameter.accepts}." if "enum" in parameter.schema else ""
    if kind == "boolean":
        flag += f"/--no-{flag[2:]}" if parameter.default else ""
        return Annotated[bool | None, typer.Option(flag, help=about, show_default=False)]
    if kind == "array" or name == "provider":
        return Annotated[list[str] | None, typer.Option(flag, help=f"{about} May be repeated.", metavar="TEXT")]
    metavar = "DATE" if name.endswith("_date") else "TEXT" if kind == "string" else "N"
    return Annotated[str | None, typer.Option(flag, help=about, metavar=metavar)]


def _flag(name: str) -> str:
    return _FLAGS.get(name) or "--" + name.replace("_", "-")


def _refuse_files(words: list[str]) -> None:
    """A file's name would be taken for a host, and sent to a remote reader."""
    for word in words:
        if "://" not in word and os.path.isfile(word.partition("#")[0]):  # noqa: PTH113  # Path raises on a long name.
            raise UsageError(
                f"{one_line(word, 80)} is a file here, and fetch reads only the web; for a site, start with https://"
            )


def _search(console: Console, sent: dict[str, Any], as_json: bool) -> None:
    reply = _call(console, "search", sent, as_json)
    is_keyless = not sent["provider"] and console.installation.registry.keyless_fallback()
    if (
        is_keyless
        and reply.is_error
        and not as_json
        and all(each.kind in ("network", "timeout") for _, each in reply.failures)
    ):
        names, reason = " or ".join(reply.providers), reply.failures[0][1].message
        raise ExpectedError(
            f"no key is set, and the keyless service of {names} cannot be reached: {reason}. "
            "To see searchweave work with no network, run `uv run nox -s demo` in a clone."
        )
    _show(console, reply)


def _fetch(console: Console, sent: dict[str, Any], as_json: bool, file: Path | None) -> None:
    from searchweave.config.settings import typed_path

    if file and (sent["view"] or "").lower() != "image":
        raise UsageError("--save writes a picture, so it needs --view image")
    if file and len(sent["urls"] or []) > 1:
        raise UsageError("--save writes one picture, so it takes one URL")
    reply = _call(console, "fetch", sent, as_json)
    if file and reply.images:
        try:
            typed_path(str(file)).write_bytes(b64decode(reply.images[0].data))
        except OSError as error:
            raise ExpectedError(f"{file} could not be written: {error.strerror}") from None
        console.note(f"saved the picture, as {reply.images[0].mime_type}, in {file}")
    elif reply.images and not as_json:
        console.note("to keep the picture, add --save FILE or --json")
    _show(console, reply)


def _call(console: Console, tool: str, sent: dict[str, Any], as_json: bool) -> Reply:
    from searchweave.app.application import App
    from searchweave.calls.caller import Caller
    from searchweave.tools.toolbox import Toolbox

    async def call(spinner: Status | None) -> Reply:
        async def progress(message: str) -> None:
            if spinner:
                spinner.update(f"{doing}: {message}")

        async with App(console.installation) as app:
            caller = Caller(as_json=as_json, progress=progress, allow_keyless=True, in_shell=True)
            return await Toolbox(app).run(tool, sent, caller)

    doing = "Searching" if tool == "search" else "Reading"
    console.warn_of_settings()
    try:
        with console.spinner(doing) as spinner:
            return run_async(call(cast("Status | None", spinner)))
    except UsageError as error:
        raise UsageError(re.sub("|".join(_FLAGS), lambda name: _FLAGS[name[0]], str(error))) from None


def _show(console: Console, reply: Reply) -> None:
    if reply.data is not None:
        console.say_json(reply.data.model_dump(mode="json"))
    else:
        console.say(reply.text)
    if reply.is_error:
        raise typer.Exit(1)
