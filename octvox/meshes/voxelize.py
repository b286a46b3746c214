"""Meshes to voxel grids."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from octvox.backends import choose_backend
from octvox.backends.arrays import home_of, namespace
from octvox.backends.kernels import Array, Axes, Mesh, Wanted
from octvox.checks import most_that_fit
from octvox.meshes.checks import as_mesh
from octvox.meshes.solid import fill_inside
from octvox.voxels.features import Reduce, check_features
from octvox.voxels.grid import VoxelGrid
from octvox.voxels.placement import Placement, widened_to_touch
from octvox.voxels.request import least_coherence

# With its share of the scratch and of the result.
_BYTES_A_TOUCH = 80

# On a grid with shorter sides, a kernel's own refusal comes soon enough.
_ESTIMATED_FROM = 4096


def voxelize_mesh(
    vertices: Any,
    faces: Any,
    resolution: int | Sequence[int] | Array | None = None,
    *,
    voxel_size: float | Sequence[float] | Array | None = None,
    bounds: Any = None,
    solid: bool = False,
    normals: bool = True,
    oriented: bool | None = None,
    features: Mapping[str, Any] | None = None,
    reduce: Reduce = None,
    backend: str | None = None,
) -> VoxelGrid:
    """Find every cell that a triangle touches, its walls, edges and corners included.

    Args:
        vertices: (V, 3) coordinates. A face with a corner that is not finite is dropped.
        faces: (F, 3) rows of the vertices.
        resolution, voxel_size, bounds: As in `voxelize`, around the corners of the faces.
        solid: Add the cells inside, which the feature "inside" marks. Winding plays no part.
        normals: Average the faces' normals in each voxel.
        oriented, reduce, backend: As in `voxelize`.
        features: Arrays with a row for each face, by name.

    Returns:
        A grid whose `counts` are the faces that touch each voxel, and whose `dropped` counts the
        faces that touch none.
    """
    placement = Placement(resolution, voxel_size, bounds)
    if not isinstance(normals, bool | np.bool_):
        raise ValueError("normals must be True or False: a mesh's are those of its faces")
    home = home_of(vertices)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        mesh = as_mesh(vertices, faces, kernels)
        checked = check_features(features, reduce, len(mesh.faces), "faces")
        if solid and any(feature.name == "inside" for feature in checked):
            raise ValueError("a solid has a feature 'inside' of its own; rename yours")
        reductions = [request for feature in checked for request in feature.requests(kernels)]
        wanted = Wanted(least_coherence=least_coherence(oriented), features=reductions)
        box = kernels.mesh_box(mesh)
        lattice = widened_to_touch(placement.around_shapes(box, "vertices"), box)

        most, voxels = most_that_fit(_BYTES_A_TOUCH, mesh.vertices), None
        shape = lattice.shape
        if max(shape) < _ESTIMATED_FROM or _fewest_touches(mesh, lattice.axes) <= most:
            voxels = kernels.voxelize_mesh(mesh, lattice.axes, bool(normals), wanted, most)
        if voxels is None:
            raise MemoryError(
                f"in a grid of shape {shape} the faces touch cells over {most:,} times, which is "
                "the most that fits; use larger voxels, or bounds= around what matters"
            )
        coords, counts, dropped, _, (_, directions, coherence, answers) = voxels
        values = {feature.name: feature.result(answers, counts) for feature in checked}
        real = mesh.vertices.dtype
        grid = VoxelGrid(
            coords, counts, dropped, None, None, directions, coherence, values, lattice, real
        )
        return (fill_inside(grid, mesh, kernels) if solid else grid)._given_to(home)


def _fewest_touches(mesh: Mesh, axes: Axes) -> float:
    """A face within the grid touches a cell for each unit of its length, or its shadow's area."""
    xp = namespace(mesh.vertices)
    _, size, _, low, high, _ = xp.asarray(np.array(axes, np.float64)).T
    is_within = ((mesh.vertices >= low) & (mesh.vertices <= high)).all(axis=1)
    corners = mesh.vertices[mesh.faces[is_within[mesh.faces].all(axis=1)]]
    first, second = (corners[:, 1] - corners[:, 0]) / size, (corners[:, 2] - corners[:, 0]) / size
    bounds = xp.maximum(abs(xp.cross(first, second)) / 2, xp.maximum(abs(first), abs(second)))
    return float(bounds.max(axis=1).sum())
