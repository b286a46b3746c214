"""The octrees of many clouds, and their levels side by side."""

import itertools
from collections.abc import Callable, Sequence
from functools import cached_property
from types import ModuleType
from typing import Any, overload

import numpy as np

from octvox.backends.arrays import namespace, repeat_rows
from octvox.backends.kernels import INDEX_LIMIT, Array, Shape
from octvox.octrees.forest import Forest
from octvox.octrees.tree import Levels, Octree


class OctreeBatch(Levels, Sequence[Octree]):
    """A sequence of trees, one for each cloud.

    Its own `level`, `leaves` and `order` hold one tree after another, and their parents, children
    and neighbours count through the whole batch. Rows are still each cloud's own.
    """

    def __init__(self, trees: Sequence[Octree], depth: int) -> None:
        self._trees = tuple(trees)
        self._depth = depth

    @cached_property
    def _forest(self) -> Forest:  # type: ignore[override]
        if not self._trees:
            return _no_trees(self._depth)
        with self._trees[0]._forest.home.device():
            return _join([tree._forest for tree in self._trees])

    def __len__(self) -> int:
        return len(self._trees)

    @overload
    def __getitem__(self, index: int) -> Octree: ...
    @overload
    def __getitem__(self, index: slice) -> OctreeBatch: ...
    def __getitem__(self, index: int | slice) -> Octree | OctreeBatch:
        if isinstance(index, slice):
            return OctreeBatch(self._trees[index], self._depth)
        return self._trees[index]

    def __repr__(self) -> str:
        return f"<OctreeBatch of {len(self):,} trees, with {sum(map(len, self._trees)):,} leaves>"


def _no_trees(depth: int) -> Forest:
    none = np.empty(0, np.int32)
    shape = Shape(
        [0] * (depth + 2), none.reshape(0, 3), none, none, np.zeros(1, np.int32), None, none
    )
    return Forest(shape, (None,) * 3, {}, [], [], np.dtype(np.float32), none)


def _join(forests: list[Forest]) -> Forest:
    shapes, xp = [forest.shape for forest in forests], namespace(forests[0].shape.coords)
    counts = np.diff([shape.level_starts for shape in shapes])
    level_starts = [0, *counts.sum(axis=0).cumsum().tolist()]
    *firsts, rows = itertools.accumulate((len(shape.order) for shape in shapes), initial=0)
    if max(rows, level_starts[-1] + 2) > INDEX_LIMIT:
        raise ValueError("a batch's levels cannot hold over 2^31 points or nodes; take a slice")

    interleave = _interleaving(forests, counts)

    def by_level(arrays: Sequence[Array | None]) -> Any:
        return None if arrays[0] is None else interleave(arrays)

    rows_before = _for_runs(np.broadcast_to(firsts, counts.T.shape), counts.T, xp)
    starts = by_level([shape.starts for shape in shapes]) + rows_before
    ends = by_level([shape.ends for shape in shapes]) + rows_before
    child_counts = by_level([shape.children[1:] for shape in shapes])
    child_counts -= by_level([shape.children[:-1] for shape in shapes])
    children = xp.concatenate([xp.asarray(level_starts[1:2], np.int32), child_counts])
    leaves = None
    if any(shape.leaves is not None for shape in shapes):
        leaves = xp.flatnonzero(child_counts == 0).astype(np.int32)
        leaves = leaves[starts[leaves].argsort()]
    shape = Shape(
        level_starts,
        by_level([shape.coords for shape in shapes]),
        starts,
        ends,
        children.cumsum(dtype=np.int32),
        leaves,
        xp.concatenate([shape.order for shape in shapes]),
    )
    return Forest(
        shape,
        tuple(map(by_level, zip(*(forest.means for forest in forests), strict=True))),
        {name: by_level([f.features[name] for f in forests]) for name in forests[0].features},
        [forest.lattices[0] for forest in forests],
        firsts,
        np.result_type(*{forest.real for forest in forests}),
        forests[0].token,
    )


def _interleaving(forests: list[Forest], counts: Array) -> Callable[[Sequence[Array]], Array]:
    """From an array for each tree to one that goes level by level. `counts` is (trees, levels)."""
    xp = namespace(forests[0].shape.coords)
    if xp is np:
        runs = [(i, f.level(d)) for d in range(counts.shape[1]) for i, f in enumerate(forests)]
        return lambda arrays: np.concatenate([arrays[i][run] for i, run in runs])
    # On a GPU, each slice costs more than a gather of all the nodes.
    by_tree = counts.cumsum().reshape(counts.shape).T
    by_level = counts.T.cumsum().reshape(by_tree.shape)
    origins = _for_runs(by_tree - by_level, counts.T, xp) + xp.arange(counts.sum(), dtype=np.int32)
    return lambda arrays: xp.concatenate(arrays).take(origins, axis=0)


def _for_runs(values: Array, lengths: Array, xp: ModuleType) -> Array:
    """Each of some host values, repeated as int32 for its length."""
    return repeat_rows(xp.asarray(values.ravel(), np.int32), lengths.ravel())
