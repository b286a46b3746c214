"""The Numba back end: the fallback, and an independent check on the C++."""

from octvox.backends.arrays import to_host
from octvox.backends.jit import cells, normals, reductions
from octvox.backends.jit.grouping import group_rows
from octvox.backends.kernels import REDUCTIONS, Array, Box, VoxelJob, Voxels


class NumbaBackend:
    name = "numba"
    adopt = staticmethod(to_host)

    def bounding_boxes(self, clouds: list[Array]) -> list[Box]:
        return [cells.bounding_box(points) for points in clouds]

    def voxelize(self, jobs: list[VoxelJob]) -> list[Voxels]:
        return [_voxelize(job) for job in jobs]


def _voxelize(job: VoxelJob) -> Voxels:
    groups = group_rows(job.points, job.axes)
    mean_normals = coherence = None
    if job.normals is not None:
        mean_normals, coherence = normals.average(groups, job.normals, job.least_coherence)
    return (
        groups.coords,
        groups.counts,
        len(job.points) - int(groups.counts.sum()),
        reductions.reduce(groups, job.points, "mean") if job.centroids else None,
        groups.inverse() if job.inverse else None,
        mean_normals,
        coherence,
        [reductions.reduce(groups, values, REDUCTIONS[how]) for values, how in job.features],
    )
