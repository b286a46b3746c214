"""Peers on the GPU.

Each takes host arrays, moves them to the device, tunes itself, and returns the call to be timed.
That call ends once the device is idle, and leaves its answer there.
"""

import functools
import math
from unittest import mock

import numpy as np
import pytest

from benchmarks.peers import library, single
from benchmarks.peers.octrees import ocnn_octrees
from benchmarks.timing import fastest

# Settings are compared on no more than this much of a job.
_TRIAL_SAMPLES = 1024
_TRIAL_POINTS = 1_000_000


def bincount(points, resolution):
    torch, points = _torch(), _tensor(points)

    def count():
        columns, low, high = _columns_and_box(points)
        side = (high - low).max()
        cells = (columns - (low + high - side) / 2).mul_(resolution / side).int()
        keys = _keys(cells.clamp_(max=resolution - 1), resolution, resolution)
        return torch.bincount(keys, minlength=resolution**3)

    return _finishing(count)


def unique(points, voxel_size):
    """torch.unique on one integer key, then index_add."""
    torch, points = _torch(), _tensor(points)

    def average():
        cells, low, high = _columns_and_box((points / voxel_size).floor_().int())
        shape = (high - low + 1).ravel().tolist()
        # Narrow keys halve the passes of the sort.
        cells = (cells - low).to(torch.int32 if math.prod(shape) < 2**31 else torch.int64)
        keys = _keys(cells, *shape[1:])
        _, inverse, counts = torch.unique(keys, return_inverse=True, return_counts=True)
        return points.new_zeros(len(counts), 3).index_add_(0, inverse, points) / counts[:, None]

    return _finishing(average)


def ocnn(points, depth, normals):
    """Gives the number of nodes at the deepest level."""
    points, normals, octree = _tensor(_single(points)), _tensor(normals), ocnn_octrees()

    def build():
        _, low, high = _columns_and_box(points)
        scaled = (points - (low + high).T / 2).mul_(1.999999 / (high - low).max())
        tree = octree.Octree(depth, device=points.device)
        tree.build_octree(octree.Points(scaled, normals))
        return tree.nnum_nempty[depth]

    return _finishing(build)


def quickfps(points, k):
    """At its best tree height, where 0 is its plain method. That is too slow on large clouds."""
    points, quickfps = _tensor(_single(points)), library("torch_quickfps")

    @_finishing
    def sample(count, height):
        method = quickfps.sample_idx if height else quickfps.sample_idx_baseline
        return method(points, count, height, 0)

    bits = points.shape[-2].bit_length()
    # Its CUDA trees are at most 12 high.
    heights = [0] * (bits <= 14) + list(range(max(1, bits - 12), min(12, bits - 5) + 1))
    height = fastest(heights, functools.partial(sample, min(k, _TRIAL_SAMPLES)))
    return functools.partial(sample, k, height)


def torch_fps(clouds, k):
    """With none of its checks, which octvox cannot turn off."""
    clouds, sample = _tensor(clouds), library("torch_fps").farthest_point_sampling
    everything = clouds.new_ones(clouds.shape[:2], dtype=_torch().bool)
    options = {"random_start": False, "validate": False, "assume_finite": True}
    return _finishing(lambda: sample(clouds, everything, k, **options))


def cupy_knn(points, k):
    """At its best leaf size, compacted or not. Compiling its kernel for k is not timed."""
    cupy = library("cupy")
    points = cupy.asarray(_single(points))
    indexes = {}
    with _compiling_as_cpp17(cupy):
        for setting in [(size, compact) for size in (8, 16, 32) for compact in (False, True)]:
            indexes[setting] = library("cupy_knn").LBVHIndex(setting[0], compact=setting[1])
            indexes[setting].prepare_knn_default(k)

    def search(cloud, setting):
        indexes[setting].build(cloud)
        return indexes[setting].query_knn(cloud)[0]  # It waits for the device itself.

    setting = fastest(indexes, functools.partial(search, points[:_TRIAL_POINTS]))
    return functools.partial(search, points, setting)


def _compiling_as_cpp17(cupy):
    """cupy-knn asks for C++11, which the CUDA headers that come with CuPy 14 refuse."""
    raw_module = cupy.RawModule

    def in_cpp17(*, options, **rest):
        return raw_module(options=tuple(o.replace("=c++11", "=c++17") for o in options), **rest)

    return mock.patch.object(cupy, "RawModule", in_cpp17)


def _torch():
    torch = library("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")
    return torch


def _tensor(array):
    return _torch().from_numpy(np.ascontiguousarray(array)).cuda()


def _single(points):
    return single(points, points[0])


def _finishing(function):
    synchronize = _torch().cuda.synchronize

    def call(*arguments):
        result = function(*arguments)
        synchronize()
        return result

    return call


def _columns_and_box(points):
    """(3, N) contiguous columns, along which reductions are coalesced, and (3, 1) corners."""
    columns = points.T.contiguous()
    return columns, *columns.aminmax(dim=1, keepdim=True)


def _keys(cells, y_cells, z_cells):
    return cells[2].add(cells[1], alpha=z_cells).add_(cells[0], alpha=y_cells * z_cells)
