"""Reading point clouds and meshes from files, whole or a piece at a time."""

import contextlib
import numbers
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from octvox.checks import as_file_name
from octvox.io.arrays import bin_pieces, npy_pieces
from octvox.io.binvox import read_binvox
from octvox.io.cloud import PointCloud
from octvox.io.hdf5 import HDF5_SUFFIXES, hdf5_pieces, is_stored, read_hdf5
from octvox.io.las import las_pieces, read_las
from octvox.io.named import Key
from octvox.io.npz import read_npz
from octvox.io.obj import read_obj
from octvox.io.off import read_off
from octvox.io.pcd import pcd_pieces
from octvox.io.pieces import ROWS, Piece
from octvox.io.ply import ply_pieces
from octvox.io.stl import read_stl
from octvox.io.table import read_table, table_pieces

type _Path = str | os.PathLike[str]

_TABLES = (".asc", ".csv", ".pts", ".tsv", ".txt", ".xyz", ".xyzn", ".xyzrgb")

# A format needs only one of the two: a whole file is one piece, and the other way round.
_READERS: dict[str, Callable[..., Any]] = {
    ".binvox": read_binvox,
    ".h5": read_hdf5,
    ".hdf5": read_hdf5,
    ".las": read_las,
    ".laz": read_las,
    ".npz": read_npz,
    ".obj": read_obj,
    ".off": read_off,
    ".stl": read_stl,
    **dict.fromkeys(_TABLES, read_table),
}
_SPLITTERS: dict[str, Callable[..., list[Piece]]] = {
    ".bin": bin_pieces,
    ".h5": hdf5_pieces,
    ".hdf5": hdf5_pieces,
    ".las": las_pieces,
    ".laz": las_pieces,
    ".npy": npy_pieces,
    ".pcd": pcd_pieces,
    ".ply": ply_pieces,
    **dict.fromkeys(_TABLES, table_pieces),
}
SUFFIXES = tuple(sorted(_READERS | _SPLITTERS))


def read(path: _Path, *, key: Key = None) -> PointCloud | Any:
    """Read a cloud or a mesh in its own precision, going by the file's suffix.

    The formats are LAS, LAZ, PLY, PCD, OBJ, OFF, STL, text tables, .npy, .npz, HDF5, and the .bin
    of KITTI and nuScenes. A binvox file gives a VoxelGrid, and a file from `save` what was saved.

    Args:
        path: The file.
        key: Which cloud of an HDF5 or .npz file that has many: a group's or an array's name, an
            index into a (B, N, 3) array, or several of these, as in "train/data/7".

    Raises:
        OSError: The file cannot be opened.
        ValueError: It is cut short or not understood. The message names it and the cause.
    """
    name = _name_of(path)
    with naming(name):
        suffix, options = _format_of(name, key)
        if suffix not in _READERS:
            [whole] = _SPLITTERS[suffix](name, sys.maxsize)
            return whole.read()
        if (found := _READERS[suffix](name, **options)) is not None:
            return found
    from octvox.io.stored import load

    return load(name)


def read_chunks(path: _Path, rows: int = ROWS, *, key: Key = None) -> Iterator[PointCloud]:
    """Read a file as clouds of about `rows` rows, which joined are what `read` gives.

    Memory follows `rows` for LAS, LAZ, .npy, .bin, HDF5, text tables, and binary PLY and PCD.
    Any other file, and any mesh, comes as one cloud. Raises as `read` does.
    """
    return (piece.read() for piece in pieces_of(path, rows, key=key))


def pieces_of(path: _Path, rows: int = ROWS, *, key: Key = None) -> list[Piece]:
    """At least one piece, in the file's order. The header has been checked against the data."""
    if not isinstance(rows, numbers.Integral) or isinstance(rows, bool) or rows < 1:
        raise ValueError(f"rows must be a whole number of at least 1, not {rows!r}")
    name = _name_of(path)
    # Not abspath, which would take ".." after a link to another folder.
    absolute = name if os.path.isabs(name) else os.path.join(os.getcwd(), name)
    with naming(name):
        suffix, options = _format_of(name, key)
        if _holds_cells(name, suffix):
            raise ValueError("it holds a grid or a tree, not points; open it with octvox.read")
        if suffix in _SPLITTERS:
            pieces = _SPLITTERS[suffix](absolute, int(rows), **options)
        else:
            pieces = [Piece(partial(_READERS[suffix], absolute, **options), os.path.getsize(name))]
    return [Piece(partial(_read_piece, name, piece.read), piece.size) for piece in pieces]


def holds_cells(path: _Path) -> bool:
    """Whether `read` gives a grid or a tree for the file, and not a cloud."""
    name = _name_of(path)
    with naming(name):
        return _holds_cells(name, _format_of(name, None)[0])


def _holds_cells(name: str, suffix: str) -> bool:
    return suffix == ".binvox" or (suffix in HDF5_SUFFIXES and is_stored(name))


def _name_of(path: _Path) -> str:
    return as_file_name(path, "read takes a file's path")


def _format_of(name: str, key: Key) -> tuple[str, dict[str, Key]]:
    """The suffix of a file that can be read, and the options for its reader."""
    with open(name, "rb") as file:
        is_empty = not file.read(1)
    suffix = os.path.splitext(name)[1].lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"the name must end in one of {', '.join(SUFFIXES)}")
    if is_empty:
        raise ValueError("the file is empty")
    if key is not None and suffix not in (*HDF5_SUFFIXES, ".npz"):
        raise ValueError("key= is only for HDF5 and .npz files, which may hold many clouds")
    return suffix, {} if key is None else {"key": key}


def _read_piece(name: str, read: Callable[[], PointCloud]) -> PointCloud:
    with naming(name):
        return read()


@contextlib.contextmanager
def naming(*files: str | os.PathLike[str]) -> Iterator[None]:
    """Says which files a ValueError is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"cannot read {' with '.join(map(str, files))}: {error}") from error
