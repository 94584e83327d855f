"""Places on a page, in points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(slots=True, eq=False)
class Box:
    """`top` is less than `bottom`, so the y of a box is the PDF's own, negated."""

    left: float
    top: float
    right: float
    bottom: float

    @staticmethod
    def around(boxes: Sequence[Box]) -> Box:
        return Box(
            min([box.left for box in boxes]),
            min([box.top for box in boxes]),
            max([box.right for box in boxes]),
            max([box.bottom for box in boxes]),
        )

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: Box) -> bool:
        """Whether the other's centre is inside."""
        return (
            self.top <= (other.top + other.bottom) / 2 <= self.bottom
            and self.left <= (other.left + other.right) / 2 <= self.right
        )

    def shared_width(self, other: Box) -> float:
        """Negative if there is a gap between the two."""
        return min(self.right, other.right) - max(self.left, other.left)

    def shared_height(self, other: Box) -> float:
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def shared_area(self, other: Box) -> float:
        return max(0, self.shared_width(other)) * max(0, self.shared_height(other))

    def is_level_with(self, other: Box) -> bool:
        return self.shared_height(other) > 0.5 * min(self.height, other.height)

    def turned(self, quarters: int) -> Box:
        """The box once the page is turned anticlockwise."""
        box = self
        for _ in range(quarters):
            box = Box(box.top, -box.right, box.bottom, -box.left)
        return box
