"""From partials to the parts of a grid, and from those to the whole."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.backends import choose_backend
from octvox.backends.arrays import to_host
from octvox.streaming.outline import Field, Outline
from octvox.streaming.partial import COUNTS, NORMALS, POSITIONS, Column, Partial, merge
from octvox.streaming.recipe import Recipe
from octvox.voxels.features import check_sums
from octvox.voxels.grid import VoxelGrid

_ARRAYS = ("coords", "counts", "centroids", "normals", "coherence")


def finish(recipe: Recipe, outline: Outline, is_first: bool, *cuts: list[Partial]) -> VoxelGrid:
    """The voxels of a range, from what each partial has in it."""
    kernels = choose_backend(recipe.backend)
    whole = Partial(outline.lattice, np.empty((0, 3), np.int32), {}, {})
    if partials := [partial for cut in cuts for partial in cut]:
        whole = merge(partials, outline.lattice, kernels)
    counts = _column(whole, COUNTS, 1).astype(np.int64, copy=False)
    centroids = normals = coherence = None
    if recipe.centroids:
        centroids = (_column(whole, POSITIONS, 3) / counts).astype(outline.real, copy=False)
    if outline.normals is not None:
        sums, single = kernels.adopt(_column(whole, NORMALS, 10)), outline.normals.itemsize == 4
        found = kernels.normals_of_sums(sums, recipe.least_coherence, single)
        normals, coherence = map(to_host, found)
    with np.errstate(invalid="ignore", over="ignore"):
        features = {
            name: _result(whole, name, field).reshape(len(whole), *field.row_shape)
            for name, field in outline.fields.items()
        }
    values = centroids, None, normals, coherence, features
    dropped = outline.dropped if is_first else 0
    return VoxelGrid(whole.coords, counts[:, 0], dropped, *values, outline.lattice, outline.real)


def join(parts: Iterable[VoxelGrid]) -> VoxelGrid:
    """Grows its arrays in place, which takes no copy, so that the grid is never held twice."""
    parts = iter(parts)
    first = next(parts)
    own = {name: a.copy() for name in _ARRAYS if (a := getattr(first, name)) is not None}
    features = {name: values.copy() for name, values in first.features.items()}
    for part in parts:
        for name, array in own.items():
            _extend(array, getattr(part, name))
        for name, array in features.items():
            _extend(array, part.features[name])
    return dataclasses.replace(first, features=features, **own)


def _extend(array: NDArray[Any], rows: NDArray[Any]) -> None:
    held = len(array)
    array.resize((held + len(rows), *array.shape[1:]), refcheck=False)
    array[held:] = rows


def _result(whole: Partial, name: str, field: Field) -> NDArray[Any]:
    reduction, dtype, width = field.reduction, field.dtype, math.prod(field.row_shape)
    if reduction == "mode":
        result = np.full((len(whole), width), np.nan if dtype.kind == "f" else 0, dtype)
        for channel in range(width):
            if (votes := whole.votes.get((name, channel))) is not None:
                voxels, values = votes.winners(len(whole))
                result[voxels, channel] = values
        return result
    if reduction not in ("mean", "sum"):
        return _column(whole, Column(reduction, name), width).astype(dtype, copy=False)
    totals = _column(whole, Column("total", name), width)
    if reduction == "mean":
        totals = totals / _column(whole, Column("seen", name), width)
    elif dtype.kind != "f":
        sums = _column(whole, Column("whole total", name), width).astype(np.int64, copy=False)
        check_sums(name, sums, totals)
        return sums
    return totals.astype(dtype if dtype.kind == "f" else np.float64, copy=False)


def _column(whole: Partial, name: Column, width: int) -> NDArray[Any]:
    """Even if no chunk in this range had it."""
    if name in whole.columns:
        return np.asarray(whole.columns[name])
    return np.full((len(whole), width), 0.0 if name.merges_by == "sum" else np.nan)
