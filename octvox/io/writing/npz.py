"""NumPy's archives, with no pickles."""

import os
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

from octvox.io.atomic import replacing
from octvox.io.cloud import PointCloud
from octvox.io.feature_names import member_name
from octvox.io.writing.checks import as_plain


def write_npz(file: BinaryIO, cloud: PointCloud) -> None:
    arrays = {"points": cloud.points, "normals": cloud.normals, "faces": cloud.faces}
    _save(file, arrays, cloud.features)


def write_arrays(
    path: str | os.PathLike[str], arrays: Mapping[str, Any], features: Mapping[str, Any]
) -> None:
    """An archive of the arrays that are not None, and of `feature_NAME` for each feature."""
    name = os.fsdecode(path)
    try:
        with replacing(name) as file:
            _save(file, arrays, features)
    except ValueError as error:
        raise ValueError(f"cannot write {name}: {error}") from error


def _save(file: BinaryIO, arrays: Mapping[str, Any], features: Mapping[str, Any]) -> None:
    members: dict[str, Any] = {
        name: as_plain(values, name) for name, values in arrays.items() if values is not None
    }
    members |= {member_name(name): as_plain(values, name) for name, values in features.items()}
    np.savez(file, **members)
