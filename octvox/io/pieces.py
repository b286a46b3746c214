"""A file as stretches of rows that can be read one at a time, in any order and any process."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from octvox.io.cloud import PointCloud

# Enough to hide the cost of a call, and few enough that all their attributes take little memory.
ROWS = 1_000_000


class Piece(NamedTuple):
    read: Callable[[], PointCloud]  # It pickles, and holds no open file.
    size: int  # About how many of the file's bytes it stands for.


def split_rows(
    read: Callable[[int, int], PointCloud], count: int, size: int, rows: int
) -> list[Piece]:
    """Pieces of `count` rows in `size` bytes, each a call of `read(start, stop)`. At least one."""
    spans = [(start, min(start + rows, count)) for start in range(0, max(count, 1), rows)]
    return [
        Piece(partial(read, start, stop), size * (stop - start) // max(count, 1))
        for start, stop in spans
    ]
