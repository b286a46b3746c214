"""The HDF5 files that PointNet's authors cut their sets into: ply_data_train0.h5 and so on."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from numpy.typing import NDArray

from octvox.datasets.folders import entries, read_names, required
from octvox.datasets.stacks import checked_labels, whole_labels
from octvox.datasets.upright import z_up
from octvox.io import PointCloud
from octvox.io.hdf5 import opened, plain_dataset
from octvox.io.reading import naming

_SHARD = re.compile(r"ply_data_(train|val|test)[0-9]*\.h5", re.IGNORECASE)
_LISTING = re.compile(r"(train|val|test)_(files|hdf5_file_list)\.txt", re.IGNORECASE)


class Shard(NamedTuple):
    file: Path
    points: NDArray[Any]  # (N, P, 3), with y up.
    normals: NDArray[Any] | None
    labels: NDArray[Any]  # (N,)
    parts: NDArray[Any] | None  # (N, P)

    def cloud(self, row: int) -> PointCloud:
        normals = None if self.normals is None else self.normals[row]
        return z_up(PointCloud(self.points[row], normals))

    def name(self, row: int) -> str:
        return f"{self.file.name} row {row}"


def shard_files(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if _SHARD.fullmatch(path.name)]


def has_parts(file: Path) -> bool:
    with naming(file), opened(str(file)) as arrays:
        return "pid" in arrays


def read_shards(folder: Path) -> tuple[list[Shard], list[Shard]]:
    """Those that train, with the validation ones after them, and those that test."""
    for listing in [path for path in entries(folder) if _LISTING.fullmatch(path.name)]:
        # Its lines are paths from somewhere else, with either kind of slash.
        names = [PureWindowsPath(line).name for line in read_names(listing)]
        with naming(listing):
            required(folder, names)
    files = shard_files(folder)
    test = [file for file in files if "test" in file.name.lower()]
    train = [file for file in files if file not in test]
    if not (train and test):
        raise ValueError(f"{folder} lacks ply_data_{'test' if train else 'train'}0.h5")
    return list(map(_read_shard, train)), list(map(_read_shard, test))


def _read_shard(file: Path) -> Shard:
    with naming(file), opened(str(file)) as arrays:
        points, labels = (plain_dataset(arrays, name)[()] for name in ("data", "label"))
        normals, parts = (
            plain_dataset(arrays, name)[()] if name in arrays else None
            for name in ("normal", "pid")
        )
        labels = whole_labels(checked_labels(points, labels))
        for name, array, shape in [
            ("label", labels, points.shape[:1]),
            ("normal", normals, points.shape),
            ("pid", parts, points.shape[:2]),
        ]:
            if array is not None and array.shape != shape:
                raise ValueError(f"{name!r} must have the shape {shape}, not {array.shape}")
    return Shard(file, points, normals, labels, parts)
