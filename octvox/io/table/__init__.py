"""Tables of text, one point a row: XYZ, PTS, CSV and their like."""

import itertools
import os
import re
from collections.abc import Iterable
from functools import partial
from typing import BinaryIO

from octvox.io.cloud import PointCloud
from octvox.io.pieces import Piece
from octvox.io.records import read_bytes
from octvox.io.rows import Rows
from octvox.io.table.layout import Layout, as_cloud, read_layout
from octvox.io.table.source import Source
from octvox.io.table.values import Values, read_values

_LINE_END = re.compile(rb"[\r\n]")


def read_table(path: str) -> PointCloud:
    layout = read_layout(path)
    values = _values(path, layout, layout.start, os.path.getsize(path))
    _check_counts([values])
    return as_cloud(values, layout)


def table_pieces(path: str, rows: int) -> list[Piece]:
    """Stretches of about `rows` rows. Only a file with count lines is read through first."""
    layout, size = read_layout(path), os.path.getsize(path)
    step = max(round(rows * layout.bytes_a_row), 2)
    cuts = [layout.start]
    with open(path, "rb") as file:
        while len(cuts) == 1 or cuts[-1] < size:
            cuts.append(_after_line_end(file, cuts[-1] + step - 2, size))
    if layout.dialect.is_counted:
        _check_counts(_values(path, layout, *ends) for ends in itertools.pairwise(cuts))
    return [
        Piece(partial(_read_stretch, path, layout, begin, end), end - begin)
        for begin, end in itertools.pairwise(cuts)
    ]


def _after_line_end(file: BinaryIO, place: int, size: int) -> int:
    file.seek(min(place, size))
    while block := file.read(256):
        if found := _LINE_END.search(block):
            return place + found.end()
        place += len(block)
    return size


def _read_stretch(path: str, layout: Layout, begin: int, end: int) -> PointCloud:
    return as_cloud(_values(path, layout, begin, end), layout)


def _values(path: str, layout: Layout, begin: int, end: int) -> Values:
    rows = Rows.of(read_bytes(path, begin, end), separator=layout.dialect.separator)
    return read_values(Source(path, begin), rows, layout.dialect)


def _check_counts(stretches: Iterable[Values]) -> None:
    blocks = [[0, 0]]
    for values in stretches:
        blocks[-1][1] += len(values.numbers) - sum(held for _, held in values.counts)
        blocks += map(list, values.counts)
    for promised, held in blocks[1:]:
        if held != promised:
            raise ValueError(f"its count line promises {promised} points, but {held} follow it")
