"""Clouds of one size, stacked in an (N, P, 3) array, and the labels that go with them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.datasets.dataset import LABEL, Lazy, Split
from octvox.io import PointCloud
from octvox.io.casting import cast_exactly

_MOST_CLASSES = 100_000
_BLOCK = 1 << 22  # Labels are checked so many at a time, as they may be mapped from a large file.


def whole_labels(values: NDArray[Any]) -> NDArray[np.int32]:
    """Whatever type they were stored in."""
    labels = cast_exactly(values, np.int32) if values.dtype.kind in "biuf" else None
    if labels is None:
        raise ValueError("the labels must be whole numbers")
    return labels


def checked_labels(points: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    """(N,) for the clouds, or (N, P) for their points, where -1 is unlabelled."""
    if points.ndim != 3 or points.shape[2] != 3 or not points.shape[1]:
        raise ValueError(f"the points must have the shape (N, P, 3), not {points.shape}")
    if points.dtype.kind not in "iuf":
        raise ValueError(f"the points must be real numbers, not {points.dtype}")
    labels = labels[..., 0] if labels.ndim > 1 and labels.shape[-1] == 1 else labels
    if labels.shape not in (points.shape[:1], points.shape[:2]):
        raise ValueError(
            f"points of shape {points.shape} need labels of shape {points.shape[:1]} "
            f"or {points.shape[:2]}, not {labels.shape}"
        )
    for block in np.array_split(labels, labels.size // _BLOCK + 1):
        whole_labels(block)
    if labels.min(initial=0) < (-1 if labels.ndim == 2 else 0):
        raise ValueError(f"the labels count from 0, but one is {int(labels.min())}")
    return labels


def class_names(labels: Sequence[NDArray[Any]], names: Sequence[str] = ()) -> tuple[str, ...]:
    """Those names, which must be enough for the labels of every split. With none, numbers."""
    if len({split.ndim for split in labels}) > 1:
        raise ValueError("one split has a label for each cloud, and the other for each point")
    highest = max(int(split.max(initial=0)) for split in labels)
    if highest >= (len(names) or _MOST_CLASSES):
        limit = f"there are {len(names)} class names" if names else "they must number the classes"
        raise ValueError(f"the labels run to {highest}, but {limit}")
    return tuple(names) or tuple(map(str, range(highest + 1)))


def stacked_split(points: NDArray[Any], labels: NDArray[Any], unit: float = 1) -> Split:
    """Each cloud is copied out as float32, and divided by `unit`, when it is asked for."""
    per_point = labels.ndim == 2

    def cloud(row: int) -> PointCloud:
        features = {LABEL: np.array(labels[row], np.int32)} if per_point else {}
        return PointCloud(np.asarray(points[row], np.float32) / unit, features=features)

    return Split(Lazy(cloud, range(len(points))), None if per_point else whole_labels(labels))
