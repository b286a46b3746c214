"""A line drawing, in the form of Quick, Draw!'s simplified files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

EXTENT = 255


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Drawing:
    """Strokes of a pen, with y downward. `Drawing.of` makes one.

    Attributes:
        rows: (P, 3) bytes: x, y, and 1 where a stroke starts. Both axes start from 0, and the
            longer ends at 255.
    """

    rows: NDArray[np.uint8]

    @classmethod
    def of(cls, strokes: Iterable[Sequence[Any]]) -> Drawing:
        """From strokes `[xs, ys]` or `[xs, ys, times]`, in any range. The times are not used."""
        points, starts = _joined(strokes)
        points -= points.min(0)
        rows = np.zeros((len(points), 3), np.uint8)
        rows[:, :2] = np.rint(points / (points.max() or 1) * EXTENT)
        rows[starts, 2] = 1
        return cls(rows)

    def __repr__(self) -> str:
        return f"<Drawing of {len(self.starts):,} strokes>"

    @property
    def points(self) -> NDArray[np.uint8]:
        return self.rows[:, :2]

    @property
    def starts(self) -> NDArray[np.intp]:
        """The first row of each stroke."""
        return np.flatnonzero(self.rows[:, 2])

    @property
    def strokes(self) -> list[NDArray[np.uint8]]:
        """`[xs, ys]` of each, as `of` takes them."""
        return np.split(self.points.T, self.starts[1:], axis=1)


def _joined(strokes: Iterable[Sequence[Any]]) -> tuple[NDArray[np.float64], list[int]]:
    """(P, 2) points, and the first row of each stroke that has any."""
    xs: list[Any] = []
    ys: list[Any] = []
    starts = []
    try:
        for stroke in strokes:
            if len(stroke) not in (2, 3) or len(stroke[0]) != len(stroke[1]):
                raise ValueError("a stroke must be [xs, ys] or [xs, ys, times], with a y to each x")
            if len(stroke[0]):
                starts.append(len(xs))
                xs.extend(stroke[0])
                ys.extend(stroke[1])
    except (TypeError, KeyError) as error:
        raise ValueError("a drawing must be a list of strokes, each [xs, ys]") from error
    if not starts:
        raise ValueError("the drawing has no points")
    axes = np.array([xs, ys])
    if axes.ndim != 2 or axes.dtype.kind not in "iuf" or not np.isfinite(axes).all():
        raise ValueError("the coordinates must be finite numbers")
    return axes.T.astype(np.float64), starts
