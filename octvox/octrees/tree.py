"""The octree of one cloud."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.backends import choose_backend
from octvox.backends.arrays import home_of, namespace
from octvox.backends.kernels import Array
from octvox.checks import as_count, as_vectors
from octvox.notebook import ShownInNotebooks
from octvox.octrees.forest import Forest
from octvox.octrees.nodes import Level, Nodes
from octvox.voxels.grid import VoxelGrid
from octvox.voxels.placement import Lattice


class Levels:
    """What a tree and a batch of trees both have."""

    _forest: Forest

    @property
    def depth(self) -> int:
        """The deepest level that was allowed. An adaptive tree may have no nodes there."""
        return self._forest.depth

    @cached_property
    def leaves(self) -> Nodes:
        """The nodes with no children, whatever their depth."""
        return Nodes(self._forest, self._forest.leaves)

    @cached_property
    def order(self) -> Array:
        """The int32 rows of the points, leaf by leaf. A node has `counts` from its `starts`."""
        home = self._forest.home
        with home.device():
            return home.give(self._forest.shape.order.copy())

    def level(self, depth: int) -> Level:
        """The nodes at one depth."""
        return Level(self._forest, depth)


class Octree(Levels, ShownInNotebooks):
    """The occupied cells at every level. `len(tree)` counts the leaves."""

    def __init__(self, forest: Forest, rows: int) -> None:
        self._forest = forest
        self._rows = rows

    @property
    def dropped(self) -> int:
        """How many rows lie in no leaf."""
        return self._rows - len(self._forest.shape.order)

    @property
    def origin(self) -> NDArray[np.float64]:
        """The root's low corner."""
        return np.array([axis.corner for axis in self._lattice(0).axes])

    @property
    def size(self) -> NDArray[np.float64]:
        """The root's sides."""
        return np.array([axis.size for axis in self._lattice(0).axes])

    @property
    def nbytes(self) -> int:
        """The memory that the nodes, their values and the order of the points take."""
        forest = self._forest
        arrays = [*forest.shape[1:], *forest.means, *forest.features.values()]
        return sum(array.nbytes for array in arrays if array is not None)

    @cached_property
    def inverse(self) -> Array:
        """(N,) int32 leaf of each row, or -1."""
        forest, home = self._forest, self._forest.home
        with home.device():
            xp, order = namespace(forest.shape.order), forest.shape.order
            is_first = xp.zeros(len(order), np.int32)
            is_first[forest.shape.starts[forest.leaves]] = 1
            inverse = xp.full(self._rows, -1, np.int32)
            inverse[order] = is_first.cumsum(dtype=np.int32) - 1
            return home.give(inverse)

    def grid(self, level: int) -> VoxelGrid:
        """The nodes of a level as a grid. Of a full tree, this is `voxelize(points, 2**level)`.

        Points whose leaves lie above the level are in none of its nodes, and count as dropped.
        """
        forest, home = self._forest, self._forest.home
        level = as_count(level, "level", 0, self.depth)
        shape, run = forest.shape, forest.level(level)
        with home.device():
            x, y, z = shape.coords[run].T
            nodes = ((x.astype(np.int64) << level | y) << level | z).argsort() + run.start
            cells = Nodes(forest, nodes)
            return VoxelGrid(
                cells.coords,
                cells.counts,
                self._rows - int((shape.ends[run] - shape.starts[run]).sum()),
                cells.centroids,
                None,
                cells.normals,
                cells.coherence,
                cells.features,
                self._lattice(level),
                forest.real,
            )

    def locate(self, points: Any, *, backend: str | None = None) -> Array:
        """(N,) int32: the leaf that holds each of any points, or -1 if there is none."""
        with self._forest.home.device():
            branches = self._forest.branches
        home = home_of(points)
        kernels = choose_backend(backend, home.gpu is not None)
        with home.device():
            rows, axes = kernels.adopt(as_vectors(points, "points")), self._forest.lattices[0].axes
            return home.give(kernels.find_leaves(rows, axes, self.depth, kernels.adopt(branches)))

    def __len__(self) -> int:
        return len(self.leaves)

    def __repr__(self) -> str:
        level_starts = self._forest.shape.level_starts
        reached = max(level_starts.index(level_starts[-1]) - 1, 0)
        return (
            f"<Octree of {len(self):,} leaves among {level_starts[-1]:,} nodes, to depth {reached}"
            + (f"; {self.dropped:,} rows dropped>" if self.dropped else ">")
        )

    def _lattice(self, level: int) -> Lattice:
        return self._forest.lattices[0].coarsened(self.depth - level)
