"""Data sets with a file for each shape. A file is read whenever its item is asked for."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from octvox.datasets.dataset import Dataset, Lazy, Split
from octvox.io import PointCloud, cube_mesh, read

type FilesByClass = Mapping[str, Sequence[Path]]

_TEST_SHARE = 0.2


def read_item(path: str | os.PathLike[str], *, key: str | None = None) -> PointCloud:
    """A file as a model takes it. A grid or a tree becomes the mesh of its cubes."""
    found = read(path, key=key)
    cloud = found if isinstance(found, PointCloud) else cube_mesh(found)
    if not np.isfinite(cloud.points).all(axis=1).any():
        raise ValueError(f"{os.fspath(path)} holds no points")
    return cloud


def dataset_of_files(name: str, root: Path, train: FilesByClass, test: FilesByClass) -> Dataset:
    """If `test` has no files, a fifth of each class is set aside for it."""
    if not any(test.values()):
        test = {label: _set_aside(files) for label, files in train.items()}
        taken = {file for files in test.values() for file in files}
        train = {label: [f for f in files if f not in taken] for label, files in train.items()}

    def split(files: FilesByClass) -> Split:
        paths = [path for label in train for path in files.get(label, ())]
        labels = np.repeat(range(len(train)), [len(files.get(label, ())) for label in train])
        names = [path.relative_to(root).as_posix() for path in paths]
        return Split(Lazy(read_item, [path.absolute() for path in paths]), labels, names)

    return Dataset(name, tuple(train), split(train), split(test))


def fifth_of(count: int) -> int:
    """How many of a class's items are for the test: at least one, if that leaves one."""
    return min(max(round(_TEST_SHARE * count), 1), count - 1)


def _set_aside(files: Sequence[Path]) -> list[Path]:
    """Chosen by a hash of their names: the same on every machine, and hardly moved by new files."""
    ranked = sorted(files, key=lambda file: hashlib.sha256(os.fsencode(file.stem.lower())).digest())
    taken = set(ranked[: fifth_of(len(files))])
    return [file for file in files if file in taken]
