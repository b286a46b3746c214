"""The kernels that every back end provides, and what goes in and out of them.

Kernels check nothing. Arrays are two-dimensional, aligned and in native byte order, with any
strides. Points and normals are float32 or float64; features may also be any integer type.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

# A NumPy, CuPy, PyTorch or JAX array. They share no type.
type Array = Any

type Triple = tuple[float, float, float]

# The least and greatest coordinates of the finite rows. With none, the least are infinite.
type Box = tuple[Triple, Triple]

REDUCTIONS = ("mean", "sum", "min", "max", "first", "mode")

# The most rows in a cloud, and the most cells on an axis.
INDEX_LIMIT = 2**31 - 1

# Up to here, float64 puts a point on a line within a small part of a cell.
FARTHEST_PLACE = 2**44


class Axis(NamedTuple):
    """A value in [low, high] lies in clip(floor((value - start) / size) - offset, 0, cells - 1)."""

    start: float
    size: float
    offset: int
    low: float
    high: float
    cells: int

    @property
    def corner(self) -> float:
        return self.start + self.offset * self.size


type Axes = tuple[Axis, ...]


def unit_axes(shape: Sequence[int]) -> Axes:
    """Those on which a cell's own coordinates lie in it."""
    return tuple(Axis(0.0, 1.0, 0, 0.0, cells, cells) for cells in shape)


class Wanted(NamedTuple):
    """What to reduce over the rows of each voxel, or of each node of a tree."""

    centroids: bool = False
    normals: Array | None = None
    # Below this coherence, a voxel's normal is its dominant axis.
    least_coherence: float = 0.0
    # Values, and the place of their reduction in REDUCTIONS.
    features: Sequence[tuple[Array, int]] = ()


# centroids, normals, coherence, features
type Values = tuple[Array | None, Array | None, Array | None, list[Array]]


class VoxelJob(NamedTuple):
    points: Array
    axes: Axes
    inverse: bool = False
    wanted: Wanted = Wanted()


# coords, counts, dropped, inverse, values
type Voxels = tuple[Array, Array, int, Array | None, Values]


class SplitRule(NamedTuple):
    """Above `min_depth` every node splits. From there to `depth`, one does if it holds more than
    `leaf_size` points and, if there are any tests, one of its points fails one."""

    depth: int
    min_depth: int
    leaf_size: int
    plane_distance: float | None
    normal_sine: float | None


class OctreeJob(NamedTuple):
    points: Array
    axes: Axes  # Those of the deepest level.
    rule: SplitRule
    wanted: Wanted


class Shape(NamedTuple):
    """A tree's nodes, numbered level by level and in Morton order within a level. All int32."""

    level_starts: list[int]  # The first node of each level, and then the number of nodes.
    coords: Array
    starts: Array  # Node n holds the rows order[starts[n]:ends[n]].
    ends: Array
    children: Array  # Those of node n run from children[n] up to children[n + 1].
    leaves: Array | None  # In Morton order. None if they are just the last level.
    order: Array  # Rows ascend within each leaf.


# Arrays and numbers that only the back end that made them reads. Its floats are coordinates,
# so widening them gives the tree of the widened points.
type BoxTree = tuple[Any, ...]


class SampleJob(NamedTuple):
    points: Array  # One cloud, or a (B, N, 3) stack of them that share the rest.
    # Distinct finite rows, but a lone start that is not finite stands for the next row that is.
    starts: list[int]
    k: int  # No fewer than the starts.


class Mesh(NamedTuple):
    """A face with a corner that is not finite counts for nothing."""

    vertices: Array
    faces: Array  # (F, 3) int32 rows of the vertices.


class HardJob(NamedTuple):
    """A value lies in floor((value - low) / size), in float32, if that is under `cells`."""

    low: Triple
    size: Triple
    cells: tuple[int, ...]
    max_points: int
    max_voxels: int


class Backend(Protocol):
    """Most kernels take a list of clouds, so that a back end can spread them over its threads.

    The kernels that search and sample take at least one cloud, all in one precision, and give
    flat arrays that hold one cloud's results after another. A neighbour's squared distance is
    at most `farthest`. Queries of None stand for the tree's own points.

    The kernels that take `most` give None if their result would have more rows than that. No end
    of a ray or corner of a face lies more than FARTHEST_PLACE cells from its axis's start.
    """

    name: str

    def adopt(self, array: Array) -> Array:
        """A NumPy or CuPy array, in the memory that this back end reads."""

    def bounding_boxes(self, clouds: list[Array]) -> list[Box]: ...

    def voxelize(self, jobs: list[VoxelJob]) -> list[Voxels]: ...

    def normal_sums(self, points: Array, axes: Axes, values: Array) -> Array:
        """Each voxel's float64 sums of x, y, z, 1, xx, yy, zz, xy, xz and yz over unit normals."""

    def normals_of_sums(
        self, sums: Array, least_coherence: float, single: bool
    ) -> tuple[Array, Array]:
        """Normals and coherence as `voxelize` gives them, in float32 if `single`."""

    def build_octrees(self, jobs: list[OctreeJob]) -> list[tuple[tuple[Any, ...], Values]]:
        """The fields of each tree's Shape, and the values of its nodes."""

    def find_leaves(self, points: Array, axes: Axes, depth: int, branches: Array) -> Array:
        """Each point's leaf, or -1.

        `branches` has a column for each octant, 4x + 2y + z, and a row for each node after a
        first that leads to the root. It holds the child's row, -2 - leaf, or -1 for none.
        """

    def level_neighbours(self, neighbours: Array, children: Array, count: int) -> Array:
        """The (count, 27) table of a level, from the (P, 27) and (P, 8) of the level above."""

    def search_trees(self, clouds: list[Array]) -> list[BoxTree]: ...

    def first_neighbours(
        self, trees: list[BoxTree], queries: list[Array], farthest: float, by_row: bool, k: int
    ) -> tuple[Array, Array]:
        """k distances and rows for each query, padded with infinity and -1."""

    def all_neighbours(
        self, trees: list[BoxTree], queries: list[Array], farthest: float, by_row: bool, most: int
    ) -> tuple[Array, Array, Array] | None:
        """Distances, rows and int64 offsets, or None if there are more than `most`."""

    def estimate_normals(
        self, trees: list[BoxTree], viewpoints: Sequence[Triple | None], k: int
    ) -> Array: ...

    def sample(self, jobs: list[SampleJob], least_squared: float) -> tuple[Array, Array]:
        """k distances and rows for each cloud, padded with NaN and -1.

        Sampling stops at a point whose squared distance from the samples is under the least.
        """

    def mesh_box(self, mesh: Mesh) -> Box: ...

    def voxelize_mesh(
        self, mesh: Mesh, axes: Axes, normals: bool, wanted: Wanted, most: int
    ) -> Voxels | None:
        """As `voxelize`, where a face is a row of every cell that it touches, and `most` limits
        those touches. `wanted` has no centroids and no normals: those are the faces' own."""

    def line_crossings(
        self, mesh: Mesh, axes: Axes, axis: int, most: int
    ) -> tuple[Array, Array, Array] | None:
        """Lines, faces and depths: where lines along an axis, through cells' centres, meet faces.

        A line is its cell on the next axis, above 31 bits for that on the one after. A depth is
        in cells from the low wall, or NaN for a near miss. A line never meets an edge.
        """

    def sample_mesh(self, mesh: Mesh, count: int, seed: int) -> tuple[Array, Array, Array] | None:
        """Points, normals and faces, or None if there is no area to sample."""

    def trace_rays(
        self, starts: Array, ends: Array, hits: Array, axes: Axes, most: int
    ) -> tuple[Array, Array, Array, int] | None:
        """Coords, hits, passes, and how many rows of `hits` lie in no cell.

        `hits` are the ends again, with NaN where a ray hit nothing.
        """

    def hard_voxelize(
        self, scans: list[Array], job: HardJob, numbered: bool
    ) -> tuple[Array, Array, Array, int]:
        """Each voxel's padded rows as one row, coords, counts, and how many rows were left out.

        There is at least one scan, and all have one precision and as many columns. Coords are z,
        y and x, after the scan's number if `numbered`.
        """
