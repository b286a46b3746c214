"""A stretch of a table's file, which can say on what line a fault lies."""

import itertools
from typing import NamedTuple

from octvox.io.rows import Rows


class Source(NamedTuple):
    path: str
    offset: int  # Of the rows' data within the file.

    def bad_line(self, rows: Rows, index: int, cause: object) -> ValueError:
        with open(self.path, encoding="latin-1", newline="") as file:
            place = self.offset + rows.starts[index]
            ends = itertools.accumulate(map(len, file))
            number = next((n for n, end in enumerate(ends, 1) if end > place), "?")
        return ValueError(f"line {number}, {rows.line(index).strip()[:80]!r}, {cause}")
