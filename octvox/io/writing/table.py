"""Tables of text: a row of names, and then one point a row."""

import re
from typing import Any, BinaryIO

import numpy as np

from octvox.io.cloud import PointCloud
from octvox.io.colours import CHANNELS, colour_of
from octvox.io.writing.columns import Column, named, split, unused_name, write_lines

_FORMULA = re.compile(r"\s*[-=+@]")
_PLAIN = re.compile(r"[^\s,;|\"#]+")


def write_table(file: BinaryIO, cloud: PointCloud, separator: str) -> None:
    """Spaces give CloudCompare's dialect, whose header follows "//" and has one word a column."""
    is_spaced = separator == " "
    rgb = colour_of(cloud.features)
    columns = named("xyz", cloud.points) | named(CHANNELS, rgb)
    columns |= named(("nx", "ny", "nz"), cloud.normals)
    for name, values in cloud.features.items():
        if name != "rgb" or rgb is None:
            word = re.sub(r"\s", "_", name) if is_spaced else name
            for label, column in split(word, values).items():
                columns[unused_name(label, columns)] = _printable(column)
    header = separator.join(map(_as_text, columns))
    mark = "//" if is_spaced and len(cloud) else ""  # Alone, it would be a mere comment.
    file.write(f"{mark}{header}\n".encode())
    write_lines(file, separator.join(["%s"] * len(columns)) + "\n", list(columns.values()))


def _printable(column: Column) -> Column:
    if column.dtype.kind in "SU":
        return np.array([_as_text(value) for value in column.tolist()], object)
    return column.astype(np.uint8) if column.dtype == bool else column


def _as_text(value: Any) -> str:
    """One field, which a spreadsheet will not run as a formula."""
    text: str = value.decode() if isinstance(value, bytes) else value
    if _FORMULA.match(text):
        text = f"'{text}"
    return text if _PLAIN.fullmatch(text) else '"' + text.replace('"', '""') + '"'
