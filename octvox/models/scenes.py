"""Labelling a large scene with a classifier, by a sliding window."""

import math
from typing import Any

import numpy as np

from octvox import SearchTree, voxelize
from octvox.checks import as_length
from octvox.datasets import Drawing, Lazy
from octvox.io.cloud import PointCloud
from octvox.models.checkpoint import FilePath, as_trained
from octvox.models.evaluation import probabilities
from octvox.models.feeding import prepare
from octvox.models.prediction import Prediction, as_item
from octvox.models.trained import Trained


def label_scene(
    model: Trained | FilePath,
    source: Any,
    *,
    window: float | None = None,
    stride: float | None = None,
    views: int | None = None,
    progress: bool = False,
) -> Prediction:
    """Give each point the class of what lies around it.

    The window stops on each occupied cell of side `stride`. The points in it are classified as one
    item, and those of the cell take the answer. Empty space costs nothing.

    Args:
        source: A file, a cloud or (N, 3) points.
        window: The cube's side. By default, that of a VoxNet's coarsest grid.
        stride: By default a quarter of the window.
        views: How many views vote, in place of the model's own number.
    """
    trained = as_trained(model)
    if trained.model.segments:
        raise ValueError(f"{trained.name} labels points by itself, and needs no window")
    if trained.model.reads_drawings:
        raise ValueError(f"{trained.name} names drawings, and cannot label a scene")
    if window is None and trained.model.window is None:
        raise ValueError(f"this {trained.name} scales each shape to fit, so give the window's side")
    side = as_length(trained.model.window if window is None else window, "window")
    step = side / 4 if stride is None else as_length(stride, "stride")
    if not 0 < step <= side < math.inf:
        raise ValueError(
            f"need 0 < stride <= window < infinity, not stride {step} and window {side}"
        )

    cloud = as_item(source)
    if not isinstance(cloud, PointCloud):
        kind = "a drawing" if isinstance(cloud, Drawing) else f"an array {cloud.shape}"
        raise ValueError(f"a scene must be a cloud or (N, 3) points, not {kind}")
    points = np.asarray(cloud.points, np.float64)
    cells, tree = voxelize(points, voxel_size=step, inverse=True), SearchTree(points)

    def seen_from(centre: Any) -> Any:
        # Rounding must not leave out the cell's own points, when the window is no larger.
        half = side / 2 + 4 * np.spacing(np.abs(centre).max() + side)
        near = np.sort(tree.ball_query_all(centre[None], 1.75 * half)[1])
        rows = near[(np.abs(points[near] - centre) <= half).all(1)]
        normals = None if cloud.normals is None else cloud.normals[rows]
        return prepare(trained.model, PointCloud(points[rows], normals), "a window")

    # The last row stays zero, for the points in no cell.
    table = np.zeros((len(cells) + 1, len(trained.classes)), np.float32)
    for cell, found in enumerate(
        probabilities(trained, Lazy(seen_from, cells.centers), views, progress)
    ):
        table[cell] = found[0]
    return Prediction(trained.classes, table[cells.inverse])
