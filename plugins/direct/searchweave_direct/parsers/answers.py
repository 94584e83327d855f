"""A worker's answer on the wire: lines of JSON, each with a piece of one field, and then an empty line.

Decoding holds the interpreter's lock, so one long line would stall the event loop of the process that asked.
"""

import json
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

PIECE_CHARS = 2**18
PIECE_ITEMS = 5000


def write_answer(stream: IO[bytes], answer: dict[str, Any]) -> None:
    for name, value in answer.items():
        for piece in _pieces(value):
            stream.write(json.dumps([name, piece]).encode() + b"\n")
    stream.write(b"\n")
    stream.flush()


def read_answer(stream: IO[bytes]) -> dict[str, Any]:
    """Raises ValueError if the answer breaks off."""
    answer: dict[str, Any] = {}
    texts: dict[str, list[str]] = {}
    while (line := stream.readline()) != b"\n":
        name, piece = json.loads(line)
        if isinstance(piece, str):
            texts.setdefault(name, []).append(piece)
        elif name not in answer:
            answer[name] = piece
        elif isinstance(piece, dict):
            answer[name].update(piece)
        else:
            answer[name].extend(piece)
    return answer | {name: "".join(pieces) for name, pieces in texts.items()}


def _pieces(value: Any) -> Iterator[Any]:
    if value and isinstance(value, dict):
        items = iter(value.items())
        while piece := dict(islice(items, PIECE_ITEMS)):
            yield piece
    elif value and isinstance(value, str | list):
        step = PIECE_CHARS if isinstance(value, str) else PIECE_ITEMS
        yield from (value[start : start + step] for start in range(0, len(value), step))
    else:
        yield value
