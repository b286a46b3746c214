"""3D MNIST as a data set of 16-cubes."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from octvox.datasets.dataset import Dataset, Split
from octvox.datasets.folders import entries
from octvox.datasets.mnist.clouds import to_cubes
from octvox.datasets.mnist.idx import find_idx
from octvox.datasets.mnist.kaggle import CLOUDS_FILES, VECTORS_FILE, read_vectors
from octvox.datasets.mnist.rebuild import rebuild_vectors, vectors_of_files


def load_mnist(folder: Path) -> Dataset | None:
    """From the vectors if they are there, or else made from the IDX files or from the clouds."""
    files = {path.name.lower(): path for path in entries(folder)}
    clouds = [files.get(name, folder / name) for name in CLOUDS_FILES.values()]
    if VECTORS_FILE in files:
        name, vectors = "3D MNIST", read_vectors(files[VECTORS_FILE])
    elif find_idx(folder):
        name, vectors = "3D MNIST, rebuilt", rebuild_vectors(folder, progress=True)
    elif any(path.exists() for path in clouds):
        name, vectors = "3D MNIST, rebuilt", vectors_of_files(clouds)
    else:
        return None
    if (twins := _twins(vectors.y_train)) is None:
        warnings.warn(
            f"the rows of {folder / VECTORS_FILE} are not in pairs, so a validation row's twin "
            "may be trained on, which flatters validation accuracy",
            stacklevel=2,
        )
    train = Split(to_cubes(vectors.X_train), vectors.y_train, groups=twins)
    test = Split(to_cubes(vectors.X_test), vectors.y_test)
    return Dataset(name, tuple("0123456789"), train, test)


def _twins(labels: NDArray[np.int64]) -> NDArray[np.int64] | None:
    """Each row's digit. The file does not say, but twins in a regular order show in the labels."""
    rows, half = np.arange(len(labels)), len(labels) // 2
    if np.array_equal(labels[::2], labels[1::2]):
        return rows // 2
    return rows % half if np.array_equal(labels[:half], labels[half:]) else None
