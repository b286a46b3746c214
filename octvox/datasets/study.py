"""The PointNet study's arrays: {cls,seg}/{data,label}_{train,test}.npy, mapped into memory."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.datasets.dataset import Dataset
from octvox.datasets.folders import by_name, read_names, required, subfolders
from octvox.datasets.stacks import checked_labels, class_names, stacked_split
from octvox.io.arrays import read_array_header
from octvox.io.reading import naming

_FILES = ("data_train.npy", "label_train.npy", "data_test.npy", "label_test.npy")
_TASKS = ("cls", "seg")
# The study's own set comes with no names, and is told by its sizes.
_STUDY_CLASSES, _STUDY_POINTS = ("chair", "vase", "lamp"), 10_000


def task_folder(folder: Path, per_point: bool | None) -> Path:
    """Its cls or seg, whichever is there or is wanted. With neither, the folder itself."""
    named = {path.name.lower(): path for path in subfolders(folder)}
    tasks = [named[task] for task in _TASKS if task in named and _holds_arrays(named[task])]
    if len(tasks) < 2:
        return tasks[0] if tasks else folder
    if per_point is None:
        raise ValueError(f"{folder} holds two data sets; name one: {tasks[0]} or {tasks[1]}")
    return tasks[1] if per_point else tasks[0]


def load_study(folder: Path) -> Dataset | None:
    if not _holds_arrays(folder):
        return None
    files = required(folder, _FILES)
    points, labels = zip(_read_pair(*files[:2]), _read_pair(*files[2:]), strict=True)
    listing = by_name(folder).get("classes.txt")
    names = read_names(listing) if listing else []
    with naming(*files[1::2], *([listing] if listing else [])):
        classes = class_names(labels, names)
    if not names and (points[0].shape[1], labels[0].ndim, len(classes)) == (_STUDY_POINTS, 1, 3):
        classes = _STUDY_CLASSES
    place = folder.resolve()
    name = f"{place.parent.name}/{place.name}" if place.name.lower() in _TASKS else place.name
    return Dataset(name, classes, *map(stacked_split, points, labels, strict=True))


def _holds_arrays(folder: Path) -> bool:
    """One file of such a name may be a stray."""
    return len(by_name(folder).keys() & _FILES) > 1


def _read_pair(points_file: Path, labels_file: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    points, labels = _mapped(points_file), _mapped(labels_file)
    with naming(points_file, labels_file):
        return points, checked_labels(points, labels)


def _mapped(path: Path) -> NDArray[Any]:
    with naming(path), path.open("rb") as file:
        header = read_array_header(file)
        if header.dtype.hasobject:
            raise ValueError("it holds pickled objects, which are not safe to load")
        if header.nbytes > (held := path.stat().st_size - file.tell()):
            raise ValueError(f"its header {header.miscounted(held)}")
        array: NDArray[Any] = np.load(path, mmap_mode="r", allow_pickle=False)
    return array
