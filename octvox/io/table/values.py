"""The values in a table's rows. Python reads or explains whatever the compiled parser refuses."""

import contextlib
import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.io.rows import Rows
from octvox.io.table import cells
from octvox.io.table.dialect import Dialect
from octvox.io.table.source import Source

_BATCH_ROWS = 4096
_TEXT_GROWTH, _TEXT_ALLOWANCE = 16, 1 << 24  # In characters, for an array of equally long strings.


class Values(NamedTuple):
    numbers: NDArray[np.float64]  # Every column, with NaN for those of text.
    texts: dict[int, NDArray[np.str_]]
    counts: list[tuple[int, int]]  # What each count line promises, and the rows held after it.


def read_values(source: Source, rows: Rows, dialect: Dialect) -> Values:
    separator, mark, width, text_columns, _ = dialect
    # Between commas, only a quoted cell can have a decimal comma.
    can_compile = not text_columns and separator != mark
    parsed = (
        rows.table(width, np.float64, separator, mark, by_column=width > 3) if can_compile else None
    )
    refused = np.flatnonzero(parsed[1]) if parsed else np.arange(len(rows))

    reader = _Reader(source, rows, dialect)
    for begin in range(0, len(refused), _BATCH_ROWS):
        reader.read(refused[begin : begin + _BATCH_ROWS])
    numbers = np.concatenate(reader.batches)
    skipped = np.array(reader.skipped, np.int64)
    if parsed:
        parsed[0][np.setdiff1d(refused, skipped, assume_unique=True)] = numbers
        numbers = _without_rows(parsed[0], skipped)

    places = np.array(list(reader.counts), np.int64)
    rows_before = places - np.searchsorted(skipped, places)
    held = np.diff(rows_before, append=len(numbers)).tolist()
    texts = {place: _strings(column, len(rows.data)) for place, column in reader.texts.items()}
    return Values(numbers, texts, list(zip(reader.counts.values(), held, strict=True)))


def _without_rows(table: NDArray[np.float64], rows: NDArray[np.int64]) -> NDArray[np.float64]:
    are_first = not len(rows) or rows[-1] == len(rows) - 1
    return table[len(rows) :] if are_first else np.delete(table, rows, axis=0)


def _strings(column: list[str], file_size: int) -> NDArray[np.str_]:
    longest = max(map(len, column), default=0)
    if longest * len(column) > max(_TEXT_ALLOWANCE, _TEXT_GROWTH * file_size):
        raise ValueError(f"a cell of {longest:,} characters is too long for {len(column):,} rows")
    return np.array(column, np.str_)


class _Reader:
    def __init__(self, source: Source, rows: Rows, dialect: Dialect) -> None:
        self.source, self.rows, self.dialect = source, rows, dialect
        self.batches = [np.empty((0, dialect.width))]
        self.texts: dict[int, list[str]] = {place: [] for place in sorted(dialect.text_columns)}
        self.skipped: list[int] = []
        self.counts: dict[int, int] = {}

    def read(self, indices: NDArray[np.int64]) -> None:
        lines = dict(zip(indices.tolist(), self.rows[indices], strict=True))
        for index in list(
            itertools.compress(lines, map(cells.MAY_BE_NO_ROW.match, lines.values()))
        ):
            if self._is_no_row(index, lines[index]):
                self.skipped.append(index)
                del lines[index]
        if lines and not self._read_at_once(list(lines.values())):
            self.batches.append(np.array([self._read_row(*pair) for pair in lines.items()]))

    def _is_no_row(self, index: int, line: str) -> bool:
        if self.dialect.is_counted and cells.is_count(line):
            self.counts[index] = int(line.strip(cells.SEPARATORS))
            return True
        if not cells.is_comment(line):
            return cells.is_empty(line)
        if 0 in self.texts and self._is_sound(line):
            raise self.source.bad_line(
                self.rows, index, "is ambiguous: a comment, or a named point"
            )
        return True

    def _is_sound(self, line: str) -> bool:
        with contextlib.suppress(ValueError):
            return not np.isnan(self._numbers(cells.split(line, self.dialect.separator))).all()
        return False

    def _read_at_once(self, lines: list[str]) -> bool:
        separator, mark, width, _, _ = self.dialect
        whole = "".join(lines)
        if mark != "." or any(sign in whole for sign in ('"', " #", " //", "\t#", "\t//")):
            return False
        fields = np.dtype([(f"f{i}", object if i in self.texts else float) for i in range(width)])
        try:
            table = np.loadtxt(lines, fields, None, separator.strip(" ") or None, ndmin=1)
        except ValueError:
            return False
        columns: list[Any] = [table[f"f{place}"] for place in range(width)]
        for place, column in self.texts.items():
            column.extend(map(str.strip, columns[place]))
            columns[place] = np.full(len(table), np.nan)
        self.batches.append(np.stack(columns, axis=1))
        return True

    def _read_row(self, index: int, line: str) -> list[float]:
        try:
            row = cells.split(line, self.dialect.separator)
            if line.count('"') % 2 and any(
                cell.lstrip().startswith('"') for cell in line.split(self.dialect.separator)
            ):
                raise ValueError("has a quote that is not closed on that line")
            numbers = self._numbers(row)
        except ValueError as error:
            raise self.source.bad_line(self.rows, index, error) from None
        for place, column in self.texts.items():
            column.append(row[place])
        return numbers

    def _numbers(self, row: list[str]) -> list[float]:
        _, mark, width, _, _ = self.dialect
        if not cells.filled_width(row) <= width <= len(row):
            held = len(row) if len(row) < width else cells.filled_width(row)
            raise ValueError(f"has {held} values, not {width}")
        return [np.nan if i in self.texts else cells.number(row[i], mark) for i in range(width)]
