"""The inputs: generated clouds, and real scans where OCTVOX_DATA has them."""

import functools
from typing import NamedTuple

import numpy as np

import octvox
from octvox.cli.demo import knot
from tests.support import data_file

# Generated clouds are in shuffled order. Each name has the voxel sizes that it is timed at.
GENERATED = {
    "knot 2k": (2_000, [0.2]),
    "knot 120k": (120_000, [0.05]),
    "knot 1M": (1_000_000, [0.01, 0.05]),
    "knot 10M": (10_000_000, [0.01]),
}
REAL = {
    "KITTI sweep": ("scans/kitti_000001.bin", [0.05, 0.2, 0.5]),
    "aerial tile": ("scans/bcts_2.laz", [0.5, 2.0]),
    "bunny scan": ("scans/bun000.ply", [0.002]),
}
VOXEL_SIZES = {name: sizes for name, (_, sizes) in (GENERATED | REAL).items()}

# The clouds that are searched and sampled beside the peers, and the radius of their balls.
RADII = {
    "knot 2k": 0.5,
    "knot 120k": 0.08,
    "knot 1M": 0.03,
    "KITTI sweep": 0.5,
    "aerial tile": 1.0,
    "bunny scan": 0.002,
}

# Working out more points than this takes longer than timing them.
_LARGEST_KNOT = 10_000_000


class Cloud(NamedTuple):
    points: np.ndarray
    normals: np.ndarray | None


@functools.lru_cache(maxsize=1)
def load(name):
    """Scans keep the precision and the memory layout that their readers give."""
    if name in GENERATED:
        return Cloud(*knot(GENERATED[name][0]))
    points = octvox.read(data_file(REAL[name][0])).points
    # The scans have no normals, so they get unit vectors that face one viewpoint.
    towards = points.mean(axis=0) - points
    towards /= np.linalg.norm(towards, axis=1, keepdims=True)
    return Cloud(points, np.ascontiguousarray(towards, np.float32))


@functools.cache
def knot_of(count):
    """A knot of any size. The largest are copies of one, each moved a little, with no normals."""
    if count <= _LARGEST_KNOT:
        return Cloud(*knot(count))
    tile, points = knot_of(_LARGEST_KNOT).points, np.empty((count, 3), np.float32)
    for copy, first in enumerate(range(0, count, len(tile))):
        part = points[first : first + len(tile)]
        np.add(tile[: len(part)], np.float32(0.0007 * copy), out=part)
    return Cloud(points, None)


def knot_radius(points):
    """Of a ball that holds about 37 of a knot's points."""
    return 30 / len(points) ** 0.5


def nearby(points, spread):
    """As many queries as points, none of them a point, in shuffled order."""
    rng = np.random.default_rng(1)
    return (rng.permutation(points) + rng.normal(0, spread, points.shape)).astype(points.dtype)
