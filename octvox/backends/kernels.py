"""The kernels that every back end provides, and what goes in and out of them.

Kernels check nothing. Arrays are two-dimensional, aligned and in native byte order, with any
strides. Points and normals are float32 or float64; features may also be any integer type.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

# A NumPy, CuPy, PyTorch or JAX array. They share no type.
Array: TypeAlias = Any

Triple: TypeAlias = tuple[float, float, float]

# The least and greatest coordinates of the finite rows. With none, the least are infinite.
Box: TypeAlias = tuple[Triple, Triple]

REDUCTIONS = ("mean", "sum", "min", "max", "first", "mode")

# The most rows in a cloud, and the most cells on an axis.
INDEX_LIMIT = 2**31 - 1


class Axis(NamedTuple):
    """A value in [low, high] lies in clip(floor((value - start) / size) - offset, 0, cells - 1)."""

    start: float
    size: float
    offset: int
    low: float
    high: float
    cells: int


Axes: TypeAlias = tuple[Axis, ...]


class VoxelJob(NamedTuple):
    points: Array
    axes: Axes
    centroids: bool = False
    inverse: bool = False
    normals: Array | None = None
    # Below this coherence, a voxel's normal is its dominant axis.
    least_coherence: float = 0.0
    # Values, and the place of their reduction in REDUCTIONS.
    features: Sequence[tuple[Array, int]] = ()


# coords, counts, dropped, centroids, inverse, normals, coherence, features
Voxels: TypeAlias = tuple[
    Array, Array, int, Array | None, Array | None, Array | None, Array | None, list[Array]
]


class Backend(Protocol):
    """Each kernel takes a list of clouds, so that a back end can spread them over its threads."""

    name: str

    def adopt(self, array: Array) -> Array:
        """A NumPy or CuPy array, in the memory that this back end reads."""

    def bounding_boxes(self, clouds: list[Array]) -> list[Box]: ...

    def voxelize(self, jobs: list[VoxelJob]) -> list[Voxels]: ...
