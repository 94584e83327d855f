"""The `serve` command, for when it has flags to parse."""

from enum import StrEnum
from typing import Annotated

import typer

from searchweave.cli.process import serve_on_http, serve_on_stdio

HOST, PORT = "127.0.0.1", 3000


class Transport(StrEnum):
    stdio = "stdio"
    http = "http"


def serve(
    context: typer.Context,
    transport: Annotated[
        Transport, typer.Option(case_sensitive=False, metavar="stdio|http", help="How clients connect.")
    ] = Transport.stdio,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help=f"The address that HTTP listens on.  [default: {HOST}]")
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, metavar="N", help=f"The port that HTTP listens on.  [default: {PORT}]"),
    ] = None,
    stateless: Annotated[
        bool, typer.Option("--stateless", help="Keep no HTTP sessions, so that any replica can serve any request.")
    ] = False,
) -> None:
    """Run the MCP server."""
    if transport is Transport.http:
        serve_on_http(context.obj, host or HOST, port or PORT, stateless=stateless)
        return
    if idle := [flag for flag, given in {"--host": host, "--port": port, "--stateless": stateless}.items() if given]:
        context.obj.complain(f"warning: serving over stdio; add --transport http to use {' and '.join(idle)}")
    serve_on_stdio(context.obj)
