"""Adding and removing the rows of a YAML list. It is edited as text, so comments, tags and layout stay."""

import re
from collections.abc import Sequence
from typing import Any

import yaml

from searchweave.editing.files import CannotEdit


class YamlList:
    """`rows` holds the rows as data in which every scalar is text, and `nodes` the same with tags and positions."""

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            self._root: Any = yaml.compose(text, yaml.BaseLoader)
            rows = yaml.load(text, yaml.BaseLoader) or []
        except yaml.YAMLError as error:
            raise CannotEdit(f"it is not valid YAML ({_complaint(error)})") from None
        if not (isinstance(rows, list) and all(isinstance(row, dict) for row in rows)):
            raise CannotEdit("it does not hold a list of rows")
        self.rows: list[dict[str, Any]] = rows
        self.nodes: list[yaml.Node] = self._root.value if self._root and rows else []

    def with_rows(self, block: str) -> "YamlList":
        """`block` is a list in YAML, and goes after the last row."""
        if getattr(self._root, "flow_style", False):
            return self._one_row_a_line().with_rows(block)
        indent = " " * self._root.start_mark.column if self.rows else ""
        added = "".join(indent + line for line in block.splitlines(keepends=True))
        return _checked(_appended(self.text, added), self.rows + YamlList(block).rows)

    def without_rows(self, numbers: Sequence[int]) -> "YamlList":
        if numbers and self._root.flow_style:
            return self._one_row_a_line().without_rows(numbers)
        text = self.text
        for node in (self.nodes[number] for number in sorted(numbers, reverse=True)):
            dash = text.rfind("-", 0, node.start_mark.index)
            start, end = text.rfind("\n", 0, dash) + 1, text.find("\n", _end_of(node) - 1) + 1 or len(text)
            text = text[:start] + text[end:]
        kept = [row for number, row in enumerate(self.rows) if number not in numbers]
        # With no rows and no brackets it would not be a list.
        return _checked(_appended(text, "[]\n") if numbers and not kept else text, kept)

    def _one_row_a_line(self) -> "YamlList":
        """The same list in block style, since no lines can be added to the form `[a, b]`."""
        start, end = self._root.start_mark.index, self._root.end_mark.index
        rows = [self.text[node.start_mark.index : node.end_mark.index] for node in self.nodes]
        if self.text.count("#", start, end) != sum(row.count("#") for row in rows):
            raise CannotEdit("it has comments between the rows of a list in [brackets]")
        block = "".join("- " + row.replace("\n", "\n  ") + "\n" for row in rows)
        before, after = self.text[:start].rstrip(" "), self.text[end:].lstrip(" ").removeprefix("\n")
        return _checked(_appended(before, block) + after, self.rows)


def _appended(text: str, lines: str) -> str:
    """`lines` go on a line of their own, and before the `...` that may end a document."""
    end_marker = re.search(r"(?m)^\.\.\.(\s|\Z)", text)
    end = end_marker.start() if end_marker else len(text)
    return re.sub(r"(?<=[^\n])\Z", "\n", text[:end]) + lines + text[end:]


def _complaint(error: yaml.YAMLError) -> str:
    """What the parser refused, without the line itself, which may hold a key."""
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: {error.problem}"
    return "it holds a control character"


def _checked(text: str, wanted: list[dict[str, Any]]) -> YamlList:
    try:
        if (edited := YamlList(text)).rows == wanted:
            return edited
    except CannotEdit:
        pass
    raise CannotEdit("its layout would not survive the change")


def _end_of(node: yaml.Node) -> int:
    """Where its last value ends. The parser counts the comments after an indented block as part of it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end_of(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return int(node.end_mark.index)
