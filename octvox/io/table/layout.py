"""All that the head of a table settles, so that any stretch of its rows reads the same way."""

import contextlib
import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.io.casting import cast_exactly
from octvox.io.cloud import PointCloud, cloud_from_columns, side_by_side
from octvox.io.rows import Rows
from octvox.io.table.dialect import Dialect
from octvox.io.table.head import read_head
from octvox.io.table.meanings import guess_names
from octvox.io.table.names import AXES, standard_names
from octvox.io.table.source import Source
from octvox.io.table.values import Values, read_values

_HEAD_BYTES = 1 << 18


class Layout(NamedTuple):
    dialect: Dialect
    names: list[str]
    has_index: bool  # Whether the first column is pandas' row labels, which are left out.
    empty_columns: set[int]  # So are these, which have neither a name nor a value.
    integer_columns: set[int]  # As far as the head tells.
    start: int
    bytes_a_row: float


def read_layout(path: str) -> Layout:
    with open(path, "rb") as file:
        data = file.read(_HEAD_BYTES)
        if file.read(1):
            data = data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1]
    source = Source(path, 0)
    dialect, header, empty, integers, start = read_head(source, data)
    rows = Rows.of(data, start, dialect.separator)
    bytes_a_row = (len(data) - start) / max(len(rows), 1)
    if header and all(header):
        return Layout(dialect, standard_names(header), False, set(), integers, start, bytes_a_row)
    head = read_values(source, rows, dialect)
    # A spreadsheet may leave its first columns empty, and tabs may come in pairs.
    empty = {place for place in empty if np.isnan(head.numbers[:, place]).all()}
    if header:
        names, empty = header, {place for place in empty if not header[place]}
    else:
        names = _numbered(guess_names(head, empty, os.path.splitext(path)[1].lower()), empty)
    first = head.numbers[:, 0]
    has_index = not names[0] and (first == np.round(first)).all()
    names = standard_names(names)
    return Layout(dialect, names, bool(has_index), empty, integers, start, bytes_a_row)


def _numbered(names: list[str], empty: set[int]) -> list[str]:
    """Unnamed columns are numbered as if the empty ones were not there."""
    kept = (place for place in range(len(names)) if place not in empty)
    numbered = {place: f"column_{i}" for i, place in enumerate(kept)}
    return [name or numbered.get(place, "empty") for place, name in enumerate(names)]


def as_cloud(values: Values, layout: Layout) -> PointCloud:
    table = values.numbers
    columns: dict[str, NDArray[Any]] = {}
    for place, name in enumerate(layout.names):
        if place in layout.empty_columns:
            if not np.isnan(table[:, place]).all():
                raise ValueError(f"column {place + 1} starts empty, so it needs a name in a header")
        elif place > 0 or not layout.has_index:
            columns[name] = values.texts.get(place, table[:, place])
    points = side_by_side([columns.pop(axis) for axis in AXES])
    cloud = cloud_from_columns(columns, points=points)
    if "rgb" in cloud.features:
        _narrow_colours(cloud.features)
    for name in {layout.names[place] for place in layout.integer_columns} & cloud.features.keys():
        cloud.features[name] = _as_integers(cloud.features[name])
    return cloud


def _as_integers(column: NDArray[Any]) -> NDArray[Any]:
    """Labels must not pass for measures. A later row may still have a fraction or a gap."""
    if column.dtype.kind == "U":
        with contextlib.suppress(ValueError, OverflowError):
            return column.astype(np.int64)
    integers = cast_exactly(column, np.int64) if column.dtype.kind == "f" else None
    return column if integers is None else integers


def _narrow_colours(features: dict[str, NDArray[Any]]) -> None:
    rgb = features["rgb"]
    if rgb.dtype != np.float64:
        return
    # Nothing but 0 and 1 is more likely a range of 0 to 1 than almost black.
    highest = rgb.max(initial=0)
    dtype = np.uint8 if highest <= 255 else np.uint16
    for name in ["rgb", *(name for name in features if name.lower() in ("a", "alpha"))]:
        values = features[name]
        if highest == 1 or values.dtype != np.float64:
            return
        if (narrow := cast_exactly(values, dtype)) is None:
            return
        features[name] = narrow
