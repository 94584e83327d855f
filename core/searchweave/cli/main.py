"""From arguments to an exit code."""

from collections.abc import Sequence

from searchweave.cli.console import Console
from searchweave.cli.process import serve_on_stdio
from searchweave.contract.errors import ExpectedError, UsageError


def run(arguments: Sequence[str]) -> int:
    console = Console(arguments)
    try:
        if list(arguments) in ([], ["serve"]):  # A client is waiting, so skip loading the parser.
            serve_on_stdio(console)
            return 0
        from searchweave.cli.parser import dispatch

        return dispatch(console)
    except ExpectedError as error:
        console.complain(f"error: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 1
    except Exception:
        import traceback

        console.complain(traceback.format_exc())
        return 1
