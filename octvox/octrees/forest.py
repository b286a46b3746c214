"""The flat arrays behind one tree or many, which callers see only through copies."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from octvox.backends.arrays import Home, home_of, namespace
from octvox.backends.kernels import Array, Backend, Shape
from octvox.voxels.placement import Lattice

# Three bits a level fill a 63-bit Morton key.
DEEPEST = 21


@dataclass(frozen=True, eq=False)
class Forest:
    """A Shape whose first level may have many roots, with the values of its nodes."""

    shape: Shape
    means: tuple[Array | None, ...]  # Centroids, normals and coherence.
    features: dict[str, Array]
    lattices: list[Lattice]  # Of each tree's deepest level.
    firsts: list[int]  # Where each tree's rows begin in the order.
    real: np.dtype[Any]  # The precision of the points.
    token: Array  # In the caller's library.

    @classmethod
    def of_tree(
        cls,
        shape: Shape,
        means: Sequence[Array | None],
        features: dict[str, Array],
        lattice: Lattice,
        real: np.dtype[Any],
        home: Home,
        token: Array,
    ) -> Forest:
        def hold(array: Array | None) -> Any:
            return None if array is None else home.hold(array)

        shape = Shape(shape.level_starts, *map(hold, shape[1:]))
        features = {name: hold(values) for name, values in features.items()}
        return cls(shape, tuple(map(hold, means)), features, [lattice], [0], real, token)

    @property
    def home(self) -> Home:
        return home_of(self.token)

    @property
    def depth(self) -> int:
        return len(self.shape.level_starts) - 2

    @property
    def leaves(self) -> slice | Array:
        return self.level(self.depth) if self.shape.leaves is None else self.shape.leaves

    def level(self, depth: int) -> slice:
        return slice(*self.shape.level_starts[depth : depth + 2])

    def numbers(self, nodes: slice | Array) -> Array:
        if not isinstance(nodes, slice):
            return nodes
        return namespace(self.shape.coords).arange(nodes.start, nodes.stop, dtype=np.int32)

    def parents(self, depth: int) -> Array:
        """For each node of a level, its parent's place in the level above, or -1."""
        xp, nodes = namespace(self.shape.coords), self.level(depth)
        if depth == 0:
            return xp.full(nodes.stop, -1, np.int32)
        above = self.level(depth - 1)
        # A node's parent is one further on for each node whose children end just before it.
        ends = self.shape.children[above.start + 1 : above.stop + 1] - nodes.start
        count = nodes.stop - nodes.start
        if count == 0:
            return xp.empty(0, np.int32)
        return xp.bincount(ends, minlength=count)[:count].cumsum(dtype=np.int32)

    def children(self, depth: int) -> Array:
        """For each node of a level and each octant, the child's place in the next level, or -1."""
        xp, nodes = namespace(self.shape.coords), self.level(depth)
        table = xp.full((nodes.stop - nodes.start, 8), -1, np.int32)
        if depth < self.depth:
            x, y, z = (self.shape.coords[self.level(depth + 1)] & 1).T
            slots = self.parents(depth + 1).astype(np.intp) * 8 + (4 * x + 2 * y + z)
            table.reshape(-1)[slots] = xp.arange(len(slots), dtype=np.int32)
        return table

    def neighbours(self, depth: int, backend: Backend) -> Array:
        roots = self.level(0).stop
        table = np.full((roots, 27), -1, np.int32)
        table[:, 13] = np.arange(roots)
        table = backend.adopt(table)
        for above in range(depth):
            nodes, children = self.level(above + 1), backend.adopt(self.children(above))
            table = backend.level_neighbours(table, children, nodes.stop - nodes.start)
        return table

    @functools.cached_property
    def branches(self) -> Array:
        """The table that Backend.find_leaves walks, for a forest of one tree."""
        xp, level_starts = namespace(self.shape.coords), self.shape.level_starts
        leaves = self.numbers(self.leaves)
        entries = xp.arange(1, level_starts[-1] + 1, dtype=np.int32)
        entries[leaves] = -2 - xp.arange(len(leaves), dtype=np.int32)
        table = xp.full((level_starts[-2] + 1, 8), -1, np.int32)
        table[0, : level_starts[1]] = entries[: level_starts[1]]
        for depth in range(self.depth):
            children = self.children(depth)
            held = children >= 0
            table[1:][self.level(depth)][held] = entries[self.level(depth + 1)]
        return table
