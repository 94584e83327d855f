"""Handing the process over to the server. The SDK is loaded only once the settings are known to be usable."""

import os

from searchweave.cli.session import Session


def serve_on_stdio(session: Session) -> None:
    # Neither a plugin nor its child process may read the client's messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(session.out.fileno(), "wb", closefd=False)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    session.installation.registry.check_fit_to_serve()
    from searchweave.server.launch import launch
    from searchweave.server.stdio import serve_stdio

    launch(session.installation, lambda server: serve_stdio(server, requests, replies))


def serve_on_http(session: Session, host: str, port: int, *, stateless: bool) -> None:
    from searchweave.server.http_access import Access, listen

    installation = session.installation
    installation.registry.check_fit_to_serve()
    access = Access.of(installation, host)
    with listen(host, port, access) as listener:
        from searchweave.server.http import serve_http
        from searchweave.server.launch import launch

        settings = installation.settings
        launch(installation, lambda server: serve_http(server, settings, access, listener, stateless=stateless))
