"""The body of a text PLY file: one row a line."""

from collections.abc import Container
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io.ply.header import Element, Header, Property, Table
from octvox.io.rows import Bytes, Rows
from octvox.io.text import Lists, bad_row, compiled_table, with_decimal_points


def read_text(data: Bytes, header: Header, wanted: Container[str]) -> dict[str, Table]:
    lines = Rows.of(data, header.size)
    tables = {}
    start = 0
    for element in header.elements:
        rows = lines[start : start + element.rows]
        if len(rows) < element.rows:
            last_is_whole = not rows or _is_whole(rows.line(-1), element)
            raise element.cut_short(len(rows) - (not last_is_whole))
        if element.name in wanted:
            tables[element.name] = _read_compiled(rows, element) or _read_in_python(rows, element)
        start += element.rows
    if start < len(lines):
        raise ValueError(f"its header promises {start} rows in all, but it holds {len(lines)}")
    return tables


def _read_compiled(rows: Rows, element: Element) -> Table | None:
    """All rows at once, if the compiled parser takes them and their lists are equally long."""
    if not rows or not _is_whole(rows.line(0), element) or not (dtype := _common_dtype(element)):
        return None
    width = len(rows.line(0).split())
    by_column = width > 3 and all(item.length_dtype is None for item in element.properties)
    if (numbers := compiled_table(rows, width, dtype, by_column=by_column)) is None:
        return None
    parts = []
    at = 0
    for item, words in zip(element.properties, _split_row(rows.line(0), element), strict=True):
        if item.length_dtype is not None:
            if (numbers[:, at] != len(words)).any():
                return None
            at += 1
        parts.append(numbers[:, at : at + len(words)])
        at += len(words)
    return _as_table(parts, element)


def _common_dtype(element: Element) -> type[np.number[Any]] | None:
    """A type of the compiled parser's that holds every property."""
    if all(item.dtype.kind != "f" for item in element.properties):
        return np.int64
    if any(_parsed_dtype(item).kind != "f" for item in element.properties):
        return None
    is_narrow = all(
        np.can_cast(item.dtype, np.float32) and item.length_dtype is None
        for item in element.properties
    )
    return np.float32 if is_narrow else np.float64


def _read_in_python(rows: Rows, element: Element) -> Table:
    lines = with_decimal_points(list(rows))
    return _read_uniform(lines, element) or _read_ragged(lines, element, rows)


def _read_uniform(rows: list[str], element: Element) -> Table | None:
    """All rows at once, if they are sound and every row's lists are as long as the first's."""
    try:
        first = _split_row(rows[0], element)
        fields: list[Any] = []
        for i, (item, words) in enumerate(zip(element.properties, first, strict=True)):
            if item.length_dtype is not None:
                fields.append((f"lengths{i}", np.int64))
            fields.append((f"values{i}", _parsed_dtype(item), (len(words),)))
        parsed = np.loadtxt(rows, np.dtype(fields), comments=None, ndmin=1)
    except ValueError, IndexError:
        return None

    for i, item in enumerate(element.properties):
        if item.length_dtype is not None and (parsed[f"lengths{i}"] != len(first[i])).any():
            return None
    return _as_table([parsed[f"values{i}"] for i in range(len(first))], element)


def _as_table(parts: list[NDArray[Any]], element: Element) -> Table:
    """Each property's part has a column for each of its values."""
    table: Table = {}
    for item, part in zip(element.properties, parts, strict=True):
        table[item.name] = values = _as_declared(part, item).reshape(-1)
        if item.length_dtype is not None:
            table[item.name] = Lists(np.full(len(part), part.shape[1]), values)
    return table


def _read_ragged(rows: list[str], element: Element, as_written: Rows) -> Table:
    words: list[list[str]] = [[] for _ in element.properties]
    lengths: list[list[int]] = [[] for _ in element.properties]
    for index, row in enumerate(rows):
        try:
            parts = _split_row(row, element)
        except ValueError as error:
            raise bad_row(as_written, index, element.name, str(error)) from None
        for column, sizes, part in zip(words, lengths, parts, strict=True):
            column.extend(part)
            sizes.append(len(part))

    table: Table = {}
    for item, column, sizes in zip(element.properties, words, lengths, strict=True):
        parsed = _parsed_dtype(item)
        try:
            numbers = np.fromiter(map(float if parsed.kind == "f" else int, column), parsed)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"property {item.name!r} has a bad value ({error})") from None
        table[item.name] = values = _as_declared(numbers, item)
        if item.length_dtype is not None:
            table[item.name] = Lists(np.array(sizes, np.int64), values)
    return table


def _split_row(row: str, element: Element) -> list[list[str]]:
    """The words of each property."""
    words = row.split()
    parts = []
    at = 0
    for item in element.properties:
        length = 1
        if item.length_dtype is not None and at < len(words):
            if not words[at].isdecimal():
                raise ValueError(f"has no length for its list {item.name!r}")
            length = int(words[at])
            at += 1
        parts.append(words[at : at + length])
        at += length
    if at != len(words):
        raise ValueError(f"has {len(words)} values where the header calls for {at}")
    return parts


def _is_whole(row: str, element: Element) -> bool:
    try:
        _split_row(row, element)
    except ValueError:
        return False
    return True


def _parsed_dtype(item: Property) -> np.dtype[Any]:
    """Writers put "255.0" in integer columns, and float64 holds all but the widest exactly."""
    return item.dtype if item.dtype.itemsize == 8 else np.dtype(np.float64)


def _as_declared(numbers: NDArray[Any], item: Property) -> NDArray[Any]:
    with np.errstate(invalid="ignore", over="ignore"):
        values = numbers.astype(item.dtype, copy=False)
    if item.dtype.kind != "f" and (wrong := values != numbers).any():
        raise ValueError(f"property {item.name!r} is {item.dtype}, but holds {numbers[wrong][0]:g}")
    return values
