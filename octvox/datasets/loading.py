"""Telling which data set a folder holds."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from octvox.checks import as_file_name
from octvox.datasets.chairs import load_chairs
from octvox.datasets.class_folders import load_class_folders
from octvox.datasets.dataset import Dataset, Lazy, Split
from octvox.datasets.folders import subfolders
from octvox.datasets.lidar_objects import load_lidar_objects
from octvox.datasets.mnist.loader import load_mnist
from octvox.datasets.npz_clouds import is_npz, load_npz_clouds, read_npz_clouds

# What a layout looks like, and its loader, which gives None for a folder that is something else.
# They are tried in order, so the general ones are last.
LAYOUTS: dict[str, Callable[[Path], Dataset | None]] = {
    "3D MNIST's .h5 files or MNIST's IDX files": load_mnist,
    "the chairs' .npz files": load_chairs,
    "the LiDAR objects 000 to 499": load_lidar_objects,
    "a folder of clouds or meshes for each of two or more classes": load_class_folders,
    "a .npz file with points_train, labels_train, points_test and labels_test": load_npz_clouds,
}
_MOST_WRAPPINGS = 3


def load(folder: str | os.PathLike[str], *, classes: Sequence[str] | None = None) -> Dataset:
    """The data set in a folder, or in the only folder within it.

    It may be ModelNet, 3D MNIST, the ShapeNet chairs, the LiDAR objects, or any folder of class
    folders. Where the layout has no test split, a fifth of each class is set aside, always the
    same. A file that holds one shape is read when that item is asked for.

    Args:
        folder: The unpacked set.
        classes: Only the items of these classes, which are numbered in this order.

    Raises:
        OSError: The folder cannot be opened.
        ValueError: It holds no data set, or a damaged one.
    """
    place = Path(as_file_name(folder, "load takes a folder's path"))
    found = _search(place)
    return found if classes is None else with_classes(found, classes)


def _search(folder: Path) -> Dataset:
    place = folder
    if place.is_file():
        if is_npz(place):
            return read_npz_clouds(place)
        raise ValueError(f"{place} is a file: name the data's folder, and unpack an archive first")
    for _ in range(_MOST_WRAPPINGS + 1):
        for loader in LAYOUTS.values():
            if (found := loader(place)) is not None:
                return found
        if len(inner := subfolders(place)) != 1:
            break
        [place] = inner
    raise ValueError(f"{folder} holds no data set. It needs, unpacked: {'; or '.join(LAYOUTS)}")


def with_classes(data: Dataset, classes: Sequence[str]) -> Dataset:
    """Only the items of those classes. Each stays in its split."""
    if isinstance(classes, str) or not len(classes):
        raise ValueError(f"classes must be a list of names, not {classes!r}")
    names = tuple(map(str, classes))
    if names == data.classes:
        return data
    if data.per_point:
        raise ValueError(f"the classes of {data.name} are parts of shapes, and cannot be chosen")
    if unknown := [name for name in names if name not in data.classes]:
        raise ValueError(f"{data.name} has no class {unknown[0]!r}, only {', '.join(data.classes)}")
    renumbered = np.array([names.index(name) if name in names else -1 for name in data.classes])

    def chosen(split: Split) -> Split:
        labels = renumbered[split.labels]
        return replace(split.take(np.flatnonzero(labels >= 0)), labels=labels[labels >= 0])

    return Dataset(data.name, names, chosen(data.train), chosen(data.test))


def all_for_test(data: Dataset) -> Dataset:
    """With the training items in the test split too, for a model that learned from other data."""
    splits = data.train, data.test
    places = [(split, row) for split in splits for row in range(len(split))]
    labels = None if data.per_point else np.concatenate([split.labels for split in splits])
    items = Lazy(lambda place: place[0].items[place[1]], places)
    return replace(data, test=Split(items, labels, [*data.train.names, *data.test.names]))
