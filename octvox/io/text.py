"""What the text formats share: rows of numbers, parted by blanks."""

import contextlib
import io
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_COMMENT = re.compile("#.*")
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


def without_comments(text: str) -> str:
    # Old Windows programs write NaN as "1.#QNAN", which must not be read as 1.
    return _COMMENT.sub(_blank_unless_in_number, text) if "#" in text else text


def _blank_unless_in_number(comment: re.Match[str]) -> str:
    in_number = comment.string.endswith(("1.", "1,"), 0, comment.start())
    return comment[0] if in_number and comment[0][1:2].isalpha() else ""


def filled_lines(text: str) -> list[str]:
    return list(filter(str.strip, text.split("\n")))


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


def parse_floats(rows: list[str], what: str) -> Lists:
    pointed = with_decimal_points(rows)
    return _parse_uniform(pointed, np.float64) or _parse_ragged(pointed, float, what, rows)


def parse_integers(rows: list[str], what: str) -> Lists:
    # Older versions of loadtxt truncate a fraction instead of refusing it.
    uniform = None if "." in "".join(rows) else _parse_uniform(rows, np.int64)
    return uniform or _parse_ragged(rows, int, what, rows)


def parse_table(rows: list[str], what: str, width: int) -> NDArray[np.float64]:
    lengths, values = parse_floats(rows, what)
    if (wrong := lengths != width).any():
        index = int(wrong.argmax())
        raise bad_row(rows, index, what, f"has {lengths[index]} values, not {width}")
    return values.reshape(len(rows), width)


def bad_row(rows: list[str], index: int, what: str, cause: str) -> ValueError:
    shown = rows[index].strip()[:80]
    return ValueError(f"{what} row {index + 1} of {len(rows)}, {shown!r}, {cause}")


def _parse_uniform(rows: list[str], dtype: type[np.number[Any]]) -> Lists | None:
    """All rows at once, if they are sound and equally long."""
    if rows and rows[0].strip():
        with contextlib.suppress(ValueError):
            table = np.loadtxt(rows, dtype, comments=None, ndmin=2)
            if len(table) == len(rows):  # It skips blank rows.
                return Lists(np.full(len(rows), table.shape[1]), table.ravel())
    return None


def _parse_ragged(
    rows: list[str], kind: type[int] | type[float], what: str, as_written: list[str]
) -> Lists:
    lengths = np.fromiter(map(len, map(str.split, rows)), np.int64, len(rows))
    words = iter(" ".join(rows).split())
    try:
        return Lists(lengths, np.fromiter(map(kind, words), kind))
    except (ValueError, OverflowError):
        words_after_the_bad_one = sum(1 for _ in words)
    ends = np.cumsum(lengths)
    index = int(np.searchsorted(ends, ends[-1] - words_after_the_bad_one))
    expected = "an index" if kind is int else "a number"
    raise bad_row(as_written, index, what, f"has a value that is not {expected}")
