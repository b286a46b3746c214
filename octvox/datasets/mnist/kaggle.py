"""The three HDF5 files that 3D MNIST is published as."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.datasets.mnist.clouds import SIDE
from octvox.io.atomic import replacing
from octvox.io.cloud import PointCloud
from octvox.io.hdf5 import opened, plain_dataset

VECTORS_FILE = "full_dataset_vectors.h5"
CLOUDS_FILES = {"train": "train_point_clouds.h5", "test": "test_point_clouds.h5"}


class Digit(NamedTuple):
    cloud: PointCloud
    image: NDArray[Any]  # (30, 30)
    label: int


class Vectors(NamedTuple):
    """The file's four arrays, under its own names."""

    X_train: NDArray[np.float32]  # (N, 4096)
    y_train: NDArray[np.int64]  # (N,)
    X_test: NDArray[np.float32]
    y_test: NDArray[np.int64]


def read_clouds(path: str | os.PathLike[str]) -> Iterator[Digit]:
    """The digits of a `*_point_clouds.h5` in order, one at a time: together they take gigabytes."""
    with _reading(path) as file:
        if not len(file):
            raise ValueError("it holds no digits")
        for number in range(len(file)):
            points, normals, image = (
                plain_dataset(file, f"{number}/{name}")[()] for name in ("points", "normals", "img")
            )
            if points.shape[1:] != (3,) or normals.shape != points.shape:
                shapes = f"{points.shape} and {normals.shape}"
                raise ValueError(f"digit {number} needs (N, 3) points and normals, not {shapes}")
            if not len(points) or not np.isfinite(points).all():
                raise ValueError(f"digit {number} needs points, all of them finite")
            label = np.asarray(file[str(number)].attrs.get("label"))
            if label.size != 1 or not _are_labels(label):
                raise ValueError(f"digit {number} has no label from 0 to 9")
            yield Digit(PointCloud(points, normals), image, int(label.item()))


def write_clouds(path: str | os.PathLike[str], digits: Iterable[Digit]) -> None:
    with _writing(path) as file:
        for number, (cloud, image, label) in enumerate(digits):
            if cloud.normals is None:
                raise ValueError(f"cannot write {path}: digit {number} has no normals")
            group = file.create_group(str(number))
            group.attrs["label"] = label
            for name, values in (
                ("points", cloud.points),
                ("normals", cloud.normals),
                ("img", image),
            ):
                group.create_dataset(name, data=values, chunks=values.shape, compression=1)


def read_vectors(path: str | os.PathLike[str]) -> Vectors:
    with _reading(path) as file:
        return _checked(*(plain_dataset(file, name)[()] for name in Vectors._fields))


def write_vectors(path: str | os.PathLike[str], vectors: Vectors) -> None:
    arrays = _checked(*map(np.asarray, vectors))._asdict()
    with _writing(path) as file:
        for name, values in arrays.items():
            chunks = (min(len(values), 64), *values.shape[1:])
            file.create_dataset(name, data=values, chunks=chunks, compression="gzip")


def _checked(*arrays: NDArray[Any]) -> Vectors:
    checked: list[NDArray[Any]] = []
    for split, rows, labels in zip(("train", "test"), arrays[::2], arrays[1::2], strict=True):
        if rows.shape[1:] != (SIDE**3,) or not len(rows):
            raise ValueError(f"X_{split} must have shape (N, {SIDE**3}), not {rows.shape}")
        if rows.dtype.kind == "c" or not 0 <= rows.min() <= rows.max() <= 1:
            raise ValueError(f"X_{split} must hold numbers from 0 to 1")
        if labels.shape != (len(rows),) or not _are_labels(labels):
            raise ValueError(f"y_{split} must hold a digit for each of the {len(rows):,} rows")
        checked += [rows.astype(np.float32, copy=False), labels.astype(np.int64)]
    return Vectors(*checked)


def _are_labels(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "iuf" and bool(np.isin(values, range(10)).all())


@contextlib.contextmanager
def _reading(path: str | os.PathLike[str]) -> Iterator[Any]:
    try:
        with opened(os.fspath(path)) as file:
            yield file
    except ValueError as error:
        raise ValueError(f"cannot read {path}: {error}") from error


@contextlib.contextmanager
def _writing(path: str | os.PathLike[str]) -> Iterator[Any]:
    import h5py

    with replacing(os.fspath(path)) as stream, h5py.File(stream, "w") as file:
        yield file
