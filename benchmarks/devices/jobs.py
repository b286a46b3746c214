"""The jobs, their inputs, their GPU peers, and which arrays are their answers."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

import pytest

import octvox
from benchmarks import clouds, meshes
from benchmarks.peers import checks, gpu

SIZES = [1_000, 10_000, 100_000, 1_000_000, 10_000_000]
SCANS = ["KITTI sweep", "aerial tile"]
_SOME = slice(None, None, 97)

_scan = functools.cache(clouds.load)


@dataclass(frozen=True, eq=False)
class Job:
    title: str
    name: str
    # Takes the points, the options and perhaps a back end. So does each peer, less the last.
    run: Callable
    # From the input and the name of its scan, if it is one.
    options: Callable
    # The arrays of a result, which every back end must give exactly, unless they are floats
    # that the job promises only to rounding.
    arrays: Callable = lambda result: [result]
    agrees_to_rounding: bool = False
    sizes: list[int] = field(default_factory=lambda: SIZES)
    scans: list[str] = field(default_factory=lambda: SCANS)
    # Makes the input of a size.
    generate: Callable = clouds.knot_of
    # A batch has this many rows a cloud, and its sizes count clouds.
    rows: int | None = None
    # With more points than this, a call takes Numba over a second.
    most_for_numba: int = 2**20
    peers: dict[str, Callable] = field(default_factory=dict)
    # The little of native's result that is kept until the peers run, and the check that uses it.
    gist: Callable = lambda result: None
    check_peer: Callable | None = None


@dataclass(frozen=True)
class Case:
    job: Job
    size: int | None = None
    scan: str | None = None

    @property
    def label(self):
        return self.scan or f"{self.size:,}"

    @property
    def generated_points(self):
        return (self.size or 0) * (self.job.rows or 1)

    def arguments(self):
        cloud = _scan(self.scan) if self.scan else self.job.generate(self.generated_points)
        points = cloud.points.reshape(self.size, -1, 3) if self.job.rows else cloud.points
        return points, self.job.options(cloud, self.scan)


def _among_themselves(search):
    return lambda points, **options: search(points, points, **options)


def _octree_arrays(tree):
    levels = map(tree.level, range(tree.depth + 1))
    values = "coords", "counts", "centroids", "normals"
    return [tree.order, *(getattr(level, name) for level in levels for name in values)]


def _check_leaves(count, expected, *_, **__):
    assert int(count) == pytest.approx(expected, rel=0.01)


def _check_samples(rows, expected, points, **_):
    assert rows.shape == expected.shape
    if points.ndim == 3:
        rows, expected, points = rows[-1], expected[-1], points[-1]
    checks.assert_as_well_spread(points[_host(rows)], points[expected])


def _torus(faces):
    vertices, rows = meshes.torus(faces)
    return octvox.PointCloud(vertices, faces=rows)


def _host(array):
    """A peer's tensor or CuPy array."""
    return array.cpu().numpy() if hasattr(array, "cpu") else array.get()


JOBS = [
    Job(
        "voxelize(points, 16)",
        "grid",
        octvox.voxelize,
        lambda *_: {"resolution": 16},
        lambda grid: [grid.coords, grid.counts],
        sizes=[*SIZES, 100_000_000],
        most_for_numba=100_000_000,
        peers={"torch.bincount": gpu.bincount},
        gist=lambda grid: grid.dense("counts").ravel(),
        check_peer=lambda counts, gist, *_, **__: checks.assert_same_counts(_host(counts), gist),
    ),
    Job(
        "centroids (knots at 0.01)",
        "centroids",
        functools.partial(octvox.voxelize, centroids=True),
        lambda _, scan: {"voxel_size": clouds.VOXEL_SIZES[scan][0] if scan else 0.01},
        lambda grid: [grid.coords, grid.counts, grid.centroids],
        agrees_to_rounding=True,
        sizes=[*SIZES, 24_000_000],
        most_for_numba=10_000_000,
        peers={"torch.unique": gpu.unique},
        gist=lambda grid: grid.centroids,
        check_peer=lambda centroids, gist, _, voxel_size: checks.assert_same_centroids(
            _host(centroids), gist, voxel_size
        ),
    ),
    Job(
        "octree of depth 10 with normals",
        "octree",
        octvox.build_octree,
        lambda cloud, _: {"depth": 10, "normals": cloud.normals},
        _octree_arrays,
        agrees_to_rounding=True,
        peers={"ocnn": gpu.ocnn},
        gist=lambda tree: len(tree.level(tree.depth)),
        check_peer=_check_leaves,
    ),
    Job(
        "sampling 1 in 8, at most 16,384",
        "sampling",
        octvox.farthest_point_sample,
        lambda cloud, _: {"k": min(len(cloud.points) // 8, 16_384)},
        sizes=SIZES[:-1],
        peers={"torch-quickfps": gpu.quickfps},
        gist=lambda rows: rows,
        check_peer=_check_samples,
    ),
    Job(
        "sampling 128 of 3,000, batched",
        "batch_sampling",
        octvox.farthest_point_sample,
        lambda *_: {"k": 128},
        sizes=[1, 8, 128, 1024],
        rows=3_000,
        most_for_numba=4_000_000,
        peers={"torch-fps": gpu.torch_fps, "torch-quickfps": gpu.quickfps},
        gist=lambda rows: rows,
        check_peer=_check_samples,
    ),
    Job(
        "30 neighbours of every point",
        "neighbours",
        _among_themselves(octvox.knn),
        lambda *_: {"k": 30},
        list,
        peers={"cupy-knn": gpu.cupy_knn},
        gist=lambda found: found[1][_SOME].copy(),
        check_peer=lambda rows, gist, *_, **__: checks.assert_same_neighbours(
            _host(rows[_SOME]), gist
        ),
    ),
    Job(
        "nearest 32 in a ball",
        "balls",
        _among_themselves(octvox.ball_query),
        lambda cloud, scan: {
            "radius": clouds.RADII[scan] if scan else clouds.knot_radius(cloud.points),
            "k": 32,
        },
        list,
    ),
    Job(
        "normals from 16 neighbours",
        "normals",
        octvox.estimate_normals,
        lambda *_: {"k": 16},
        agrees_to_rounding=True,
    ),
    Job(
        "dense 32³ grids of 2,048, batched",
        "batch_grids",
        lambda batch, **options: octvox.voxelize_batch(batch, **options).dense(),
        lambda *_: {"resolution": 32},
        sizes=[1, 8, 64, 512],
        rows=2_048,
    ),
    Job(
        "octrees of depth 6 of 2,048, batched",
        "batch_octrees",
        functools.partial(octvox.build_octree_batch, depth=6),
        lambda *_: {},
        lambda batch: [batch.order, batch.leaves.coords, batch.leaves.centroids],
        agrees_to_rounding=True,
        sizes=[1, 8, 64, 512],
        rows=2_048,
    ),
    Job(
        "16 neighbours in 2,048, batched",
        "batch_neighbours",
        _among_themselves(octvox.knn),
        lambda *_: {"k": 16},
        list,
        sizes=[1, 8, 64, 512],
        rows=2_048,
    ),
    Job(
        "voxelize_mesh at 1,024, by faces",
        "mesh",
        octvox.voxelize_mesh,
        lambda mesh, _: {"faces": mesh.faces, "resolution": 1024},
        lambda grid: [grid.coords, grid.counts, grid.coherence],
        agrees_to_rounding=True,
        sizes=[1_000, 70_000, 1_000_000],
        scans=[],
        generate=_torus,
        most_for_numba=0,
    ),
    Job(
        "trace_rays at 0.1",
        "rays",
        octvox.trace_rays,
        lambda *_: {"sensor": (0, 0, 0), "voxel_size": 0.1},
        lambda grid: [grid.coords, *grid.features.values()],
        sizes=SIZES[:-1],
        scans=["KITTI sweep"],
        most_for_numba=100_000,
    ),
    Job(
        "hard_voxelize (knots at 0.02)",
        "hard",
        octvox.hard_voxelize,
        lambda _, scan: (
            {"voxel_size": 0.1, "bounds": (-50, 50)}
            if scan
            else {"voxel_size": 0.02, "bounds": (-3, 3)}
        ),
        lambda found: [found.voxels, found.coords, found.counts],
        sizes=[1_000, 10_000, 250_000, 1_000_000, 10_000_000],
        scans=["KITTI sweep"],
    ),
]

CASES = [
    case
    for job in JOBS
    for case in [Case(job, size) for size in job.sizes]
    + [Case(job, scan=scan) for scan in job.scans if not job.rows]
]
