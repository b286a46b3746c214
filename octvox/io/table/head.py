"""The head of a table: its titles, its header, and where its rows begin."""

import itertools
import re
import string
from collections.abc import Iterable
from typing import NamedTuple

from octvox.io.rows import Rows
from octvox.io.table import cells, dialect, names
from octvox.io.table.dialect import Dialect
from octvox.io.table.header import find_header, is_header
from octvox.io.table.source import Source

_SAMPLE_LINES, _VOTING_ROWS = 200, 20
_EXACT_DIGITS = 15

_STARTS_AS_NUMBER = re.compile(r'[\s",;|]*[-+]?[.,]?\d')
_WORD = re.compile(r'[^\s",;|]+')
_RASTER = re.compile(r"\s*n(?:cols|rows)\s+\d", re.IGNORECASE)


class Head(NamedTuple):
    dialect: Dialect
    header: list[str] | None  # As written.
    empty_columns: set[int]
    integer_columns: set[int]
    start: int  # The offset of the first row or count.


def read_head(source: Source, data: bytes) -> Head:
    """`data` is the file's first whole lines."""
    if b"\0" in data:
        raise ValueError("it is not UTF-8 text: it has zero bytes, as UTF-16 and binary files do")
    rows = Rows.of(data, separator="\t")
    if rows and _RASTER.match(rows.line(0)):
        raise ValueError("it is an ESRI ASCII raster of heights, not a table of points")
    filled = ((i, line) for i, line in enumerate(rows) if not cells.is_empty(line))
    content = ((i, line) for i, line in filled if not cells.is_comment(line))
    lines = dict(itertools.islice(content, _SAMPLE_LINES))
    first = _first_row(source, rows, lines)

    body = [line for index, line in lines.items() if index >= first]
    is_counted = bool(body) and cells.is_count(body[0])
    separator = dialect.common_separator(body[-_VOTING_ROWS:]) or _likeliest_separator(lines)
    sample = [cells.split(line, separator) for line in body if not cells.is_count(line)]
    width = dialect.common_width(sample)
    header = find_header(source, rows[:first], separator, width)
    if header is None and width < 3 and sample:
        raise source.bad_line(rows, first, "does not hold x, y and z")
    width = len(header) if header else max(width, 3)

    fitting = [row for row in sample if cells.filled_width(row) <= width <= len(row)]
    columns = [[row[place] for row in fitting] for place in range(width)]
    texts = _text_columns(columns, header)
    mark = dialect.decimal_mark([c for place, c in enumerate(columns) if place not in texts])
    empty = {place for place, column in enumerate(columns) if column and not any(column)}
    start = int(rows.starts[first]) if first < len(rows) else len(data)
    integers = dialect.integer_columns(columns)
    if header:
        # Times in nanoseconds, and the like, would not survive a trip through float64.
        long = (place for place, digits in integers.items() if digits > _EXACT_DIGITS)
        texts |= _outside_vectors(long, header)
    found = Dialect(separator, mark, width, texts, is_counted)
    return Head(found, header, empty, set(integers), start)


def _first_row(source: Source, rows: Rows, lines: dict[int, str]) -> int:
    """The index of the first line that cannot safely be taken for a title or for units."""
    header = next((index for index, line in lines.items() if is_header(line)), None)
    for index, line in lines.items():
        if header is None:
            if _may_be_row(line):
                return index
        elif index < header:
            if len(words := _WORD.findall(line)) >= 3 and all(map(cells.is_number, words)):
                raise source.bad_line(rows, index, "is a row of numbers above the header")
        elif (_may_be_row(line) or re.search(r"\d", line)) and not is_header(line):
            return index
    if header is None or header != max(lines):
        raise ValueError("it has no row of numbers at or near its start")
    return len(rows)


def _may_be_row(line: str) -> bool:
    if _STARTS_AS_NUMBER.match(line) or dialect.separator_of(line) not in (None, " "):
        return True
    words = [word.strip(string.punctuation) or word for word in _WORD.findall(line)]
    numbers = sum(cells.is_number(word) or cells.is_missing(word) for word in words)
    return numbers >= 2 and 2 * numbers >= len(words)


def _likeliest_separator(lines: dict[int, str]) -> str:
    """For a table with no sound row to go by."""
    last = lines[max(lines)]
    return next((s for s in cells.SEPARATORS if last.count(s) >= 2), " ")


def _text_columns(columns: list[list[str]], header: list[str] | None) -> frozenset[int]:
    """A word where a position, a normal or a colour belongs is damage."""
    texts = dialect.text_columns(columns)
    if header is None:
        return frozenset(texts if len(columns) - len(texts) >= 3 else ())
    return _outside_vectors(texts, header)


def _outside_vectors(places: Iterable[int], header: list[str]) -> frozenset[int]:
    standard = names.standard_names(header)
    vectors = {*names.AXES, *names.NORMALS, *names.CHANNELS}
    return frozenset(place for place in places if standard[place] not in vectors)
