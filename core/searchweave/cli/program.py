"""From arguments to an exit code."""

from collections.abc import Sequence

from searchweave.cli.serving import serve_on_stdio
from searchweave.cli.session import Session
from searchweave.errors import ExpectedError, UsageError


def run(arguments: Sequence[str]) -> int:
    session = Session(arguments)
    try:
        if list(arguments) in ([], ["serve"]):  # A client is waiting, so there is no parser to load.
            serve_on_stdio(session)
            return 0
        from searchweave.cli.commands import dispatch

        return dispatch(session)
    except ExpectedError as error:
        session.complain(f"error: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 1
    except Exception:
        import traceback

        session.complain(traceback.format_exc())
        return 1
