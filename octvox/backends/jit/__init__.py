"""The Numba back end: the fallback, and an independent check on the C++."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from octvox.backends.arrays import join, to_host
from octvox.backends.jit import (
    cells,
    hard,
    meshes,
    neighbours,
    normals,
    octrees,
    rays,
    reductions,
    sampling,
    touches,
)
from octvox.backends.jit.box_tree import BoxTree, build_box_tree
from octvox.backends.jit.compile import plain_interrupts
from octvox.backends.jit.grouping import Groups, group_rows
from octvox.backends.kernels import (
    REDUCTIONS,
    Array,
    Axes,
    Box,
    Mesh,
    OctreeJob,
    SampleJob,
    Triple,
    Values,
    VoxelJob,
    Voxels,
    Wanted,
    unit_axes,
)


class NumbaBackend:
    name = "numba"
    adopt = staticmethod(to_host)
    find_leaves = staticmethod(octrees.find_leaves)
    level_neighbours = staticmethod(octrees.level_neighbours)
    normals_of_sums = staticmethod(plain_interrupts()(normals.of_sums))
    mesh_box = staticmethod(plain_interrupts()(meshes.mesh_box))
    line_crossings = staticmethod(plain_interrupts()(touches.line_crossings))
    sample_mesh = staticmethod(plain_interrupts()(meshes.sample_mesh))
    trace_rays = staticmethod(plain_interrupts()(rays.trace_rays))
    hard_voxelize = staticmethod(plain_interrupts()(hard.hard_voxelize))

    @plain_interrupts()
    def bounding_boxes(self, clouds: list[Array]) -> list[Box]:
        return [cells.bounding_box(points) for points in clouds]

    @plain_interrupts()
    def voxelize(self, jobs: list[VoxelJob]) -> list[Voxels]:
        return [_voxelize(job) for job in jobs]

    @plain_interrupts()
    def normal_sums(self, points: Array, axes: Axes, values: Array) -> Array:
        batches = normals.sums_by_batch(group_rows(points, axes), values)
        return np.concatenate([np.empty((0, 10)), *(sums for _, sums in batches)])

    @plain_interrupts()
    def build_octrees(self, jobs: list[OctreeJob]) -> list[tuple[tuple[Any, ...], Values]]:
        shapes = [octrees.find_shape(job) for job in jobs]
        return [
            (shape, _reduce(octrees.NodeGroups(shape), job.points, job.wanted))
            for shape, job in zip(shapes, jobs, strict=True)
        ]

    @plain_interrupts()
    def search_trees(self, clouds: list[Array]) -> list[tuple[Any, ...]]:
        return [build_box_tree(points, 32) for points in clouds]

    @plain_interrupts()
    def first_neighbours(
        self, trees: list[Any], queries: list[Array], farthest: float, by_row: bool, k: int
    ) -> tuple[Array, Array]:
        searches = _searches(trees, queries, farthest, by_row)
        offsets = np.arange(sum(search.row_count for search in searches) + 1) * k
        return _fill(searches, offsets, trees[0][0].dtype)

    @plain_interrupts()
    def all_neighbours(
        self, trees: list[Any], queries: list[Array], farthest: float, by_row: bool, most: int
    ) -> tuple[Array, Array, Array] | None:
        searches = _searches(trees, queries, farthest, by_row)
        offsets = np.concatenate([[0], *(search.count(most) for search in searches)]).cumsum()
        if offsets[-1] > most:
            return None
        return *_fill(searches, offsets, trees[0][0].dtype), offsets

    @plain_interrupts()
    def estimate_normals(
        self, trees: list[Any], viewpoints: Sequence[Triple | None], k: int
    ) -> Array:
        pairs = zip(trees, viewpoints, strict=True)
        return join(
            [neighbours.estimate_normals(BoxTree(*tree), at, k) for tree, at in pairs], float
        )

    @plain_interrupts()
    def sample(self, jobs: list[SampleJob], least_squared: float) -> tuple[Array, Array]:
        found = [
            sampling.sample(job._replace(points=cloud), least_squared)
            for job in jobs
            for cloud in (job.points if job.points.ndim == 3 else [job.points])
        ]
        distances, indices = zip(*found, strict=True)
        return np.concatenate(distances), np.concatenate(indices)

    @plain_interrupts()
    def voxelize_mesh(
        self, mesh: Mesh, axes: Axes, normals: bool, wanted: Wanted, most: int
    ) -> Voxels | None:
        table = np.array(axes, np.float64)
        places = touches.place_vertices(mesh.vertices, table)
        if (found := touches.find_touches(places, mesh.faces, table, most)) is None:
            return None
        groups = group_rows(found[:, :3], unit_axes([axis.cells for axis in axes]))
        faces = found[:, 3].copy()
        wanted = wanted._replace(normals=meshes.face_normals(*mesh) if normals else None)
        values = _reduce(meshes.FaceGroups(groups, faces), mesh.vertices, wanted)
        dropped = len(mesh.faces) - np.count_nonzero(np.diff(faces, prepend=-1))
        return groups.coords, groups.counts, int(dropped), None, values


def _voxelize(job: VoxelJob) -> Voxels:
    groups = group_rows(job.points, job.axes)
    return (
        groups.coords,
        groups.counts,
        len(job.points) - int(groups.counts.sum()),
        groups.inverse() if job.inverse else None,
        _reduce(groups, job.points, job.wanted),
    )


def _reduce(groups: Groups, points: Array, wanted: Wanted) -> Values:
    mean_normals = coherence = None
    if wanted.normals is not None:
        mean_normals, coherence = normals.average(groups, wanted.normals, wanted.least_coherence)
    return (
        reductions.reduce(groups, points, "mean") if wanted.centroids else None,
        mean_normals,
        coherence,
        [reductions.reduce(groups, values, REDUCTIONS[how]) for values, how in wanted.features],
    )


def _searches(
    trees: list[Any], queries: list[Array], farthest: float, by_row: bool
) -> list[neighbours.Search]:
    pairs = zip(trees, queries, strict=True)
    return [neighbours.Search(BoxTree(*tree), own, farthest, by_row) for tree, own in pairs]


def _fill(searches: list[neighbours.Search], offsets: Array, real: Any) -> tuple[Array, Array]:
    distances, indices = np.full(offsets[-1], np.inf, real), np.full(offsets[-1], -1, np.int32)
    for search in searches:
        search.fill(offsets[: search.row_count + 1], distances, indices)
        offsets = offsets[search.row_count :]
    return distances, indices
