"""Handing the process over to the server. The SDK is loaded only once the settings are known to be usable."""

import os

from searchweave.cli.console import Console


def serve_on_stdio(console: Console) -> None:
    # Neither a plugin nor its child process may read the client's messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(console.out.fileno(), "wb", closefd=False)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    console.installation.registry.check_fit_to_serve()
    from searchweave.server.run import launch
    from searchweave.server.stdio import serve_stdio

    launch(console.installation, lambda server: serve_stdio(server, requests, replies))


def serve_on_http(console: Console, host: str, port: int, *, stateless: bool) -> None:
    from searchweave.server.access import Access, listen

    installation = console.installation
    installation.registry.check_fit_to_serve()
    access = Access.of(installation, host)
    with listen(host, port, access) as listener:
        from searchweave.server.http import serve_http
        from searchweave.server.run import launch

        settings = installation.settings
        launch(installation, lambda server: serve_http(server, settings, access, listener, stateless=stateless))
