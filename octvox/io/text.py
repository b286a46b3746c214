"""What the text formats share: rows of numbers, parted by blanks.

The compiled parser goes first. What it refuses, Python reads or explains.
"""

import contextlib
import io
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from octvox.io.rows import Rows

_COMMENT = re.compile(rb"#[^\r\n]*")
_THOUSANDS = re.compile(r"(?<![^\s+-])[1-9]\d{0,2},\d{3}(?!\S)")


class Lists(NamedTuple):
    """Rows that may differ in length: each one's length, and all the items end to end."""

    lengths: NDArray[np.int64]
    items: NDArray[Any]

    @property
    def starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.lengths) - self.lengths


def decode(data: bytes) -> str:
    """The text, with every kind of line ending as a newline."""
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()


def without_comments(data: bytes) -> bytes:
    """Also makes plain the rarer spaces, which would hide a keyword or fill a blank line."""
    for space in ("\xa0".encode(), b"\f", b"\v"):
        data = data.replace(space, b" ") if space[:1] in data else data
    # Old Windows programs write NaN as "1.#QNAN", which must not be read as 1.
    return _COMMENT.sub(_blank_unless_in_number, data) if b"#" in data else data


def _blank_unless_in_number(comment: re.Match[bytes]) -> bytes:
    in_number = comment.string.endswith((b"1.", b"1,"), 0, comment.start())
    return comment[0] if in_number and comment[0][1:2].isalpha() else b""


def with_decimal_points(rows: list[str]) -> list[str]:
    """Values are parted by blanks, so a comma is a decimal mark unless it may group thousands."""
    text = " ".join(rows)
    if "," not in text:
        return rows
    if "." in text and (number := _THOUSANDS.search(text)):
        raise ValueError(
            f"the comma in {number[0]!r} is ambiguous, as other numbers have decimal points"
        )
    return [row.replace(",", ".") for row in rows]


def parse_floats(rows: Rows, what: str) -> Lists:
    if numbers := _parse_compiled(rows, np.float64):
        return numbers
    pointed = with_decimal_points(list(rows))
    return _parse_uniform(pointed, np.float64) or _parse_ragged(pointed, float, what, rows)


def parse_integers(rows: Rows, what: str) -> Lists:
    if numbers := _parse_compiled(rows, np.int64):
        return numbers
    lines = list(rows)
    return _parse_uniform(lines, np.int64) or _parse_ragged(lines, int, what, rows)


def parse_table(rows: Rows, what: str, width: int) -> NDArray[np.float64]:
    if (table := compiled_table(rows, width)) is not None:
        return table
    lengths, values = parse_floats(rows, what)
    if (wrong := lengths != width).any():
        index = int(wrong.argmax())
        raise bad_row(rows, index, what, f"has {lengths[index]} values, not {width}")
    return values.reshape(len(rows), width)


def compiled_table(
    rows: Rows, width: int, dtype: DTypeLike = np.float64, *, by_column: bool = False
) -> NDArray[Any] | None:
    """The rows, if the compiled parser takes every one."""
    parsed = rows.table(width, dtype, by_column=by_column)
    return parsed[0] if parsed and not parsed[1].any() else None


def bad_row(rows: Rows, index: int, what: str, cause: str) -> ValueError:
    shown = rows.line(index).strip()[:80]
    return ValueError(f"{what} row {index + 1} of {len(rows)}, {shown!r}, {cause}")


def _parse_compiled(rows: Rows, dtype: DTypeLike) -> Lists | None:
    width = len(rows.line(0).split()) if rows else 0
    if (table := compiled_table(rows, width, dtype)) is not None:
        return Lists(np.full(len(rows), width), table.ravel())
    ragged = rows.ragged(dtype)
    return Lists(*ragged) if ragged else None


def _parse_uniform(rows: list[str], dtype: type[np.number[Any]]) -> Lists | None:
    """All rows at once, if they are sound and equally long."""
    if rows and rows[0].strip():
        with contextlib.suppress(ValueError):
            table = np.loadtxt(rows, dtype, comments=None, ndmin=2)
            if len(table) == len(rows):  # It skips blank rows.
                return Lists(np.full(len(rows), table.shape[1]), table.ravel())
    return None


def _parse_ragged(
    rows: list[str], kind: type[int] | type[float], what: str, as_written: Rows
) -> Lists:
    lengths = np.fromiter(map(len, map(str.split, rows)), np.int64, len(rows))
    words = iter(" ".join(rows).split())
    try:
        return Lists(lengths, np.fromiter(map(kind, words), kind))
    except ValueError, OverflowError:
        words_after_the_bad_one = sum(1 for _ in words)
    ends = np.cumsum(lengths)
    index = int(np.searchsorted(ends, ends[-1] - words_after_the_bad_one))
    expected = "an index" if kind is int else "a number"
    raise bad_row(as_written, index, what, f"has a value that is not {expected}")
