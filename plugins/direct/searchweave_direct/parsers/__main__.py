"""A worker process: pickled downloads in, an answer out for each, until its parent has gone."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
from queue import SimpleQueue
from typing import Any, BinaryIO

from searchweave_direct.parsers import Download, NoTextError, UnreadableError
from searchweave_direct.parsers.answers import write_answer
from searchweave_direct.parsers.formats import read

PR_SET_PDEATHSIG = 1
PARSE_TIMEOUT_S = 60
SAMPLE = Download("https://example.org/", "text/html", b"<h1>Title</h1><p>A <a href=/a>link</a> in a sentence.</p>")


def main() -> None:
    # Whatever a library prints must not mix with the answers.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)

    # The listening thread exits when the parent does, but cannot run while a stuck parser holds the interpreter's lock.
    # For that case, Linux is asked to kill us with the parent. Elsewhere, faulthandler's timer ends the process.
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    downloads: SimpleQueue[Download] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, downloads), daemon=True).start()
    _answer(SAMPLE)  # Loads the HTML parser, usually while the first page is still downloading.
    while True:
        download = downloads.get()
        faulthandler.dump_traceback_later(PARSE_TIMEOUT_S, exit=True)
        write_answer(answers, _answer(download))
        faulthandler.cancel_dump_traceback_later()


def _listen(requests: BinaryIO, downloads: SimpleQueue[Download]) -> None:
    try:
        while True:
            downloads.put(pickle.load(requests))
    finally:
        os._exit(0)


def _answer(download: Download) -> dict[str, Any]:
    try:
        return read(download)._asdict()
    except NoTextError as error:
        return {"error": str(error), "obstacle": "no_text"}
    except UnreadableError as error:
        return {"error": str(error)}
    except Exception as error:
        return {"error": f"the parser failed ({type(error).__name__}: {str(error)[:200]})"}


if __name__ == "__main__":
    main()
