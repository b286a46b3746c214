"""Peak memory beyond the results, as the operating system counts it."""

import sys

import pytest

import octvox
from octvox.cli.demo import knot
from tests.support import run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

MEASURE = """
    import re, numpy as np, octvox

    def kilobytes(field):
        return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])

    def call(points, label):
        return octvox.{function}(points, {arguments})

    rng = np.random.default_rng(0)
    points, label = rng.random(({rows}, 3), np.float32), rng.integers(0, 9, {rows}, np.uint8)
    points[0] = {first}
    call(points[:2000], label[:2000])  # Compiles Numba's kernels.
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")  # Resets the peak.
    before = kilobytes("VmRSS")
    grid = call(points, label)
    is_grid = isinstance(grid, octvox.VoxelGrid)  # A tree is counted in with the rest.
    arrays = [*vars(grid).values(), *grid.features.values()] if is_grid else []
    print(1024 * (kilobytes("VmHWM") - before) - sum(getattr(a, "nbytes", 0) for a in arrays))
"""
MEANS = "centroids=True, normals=points, inverse=True"
MODE = "features={'label': label}, reduce='mode'"


def extra_bytes(backend, rows, arguments, first=0, function="voxelize"):
    code = MEASURE.format(rows=rows, arguments=arguments, first=first, function=function)
    return int(run_python(code, OCTVOX_BACKEND=backend, OCTVOX_NUM_THREADS="4").stdout)


@pytest.mark.parametrize(
    ("size", "first"),
    [("64", 0), ("128", 0), ("voxel_size=0.001", 0), ("voxel_size=0.001", 1e5)],
    ids=["table", "largest table", "sorted", "wide"],
)
def test_under_32_bytes_a_point(cpu_backend, size, first):
    rows = 3_000_000
    assert extra_bytes(cpu_backend, rows, f"{size}, {MEANS}, {MODE}", first) < 32 * rows


def test_under_32_bytes_a_point_when_a_table_hands_over_to_a_sort(cpu_backend):
    arguments = f"64, {MEANS}, features={{'x': points[:, 0]}}, reduce='mode'"
    assert extra_bytes(cpu_backend, 3_000_000, arguments) < 32 * 3_000_000


def test_a_small_grid_takes_nothing_for_each_point(cpu_backend):
    arguments = f"16, {MEANS}, {MODE}" if cpu_backend == "native" else f"16, {MEANS}"
    assert extra_bytes(cpu_backend, 16_000_000, arguments) < 16_000_000


@pytest.mark.parametrize(
    ("rule", "first"),
    [("leaf_size=32", 0), ("leaf_size=32", 1e4), ("leaf_size=32, max_plane_distance=0.001", 0)],
    ids=["by count", "a far stray", "by detail"],
)
def test_an_adaptive_tree_builds_in_64_bytes_a_point(cpu_backend, rule, first):
    rows = 10_000_000 if cpu_backend == "native" else 2_000_000
    peak = extra_bytes(cpu_backend, rows, f"{rule}, normals=points", first, "build_octree")
    assert peak < 64 * rows


def test_a_deep_tree_of_a_surface_is_under_a_twentieth_of_the_dense_grid():
    points, normals = knot(1_000_000)
    assert octvox.build_octree(points, 10, centroids=False).nbytes < 1024**3 / 20
    with_normals = octvox.build_octree(points, 10, normals=normals)
    assert with_normals.nbytes < 1024**3 * normals[0].nbytes / 20
