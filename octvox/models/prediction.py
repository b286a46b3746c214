"""Asking a trained model about one new item."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox import Octree, VoxelGrid
from octvox.backends.arrays import to_host
from octvox.checks import as_numbers
from octvox.datasets import Item, read_item
from octvox.io import PointCloud, cube_mesh
from octvox.models.checkpoint import FilePath, as_trained
from octvox.models.evaluation import probabilities
from octvox.models.feeding import prepare
from octvox.models.figures import likeliest
from octvox.models.trained import Trained


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """The class of an item, or of each of its points.

    Attributes:
        probabilities: (K,), or (P, K) with zeros for a point that was not scored.
    """

    classes: tuple[str, ...]
    probabilities: NDArray[np.float32]

    def __repr__(self) -> str:
        if self.per_point:
            return f"<Prediction for {len(self.probabilities):,} points>"
        return f"<Prediction of {self.name} with confidence {self.confidence:.3f}>"

    @property
    def per_point(self) -> bool:
        return self.probabilities.ndim == 2

    @property
    def label(self) -> Any:
        """The number of the likeliest class, or (P,) of them, with -1 for not scored."""
        labels = likeliest(np.atleast_2d(self.probabilities))
        return labels if self.per_point else int(labels[0])

    @property
    def name(self) -> Any:
        """That class's name, or (P,) of them, with "" for not scored."""
        names = np.array([*self.classes, ""])[self.label]
        return names if self.per_point else str(names)

    @property
    def confidence(self) -> Any:
        """Its probability, or (P,) of them."""
        highest = self.probabilities.max(-1)
        return highest if self.per_point else float(highest)


def predict(model: Trained | FilePath, source: Any, *, views: int | None = None) -> Prediction:
    """Classify or segment a file, a cloud, a mesh, (N, 3) points, or a model's own array."""
    trained = as_trained(model)
    name = os.fsdecode(source) if isinstance(source, str | os.PathLike) else "the input"
    [found] = probabilities(trained, [prepare(trained.model, as_item(source), name)], views)
    return Prediction(trained.classes, found if trained.model.segments else found[0])


def as_item(source: Any) -> Item:
    """As a loader would give it: a voxel grid or an octree becomes the mesh of its cubes."""
    if isinstance(source, str | os.PathLike):
        return read_item(source)
    if isinstance(source, PointCloud):
        return source
    if isinstance(source, VoxelGrid | Octree):
        return cube_mesh(source)
    array = to_host(as_numbers(source, "the input"))
    return PointCloud(array) if array.ndim == 2 and array.shape[1] == 3 else array
