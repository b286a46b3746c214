"""Telling which data set a folder holds."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from octvox.checks import as_file_name
from octvox.datasets.chairs import load_chairs
from octvox.datasets.choosing import with_classes
from octvox.datasets.class_folders import load_class_folders
from octvox.datasets.dataset import Dataset, Lazy, Split
from octvox.datasets.folders import subfolders
from octvox.datasets.lidar_objects import load_lidar_objects
from octvox.datasets.mnist.loader import load_mnist
from octvox.datasets.modelnet import load_modelnet_hdf5, load_modelnet_text
from octvox.datasets.npz_clouds import is_npz, load_npz_clouds, read_npz_clouds
from octvox.datasets.shapenet_part import load_parts_hdf5, load_parts_text
from octvox.datasets.sketches.loader import load_sketches
from octvox.datasets.study import load_study, task_folder

# What a layout looks like, and its loader, which gives None for a folder that is something else.
# They are tried in order, and those that a stray file could fool are last.
LAYOUTS: dict[str, Callable[[Path], Dataset | None]] = {
    "3D MNIST's .h5 files or MNIST's IDX files": load_mnist,
    "the chairs' .npz files": load_chairs,
    "the LiDAR objects 000 to 499": load_lidar_objects,
    "{data,label}_{train,test}.npy": load_study,
    "ShapeNet-Part's .h5 files": load_parts_hdf5,
    "ShapeNet-Part's folders": load_parts_text,
    "modelnet40_ply_hdf5_2048": load_modelnet_hdf5,
    "modelnet40_normal_resampled": load_modelnet_text,
    "a folder of clouds or meshes for each of two or more classes": load_class_folders,
    "Quick, Draw!'s .ndjson files": load_sketches,
    "a .npz file of {points,labels}_{train,test}": load_npz_clouds,
}
_MOST_WRAPPINGS = 3


def load(
    folder: str | os.PathLike[str],
    *,
    classes: Sequence[str] | None = None,
    per_point: bool | None = None,
) -> Dataset:
    """The data set in a folder, or in the only folder within it, or in one .npz file.

    It may be ModelNet, ShapeNet-Part, 3D MNIST, the ShapeNet chairs, the LiDAR objects, the
    PointNet study's arrays, Quick, Draw!, or any folder of class folders. Where the layout has no
    test split, a fifth of each class is set aside, always the same. A file that holds one shape is
    read when that item is asked for.

    Args:
        folder: The unpacked set.
        classes: Only the items of these classes, which are numbered in this order. For
            ShapeNet-Part, only these categories and their parts.
        per_point: Which to take from a folder that has both: seg/ if true, and cls/ if false.

    Raises:
        OSError: The folder cannot be opened.
        ValueError: It holds no data set, or a damaged one.
    """
    place = Path(as_file_name(folder, "load takes a folder's path"))
    if not place.is_file():
        found = _search(place, per_point)
    elif is_npz(place):
        found = read_npz_clouds(place)
    else:
        raise ValueError(f"{place} is a file: name the data's folder, and unpack an archive first")
    return found if classes is None else with_classes(found, classes)


def _search(folder: Path, per_point: bool | None) -> Dataset:
    place = folder
    for _ in range(_MOST_WRAPPINGS + 1):
        place = task_folder(place, per_point)
        for loader in LAYOUTS.values():
            if (found := loader(place)) is not None:
                return found
        if len(inner := subfolders(place)) != 1:
            break
        [place] = inner
    names = ", ".join(str(path.relative_to(folder)) for path in inner[:8])
    names += ", ..." * (len(inner) > 8)
    advice = f"Name one of its folders ({names}), or any" if len(inner) > 1 else "Name a folder"
    needs = "; or ".join(LAYOUTS)
    raise ValueError(f"{folder} holds no data set. {advice} that has, unpacked: {needs}")


def all_for_test(data: Dataset) -> Dataset:
    """With the training items in the test split too, for a model that learned from other data."""
    splits = data.train, data.test
    places = [(split, row) for split in splits for row in range(len(split))]
    labels = None if data.per_point else np.concatenate([split.labels for split in splits])
    items = Lazy(lambda place: place[0].items[place[1]], places)
    return replace(data, test=Split(items, labels, [*data.train.names, *data.test.names]))
