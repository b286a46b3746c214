"""A whole set in one .npz: `points_train`, `labels_train`, the same for test, and `classes`."""

import zipfile
from pathlib import Path

import numpy as np

from octvox.datasets.dataset import Dataset
from octvox.datasets.folders import shape_files
from octvox.datasets.stacks import checked_labels, class_names, stacked_split
from octvox.io.npz import read_arrays
from octvox.io.reading import naming

_SPLITS = ("train", "test")
_NEEDED = [f"{kind}_{split}" for split in _SPLITS for kind in ("points", "labels")]


def load_npz_clouds(folder: Path) -> Dataset | None:
    files = [file for file in shape_files(folder) if is_npz(file) and _holds_a_set(file)]
    if len(files) > 1:
        raise ValueError(f"{folder} has several sets; name one: {', '.join(f.name for f in files)}")
    return read_npz_clouds(files[0]) if files else None


def is_npz(file: Path) -> bool:
    return file.suffix.lower() == ".npz"


def read_npz_clouds(file: Path) -> Dataset:
    with naming(file):
        arrays = read_arrays(str(file))
        if missing := [name for name in _NEEDED if name not in arrays]:
            raise ValueError(f"it has no plain array named {', '.join(missing)}")
        if "classes" not in arrays and "classes" in _array_names(file):
            raise ValueError("its classes are pickled, which is not safe; save them as strings")
        points = [arrays[f"points_{split}"] for split in _SPLITS]
        labels = [checked_labels(arrays[f"points_{s}"], arrays[f"labels_{s}"]) for s in _SPLITS]
        classes = class_names(labels, np.ravel(arrays.get("classes", [])).astype(str).tolist())
        units = [127 if stack.dtype == np.int8 else 1 for stack in points]
        return Dataset(file.stem, classes, *map(stacked_split, points, labels, units, strict=True))


def _holds_a_set(file: Path) -> bool:
    with naming(file):
        return "points_train" in _array_names(file)


def _array_names(file: Path) -> list[str]:
    try:
        with zipfile.ZipFile(file) as archive:
            return [name.removesuffix(".npy") for name in archive.namelist()]
    except zipfile.BadZipFile as error:
        raise ValueError("it is cut short, damaged or no zip archive") from error
