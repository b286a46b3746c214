"""Files that are bare arrays: NumPy's .npy, and the .bin sweeps of KITTI and nuScenes."""

import math
import os
import tokenize
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from octvox.io.cloud import PointCloud, numbered_features
from octvox.io.pieces import Piece, split_rows
from octvox.io.records import Records, only_padding_after

# How many of a sweep's values are looked at to tell its layout. Whole rows of five.
_SAMPLED_VALUES = 50_000


class ArrayHeader(NamedTuple):
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype[Any]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def miscounted(self, held_bytes: int) -> str:
        row_size = max(1, math.prod(self.shape[1:]) * self.dtype.itemsize)
        return f"promises {math.prod(self.shape[:1])} rows, but it holds {held_bytes // row_size}"


def read_array_header(file: IO[bytes]) -> ArrayHeader:
    version = npy.read_magic(file)
    read_header = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
    try:
        shape, is_fortran, dtype = read_header(file)
    except (tokenize.TokenError, SyntaxError, TypeError, IndexError) as error:
        raise ValueError(f"its header is damaged ({error})") from error
    if version not in [(1, 0), (2, 0), (3, 0)] or min(shape, default=0) < 0:
        raise ValueError(f"its header is damaged (version {version}, shape {shape})")
    if version == (3, 0) and dtype.names:  # The same as version 2, but for names in UTF-8.
        dtype.names = tuple(name.encode("latin-1").decode() for name in dtype.names)
    return ArrayHeader(shape, is_fortran, dtype)


def check_points(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    """An array must have a row for each point: named fields, or x, y, z and any more numbers."""
    if dtype.names and dtype.itemsize and len(shape) == 1:
        return
    if len(shape) != 2 or shape[1] < 3 or dtype.kind not in "iuf":
        raise ValueError(f"it must hold real numbers of shape (N, 3) or wider, not {dtype} {shape}")
    if shape[0] == 3 and shape[1] > 12:
        raise ValueError(f"its shape {shape} looks like one point a column; save it transposed")
    if shape[1] > 1 << 16:
        raise ValueError(f"its shape {shape} has more than {1 << 16} columns")


def cloud_from_table(table: NDArray[Any]) -> PointCloud:
    table = table.astype(table.dtype.newbyteorder("="), copy=False)
    return PointCloud(table[:, :3], features=numbered_features(table, range(3, table.shape[1])))


def npy_pieces(path: str, rows: int) -> list[Piece]:
    with open(path, "rb") as file:
        header, offset = read_array_header(file), file.tell()
    if header.dtype.hasobject:
        raise ValueError("it holds pickled objects, which are not safe to load")
    held = os.path.getsize(path) - offset
    if header.nbytes > held or not only_padding_after(path, offset + header.nbytes):
        raise ValueError(f"its header {header.miscounted(held)}")
    check_points(header.shape, header.dtype)
    if header.dtype.names:
        return Records(path, offset, header.dtype, header.shape[0]).pieces(rows)
    values = Records(path, offset, header.dtype, math.prod(header.shape))
    return split_rows(partial(_read_table, values, header), header.shape[0], header.nbytes, rows)


def _read_table(values: Records, header: ArrayHeader, start: int, stop: int) -> PointCloud:
    count, width = header.shape
    if not header.is_fortran:
        table = values.read(start * width, stop * width).reshape(-1, width)
    elif stop - start == count:
        table = values.read(0, values.count).reshape(width, count).T
    else:
        columns = [values.read(top + start, top + stop) for top in range(0, values.count, count)]
        table = np.stack(columns).T
    return cloud_from_table(table)


def bin_pieces(path: str, rows: int) -> list[Piece]:
    size = os.path.getsize(path)
    has_ring = path.lower().endswith(".pcd.bin") or (size % 20 == 0 and _ends_in_rings(path))
    names = ["intensity", "ring"] if has_ring else ["intensity"]
    width = 3 + len(names)
    if size % (4 * width):
        raise ValueError(
            f"its {size} bytes are not whole rows of {width} float32 values (x, y, z, "
            f"{', '.join(names)}); it is cut short, or has another layout"
        )
    records = Records(path, 0, np.dtype(("<f4", width)), size // (4 * width))
    return split_rows(partial(_read_sweep, records, names), records.count, size, rows)


def _read_sweep(records: Records, names: list[str], start: int, stop: int) -> PointCloud:
    table = records.read(start, stop)
    return PointCloud(table[:, :3], features=dict(zip(names, table[:, 3:].T, strict=True)))


def _ends_in_rings(path: str) -> bool:
    """Whether every fifth value numbers a laser, as in a nuScenes sweep under another name.

    One such file in four divides into KITTI's rows too, and would be read as nonsense.
    """
    values = np.fromfile(path, "<f4", _SAMPLED_VALUES)
    if len(values) < 500:
        return False
    with np.errstate(invalid="ignore"):
        is_ring = [np.isin(values[column:500:5], np.arange(256)).all() for column in range(5)]
        return bool(is_ring[4] and not any(is_ring[:3]) and (values[4::5] % 1 == 0).all())
