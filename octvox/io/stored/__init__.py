"""Grids and trees in HDF5. docs/storing.md gives the layout, which every release must read."""

import os
from collections.abc import Iterable

from octvox.checks import as_file_name
from octvox.io.atomic import replacing
from octvox.io.hdf5 import HDF5_SUFFIXES
from octvox.io.stored import grids, trees
from octvox.io.stored.record import read_record
from octvox.io.stored.writer import write_records
from octvox.octrees import Octree
from octvox.voxels import VoxelGrid


def save(path: str | os.PathLike[str], data: VoxelGrid | Octree | Iterable[VoxelGrid]) -> None:
    """Store a grid or a tree whole, or a grid that comes in parts, one at a time.

    The name ends in .h5 or .hdf5. If this fails, an earlier file of that name is left as it was.
    """
    name = as_file_name(path, "save takes a file's path first")
    if not name.lower().endswith(HDF5_SUFFIXES):
        raise ValueError(f"the name must end in .h5 or .hdf5, not {name!r}; `write` takes others")
    records = [trees.record_of(data)] if isinstance(data, Octree) else grids.records_of(data)
    with replacing(name) as file:
        write_records(file, records)


def load(path: str | os.PathLike[str]) -> VoxelGrid | Octree:
    """The grid or the tree that `save` stored, as NumPy arrays.

    Raises:
        OSError: The file cannot be opened.
        ValueError: It is damaged, or not from `save`. The message names it and the cause.
    """
    name = as_file_name(path, "load takes a file's path")
    open(name, "rb").close()  # For Python's own words about a missing file.
    try:
        record = read_record(name)
        is_tree = record.word("kind", ("grid", "traced grid", "octree")) == "octree"
        return trees.from_record(record) if is_tree else grids.from_record(record)
    except ValueError as error:
        raise ValueError(f"cannot load {name}: {error}") from error
