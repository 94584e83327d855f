"""Finding and replacing the list of results in a sample reply, whatever its shape."""

from collections.abc import Iterator
from typing import Any

Path = tuple[str | int, ...]


def lists_in(data: Any, path: Path = ()) -> Iterator[tuple[Path, list[Any]]]:
    """Each list that has items and where it is, the outer ones first."""
    if isinstance(data, list) and data:
        yield path, data
        for index, item in enumerate(data):
            yield from lists_in(item, (*path, index))
    elif isinstance(data, dict):
        for key, item in data.items():
            yield from lists_in(item, (*path, key))


def replaced(data: Any, path: Path, value: Any) -> Any:
    """A copy of `data` with `value` at `path`."""
    if not path:
        return value
    copy = data.copy()
    copy[path[0]] = replaced(data[path[0]], path[1:], value)
    return copy
