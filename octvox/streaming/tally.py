"""From a chunk of points to a partial."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.backends import choose_backend
from octvox.backends.arrays import home_of, namespace, to_host
from octvox.backends.kernels import Array, Backend
from octvox.checks import as_reals, as_rows_of_three, check_rows, readable
from octvox.io.cloud import PointCloud
from octvox.io.pieces import ROWS
from octvox.streaming.merge import reduce_columns
from octvox.streaming.outline import Field, Outline
from octvox.streaming.partial import COUNTS, NORMALS, POSITIONS, Column, Partial
from octvox.streaming.recipe import Recipe
from octvox.streaming.votes import count_votes
from octvox.voxels.attributes import attributes_to_reduce
from octvox.voxels.cells import group_points
from octvox.voxels.features import Feature, check_features
from octvox.voxels.request import check_summable


class Tally(NamedTuple):
    outline: Outline
    partials: list[Partial]  # None is empty.


def tally_cloud(recipe: Recipe, cloud: PointCloud) -> Iterator[Tally]:
    features, reduce = attributes_to_reduce(cloud.features, recipe.reduce_of_chunk(cloud.features))
    return tally(recipe._replace(reduce=reduce), cloud.points, cloud.normals, features)


def tally(recipe: Recipe, points: Any, normals: Any, features: Any) -> Iterator[Tally]:
    """A large chunk, such as a memory map, is taken a slice at a time."""
    home = home_of(points)
    kernels = choose_backend(recipe.backend, home.gpu is not None)
    with home.device():
        points = as_rows_of_three(points, "points")
        if normals is not None:
            normals = as_rows_of_three(normals, "normals")
            check_rows(normals, len(points), "normals")
        checked = check_features(features, recipe.reduce_of_chunk(features), len(points))
        for start in range(0, max(len(points), 1), ROWS):
            rows = slice(start, start + ROWS)
            yield _tally(
                recipe,
                kernels.adopt(as_reals(points[rows], "points")),
                None if normals is None else kernels.adopt(as_reals(normals[rows], "normals")),
                [feature._replace(values=readable(feature.values[rows])) for feature in checked],
                kernels,
            )


def _tally(
    recipe: Recipe, points: Array, normals: Array | None, features: list[Feature], kernels: Backend
) -> Tally:
    placement = recipe.placement
    lattice = placement.fixed or placement.around(kernels.bounding_boxes([points])[0])
    terms = {name: values for feature in features for name, values in _terms(feature).items()}
    if recipe.centroids:
        check_summable(lattice)
        terms[POSITIONS] = points.astype(np.float64, copy=False)
    modes = [feature for feature in features if feature.reduction == "mode"]
    group = functools.partial(group_points, points, lattice.axes, kernels, inverse=bool(modes))
    found, columns = reduce_columns(group, terms)
    columns[COUNTS] = counts = to_host(found.counts)[:, None]
    if normals is not None:
        columns[NORMALS] = to_host(kernels.normal_sums(points, lattice.axes, normals))
    votes = {}
    for feature in modes:
        least, greatest = (Column(role, feature.name) for role in ("min", "max"))
        inverse, contested = to_host(found.inverse), columns[least] < columns[greatest]
        for channel, values in enumerate(to_host(terms[least]).T):
            rows = _rows_in(contested[:, channel], inverse)
            votes[feature.name, channel] = count_votes(inverse[rows], values[rows], kernels)
    outline = Outline(
        lattice,
        len(points),
        len(points) - int(counts.sum()),
        points.dtype,
        None if normals is None else normals.dtype,
        {name: Field(how, values.dtype, values.shape[1:]) for name, values, how in features},
    )
    partial = Partial(lattice, to_host(found.cells), columns, votes)
    return Tally(outline, [partial] if len(partial) else [])


def _terms(feature: Feature) -> dict[Column, Array]:
    """What each row adds to a feature's columns."""
    name, values, reduction = feature.name, feature.columns(), feature.reduction
    if reduction in ("mean", "sum"):
        terms = {Column("total", name): values.astype(np.float64, copy=False)}
    else:
        roles = ("min", "max") if reduction == "mode" else (reduction,)
        terms = {Column(role, name): values for role in roles}
    if values.dtype.kind != "f" and reduction == "sum":
        terms[Column("whole total", name)] = values
    elif values.dtype.kind == "f" and reduction in ("mean", "mode"):
        is_nan = namespace(values).isnan(values)
        if is_nan.any():
            terms[Column("gaps", name)] = is_nan.view(np.uint8)
    return terms


def _rows_in(is_chosen: NDArray[np.bool_], inverse: NDArray[np.int32]) -> NDArray[Any]:
    """Those of some voxels."""
    if not is_chosen.any():
        return inverse[:0]
    return np.flatnonzero(np.append(is_chosen, False).take(inverse))  # Row -1 is in no voxel.
