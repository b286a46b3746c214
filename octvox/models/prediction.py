"""Asking a trained model about one new item."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox import Octree, VoxelGrid
from octvox.backends.arrays import to_host
from octvox.checks import as_numbers
from octvox.datasets import Drawing, Item, read_drawings, read_item
from octvox.datasets.sketches.ndjson import is_ndjson
from octvox.io import PointCloud, cube_mesh
from octvox.models.checkpoint import FilePath, as_trained
from octvox.models.evaluation import probabilities
from octvox.models.feeding import prepare
from octvox.models.figures import likeliest
from octvox.models.model import Model
from octvox.models.trained import Trained

_PHOTO_SUFFIXES = ".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".avif", ".bmp", ".gif"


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
    """Classify or segment a file, a cloud, a mesh, (N, 3) points, or a model's own array.

    The sketch model takes a `Drawing`, a .ndjson file of one, or an image, as a file or an array.
    """
    trained = as_trained(model)
    items = named_items(trained.model, source)
    if len(items) > 1:
        raise ValueError(f"{source} holds {len(items):,} drawings; use predict_each")
    [found] = predict_items(trained, items, views)
    return found


def predict_each(
    model: Trained | FilePath, source: Any, *, views: int | None = None
) -> list[Prediction]:
    """As `predict`, but with an answer for each drawing of a .ndjson file, in order."""
    trained = as_trained(model)
    return list(predict_items(trained, named_items(trained.model, source), views))


def predict_items(
    trained: Trained, items: Mapping[str, Item], views: int | None
) -> Iterator[Prediction]:
    prepared = [prepare(trained.model, item, name) for name, item in items.items()]
    for found in probabilities(trained, prepared, views):
        yield Prediction(trained.classes, found if trained.model.segments else found[0])


def named_items(model: Model, source: Any, key: str | None = None) -> dict[str, Item]:
    """What a source holds, by what a message calls it. Only a .ndjson file holds several."""
    if not isinstance(source, str | os.PathLike):
        return {"the input": as_item(source)}
    name = os.fsdecode(source)
    if is_ndjson(name):
        return {f"{name}:{record.line}": record.drawing for record in read_drawings(name)}
    if model.reads_drawings:
        from octvox.models.sketch import read_image

        return {name: read_image(name)}
    if name.lower().endswith(_PHOTO_SUFFIXES):
        raise ValueError(f"{name}: it is an image, which only the sketch model takes")
    return {name: read_item(name, key=key)}


def as_item(source: Any) -> Item:
    """As a loader would give it: a voxel grid or an octree becomes the mesh of its cubes."""
    if isinstance(source, str | os.PathLike):
        return read_item(source)
    if isinstance(source, PointCloud | Drawing):
        return source
    if isinstance(source, VoxelGrid | Octree):
        return cube_mesh(source)
    array = to_host(as_numbers(source, "the input"))
    return PointCloud(array) if array.ndim == 2 and array.shape[1] == 3 else array
