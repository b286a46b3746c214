"""From partials to the parts of a grid, and from those to the whole."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.backends import choose_backend
from octvox.backends.arrays import to_host
from octvox.streaming.merge import merge
from octvox.streaming.outline import Field, Outline
from octvox.streaming.partial import COUNTS, NORMALS, POSITIONS, Column, Partial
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
    counts = _sums(whole, COUNTS, 1).astype(np.int64, copy=False)
    centroids = normals = coherence = None
    if recipe.centroids:
        centroids = (_sums(whole, POSITIONS, 3) / counts).astype(outline.real, copy=False)
    if outline.normals is not None:
        sums, single = kernels.adopt(_sums(whole, NORMALS, 10)), outline.normals.itemsize == 4
        found = kernels.normals_of_sums(sums, recipe.least_coherence, single)
        normals, coherence = map(to_host, found)
    with np.errstate(invalid="ignore", over="ignore"):
        features = {name: _result(whole, name, field) for name, field in outline.fields.items()}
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
    reduction, dtype = field.reduction, field.dtype
    if dtype.kind != "f" and reduction in ("mean", "sum"):
        dtype = np.dtype(np.float64 if reduction == "mean" else np.int64)
    if name not in whole.features:
        nothing = np.nan if dtype.kind == "f" and reduction != "sum" else 0
        return np.full((len(whole), *field.row_shape), nothing, dtype)

    columns = {own.role: values for own, values in whole.columns.items() if own.feature == name}
    if reduction == "mean":
        result = columns["total"] / (whole.columns[COUNTS] - columns.get("gaps", 0))
    elif reduction == "sum" and dtype.kind != "f":
        result = columns["whole total"]
        check_sums(name, result, columns["total"])
    elif reduction == "mode":
        result = columns["min"]
        for channel in range(result.shape[1]):
            voxels, values = whole.votes[name, channel].winners()
            result[voxels, channel] = values
    else:
        result = columns["total" if reduction == "sum" else reduction]
    return np.asarray(result, dtype).reshape(len(whole), *field.row_shape)


def _sums(whole: Partial, name: Column, width: int) -> NDArray[Any]:
    """Zeros if no chunk in this range had any."""
    return whole.columns[name] if name in whole.columns else np.zeros((len(whole), width))
