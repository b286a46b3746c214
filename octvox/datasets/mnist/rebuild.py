"""3D MNIST made again from MNIST's images."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.checks import as_count
from octvox.datasets.mnist.clouds import image_to_cloud, to_vector, turned_twin
from octvox.datasets.mnist.idx import read_digits
from octvox.datasets.mnist.kaggle import (
    CLOUDS_FILES,
    VECTORS_FILE,
    Digit,
    Vectors,
    read_clouds,
    write_clouds,
    write_vectors,
)
from octvox.io.cloud import PointCloud
from octvox.progress import progress_bar

_Images = tuple[NDArray[np.uint8], NDArray[np.uint8]]


def rebuild_vectors(
    source: str | os.PathLike[str],
    *,
    train: int = 5000,
    test: int = 1000,
    seed: int = 0,
    progress: bool = False,
) -> Vectors:
    """Two rows for each of the first images in a folder of IDX files: upright, then its twin."""
    seed, splits = as_count(seed, "seed"), _first_images(source, train, test)
    with progress_bar("Making vectors", sum(len(labels) for _, labels in splits), progress) as tick:
        return _vectors((_digits(images, labels, tick) for images, labels in splits), seed)


def vectors_of_files(paths: Iterable[Path]) -> Vectors:
    """The same rows, from the files of training and of test clouds."""
    return _vectors(map(read_clouds, paths), seed=0)


def generate(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    train: int = 5000,
    test: int = 1000,
    seed: int = 0,
    clouds: bool = True,
    overwrite: bool = False,
    progress: bool = False,
) -> list[Path]:
    """Write 3D MNIST's files, and return their paths.

    Args:
        source: A folder with MNIST's four IDX files.
        output: The folder to write to. It is made if need be.
        train, test: How many of the first images to take, at most.
        seed: Chooses the twins' angles and noise.
        clouds: False writes only the vectors, which are all that training reads.
        overwrite: Replace files that are already there.
        progress: Show a progress bar.
    """
    names = [VECTORS_FILE, *CLOUDS_FILES.values()] if clouds else [VECTORS_FILE]
    paths = [Path(output, name) for name in names]
    for path in paths:
        if path.exists() and not overwrite:
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
    vectors = rebuild_vectors(source, train=train, test=test, seed=seed, progress=progress)
    Path(output).mkdir(parents=True, exist_ok=True)
    write_vectors(paths[0], vectors)
    for path, (images, labels) in zip(paths[1:], _first_images(source, train, test), strict=False):
        with progress_bar(f"Writing {path.name}", len(images), progress) as tick:
            write_clouds(path, _digits(images, labels, tick))
    return paths


def _first_images(source: str | os.PathLike[str], train: int, test: int) -> list[_Images]:
    splits = []
    for split, wanted in ("train", train), ("test", test):
        count = as_count(wanted, split, least=1)
        images, labels = (values[:count] for values in read_digits(source, split))
        if not len(labels) or labels.max() > 9:
            raise ValueError(f"the {split} labels in {source} must be digits, and at least one")
        if len(blank := np.flatnonzero(~images.any(axis=(1, 2)))):
            raise ValueError(f"{split} image {blank[0]} in {source} is blank, so it has no cloud")
        splits.append((images, labels))
    return splits


def _digits(
    images: NDArray[np.uint8], labels: NDArray[np.uint8], tick: Callable[[float], None]
) -> Iterator[Digit]:
    for image, label in zip(images, labels, strict=True):
        yield Digit(image_to_cloud(image), np.pad(image, 1), int(label))
        tick(1)


def _vectors(splits: Iterable[Iterable[Digit]], seed: int) -> Vectors:
    arrays: list[NDArray[Any]] = []
    for split, digits in enumerate(splits):
        rows, labels = [], []
        for number, (cloud, _, label) in enumerate(digits):
            # Seeded by digit, so that a smaller set is the start of a larger one.
            rng = np.random.default_rng([seed, split, number])
            twin = turned_twin(PointCloud(cloud.points), rng)
            rows += [to_vector(cloud.points), to_vector(twin.points)]
            labels += [label, label]
        arrays += [np.array(rows), np.array(labels, np.int64)]
    return Vectors(*arrays)
