"""Tables of text, one point a row: XYZ, PTS, CSV and their like."""

import itertools
import os
import re
from functools import partial
from typing import BinaryIO

from octvox.io.cloud import PointCloud
from octvox.io.pieces import Piece
from octvox.io.rows import Rows
from octvox.io.table.layout import Layout, as_cloud, read_layout
from octvox.io.table.source import Source
from octvox.io.table.values import read_values

_LINE_END = re.compile(rb"[\r\n]")


def read_table(path: str) -> PointCloud:
    layout = read_layout(path)
    return _read_stretch(path, layout, layout.start, os.path.getsize(path), is_last=True)


def table_pieces(path: str, rows: int) -> list[Piece]:
    """Stretches of about `rows` rows. Only the head of the file is read to find them."""
    layout, size = read_layout(path), os.path.getsize(path)
    step = max(round(rows * layout.bytes_a_row), 2)
    cuts = [layout.start]
    with open(path, "rb") as file:
        while len(cuts) == 1 or cuts[-1] < size:
            cuts.append(_after_line_end(file, cuts[-1] + step - 2, size))
    return [
        Piece(partial(_read_stretch, path, layout, begin, end, is_last=end == size), end - begin)
        for begin, end in itertools.pairwise(cuts)
    ]


def _after_line_end(file: BinaryIO, place: int, size: int) -> int:
    file.seek(min(place, size))
    while block := file.read(256):
        if found := _LINE_END.search(block):
            return place + found.end()
        place += len(block)
    return size


def _read_stretch(path: str, layout: Layout, begin: int, end: int, *, is_last: bool) -> PointCloud:
    with open(path, "rb") as file:
        file.seek(begin)
        data = file.read(end - begin)
    if len(data) < end - begin:
        raise ValueError("it was cut short while it was being read")
    rows = Rows.of(data, separator=layout.dialect.separator)
    values = read_values(Source(path, begin), rows, layout.dialect)
    for block, (promised, held) in enumerate(values.counts, 1):
        may_go_on = block == len(values.counts) and not is_last
        if held > promised or (held < promised and not may_go_on):
            raise ValueError(f"its count line promises {promised} points, but {held} follow it")
    return as_cloud(values, layout)
