"""Some of a tree's nodes, as arrays with a row for each."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from octvox.backends import choose_backend
from octvox.backends.arrays import namespace
from octvox.backends.kernels import Array
from octvox.checks import as_count
from octvox.octrees.forest import Forest


class Nodes:
    """Occupied cells of a tree in Morton order, or of a batch one tree after another.

    Each attribute is made when it is first read. `len(nodes)` counts the nodes.
    """

    def __init__(self, forest: Forest, nodes: slice | Array) -> None:
        self._forest = forest
        self._nodes = nodes

    @cached_property
    def depth(self) -> Array:
        """(M,) int32 level of each node. The root's is 0."""
        return self._give(self._depths)

    @cached_property
    def index(self) -> Array:
        """(M,) int32 place of each node in its own level."""

        def places() -> Array:
            firsts = self._array(self._forest.shape.level_starts, np.int32)
            return self._forest.numbers(self._nodes) - firsts[self._depths()]

        return self._give(places)

    @cached_property
    def cloud(self) -> Array:
        """(M,) int32 tree of each node, within a batch."""
        return self._give(self._clouds)

    @cached_property
    def coords(self) -> Array:
        """(M, 3) int32 cells, each among the 2**depth on an axis at its own depth."""
        return self._rows_of(self._forest.shape.coords)

    @cached_property
    def counts(self) -> Array:
        """(M,) int64 points in each."""
        shape, nodes = self._forest.shape, self._nodes
        return self._give(lambda: (shape.ends[nodes] - shape.starts[nodes]).astype(np.int64))

    @cached_property
    def starts(self) -> Array:
        """(M,) int32 place of each node's first point in the tree's `order`."""
        return self._rows_of(self._forest.shape.starts)

    @cached_property
    def centroids(self) -> Array | None:
        """(M, 3) mean positions, unless they were declined."""
        return self._rows_of(self._forest.means[0])

    @cached_property
    def normals(self) -> Array | None:
        """(M, 3) unit normals, if any were given; zeros where there is no direction."""
        return self._rows_of(self._forest.means[1])

    @cached_property
    def coherence(self) -> Array | None:
        """(M,) length of the mean unit normal: 1 where all agree."""
        return self._rows_of(self._forest.means[2])

    @cached_property
    def features(self) -> dict[str, Array]:
        """The reduced features, by name."""
        return {name: self._rows_of(values) for name, values in self._forest.features.items()}

    @cached_property
    def sizes(self) -> Array:
        """(M, 3) sides of the cells, in the precision of the points."""
        return self._give(lambda: self._sizes().astype(self._forest.real, copy=False))

    @cached_property
    def centers(self) -> Array:
        """(M, 3) middles of the cells, in the precision of the points."""

        def middles() -> Array:
            offsets = (self._forest.shape.coords[self._nodes] + 0.5) * self._sizes()
            return (offsets + self._of_axes("corner")).astype(self._forest.real, copy=False)

        return self._give(middles)

    @cached_property
    def parents(self) -> Array:
        """(M,) int32 place of each node's parent in the level above, or -1 for a root."""
        forest = self._forest

        def places() -> Array:
            levels = [forest.parents(depth) for depth in range(forest.depth + 1)]
            return namespace(levels[0]).concatenate(levels)[self._nodes]

        return self._give(places)

    def rows(self, node: int) -> Array:
        """The int32 rows of the points in one of these nodes, leaf by leaf, ascending in each."""
        shape, place = self._forest.shape, as_count(node, "node", 0, len(self) - 1)

        def held() -> Array:
            nodes = self._nodes
            number = nodes.start + place if isinstance(nodes, slice) else int(nodes[place])
            return shape.order[int(shape.starts[number]) : int(shape.ends[number])].copy()

        return self._give(held)

    def __len__(self) -> int:
        nodes = self._nodes
        return int(nodes.stop - nodes.start) if isinstance(nodes, slice) else len(nodes)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} cells>"

    def _give(self, make: Callable[[], Array]) -> Array:
        home = self._forest.home
        with home.device():
            return home.give(make())

    def _rows_of(self, values: Array | None) -> Any:
        if values is None:
            return None
        nodes = self._nodes
        is_run = isinstance(nodes, slice)
        return self._give(lambda: values[nodes].copy() if is_run else values.take(nodes, axis=0))

    def _array(self, values: Any, dtype: type) -> Array:
        return namespace(self._forest.shape.coords).asarray(values, dtype)

    def _last_up_to(self, firsts: list[int], values: Array) -> Array:
        places = namespace(values).searchsorted(self._array(firsts, np.int32), values, "right")
        return places.astype(np.int32) - 1

    def _depths(self) -> Array:
        return self._last_up_to(self._forest.shape.level_starts, self._forest.numbers(self._nodes))

    def _clouds(self) -> Array:
        return self._last_up_to(self._forest.firsts, self._forest.shape.starts[self._nodes])

    def _of_axes(self, field: str) -> Array:
        table = [[getattr(axis, field) for axis in each.axes] for each in self._forest.lattices]
        return self._array(table, np.float64).reshape(-1, 3).take(self._clouds(), axis=0)

    def _sizes(self) -> Array:
        return self._of_axes("size") * (1 << (self._forest.depth - self._depths()))[:, None]


class Level(Nodes):
    """All the nodes at one depth, with the tables that a network needs."""

    def __init__(self, forest: Forest, depth: int) -> None:
        self._depth = as_count(depth, "level", 0, forest.depth)
        super().__init__(forest, forest.level(self._depth))

    @cached_property
    def parents(self) -> Array:
        """(M,) int32 place of each node's parent in the level above, or -1 for a root."""
        return self._give(lambda: self._forest.parents(self._depth))

    @cached_property
    def children(self) -> Array:
        """(M, 8) int32 places in the next level, or -1. A child's column is 4x + 2y + z."""
        return self._give(lambda: self._forest.children(self._depth))

    @cached_property
    def is_leaf(self) -> Array:
        """(M,) bool."""
        children, nodes = self._forest.shape.children, self._nodes
        return self._give(lambda: children[nodes] == children[1:][nodes])

    def neighbours(self, *, backend: str | None = None) -> Array:
        """(M, 27) int32 places in this level, or -1 where there is no node of the same tree.

        The cell at an offset of (x, y, z), each from -1 to 1, is in column 13 + 9x + 3y + z.
        """
        kernels = choose_backend(backend, self._forest.home.gpu is not None)
        return self._give(lambda: self._forest.neighbours(self._depth, kernels))
