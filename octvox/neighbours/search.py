"""The search structure, which is built once and queried often."""

import math
from contextlib import AbstractContextManager
from typing import Any, Literal, NamedTuple

import numpy as np

from octvox.backends import choose_backend
from octvox.backends.arrays import Home, home_of, memory_beside
from octvox.backends.kernels import Array, Backend, BoxTree, Triple
from octvox.batches import Layout, by_precision, home_of_batch, spans, split_clouds
from octvox.checks import as_count, as_length, as_numbers, as_triple, check_fits, squared

type Order = Literal["distance", "index"]


class _Part(NamedTuple):
    """Some clouds of a batch that are searched in one precision."""

    clouds: slice
    trees: list[BoxTree]
    queries: list[Array]
    width: int  # Bytes in a float.

    def farthest(self, radius: float | None) -> float:
        """The greatest squared distance that is under the radius's."""
        if radius is None:
            return math.inf
        limit = squared(radius, self.width)
        return float(np.nextafter(limit, limit.dtype.type(0))) if limit > 0 else -1.0


class SearchTree:
    """A copy of one cloud or a batch, arranged for exact searches.

    Its methods are the functions of the same names, less their first argument. Queries of None
    stand for the tree's own points. Results are in the library of the queries.
    """

    def __init__(self, points: Any, *, backend: str | None = None) -> None:
        home = home_of_batch(points)
        kernels = choose_backend(backend, home.gpu is not None)
        self._backend = kernels.name
        with home.device():
            given, self._layout = split_clouds(points, "points", kernels)
            clouds = list(given)
            self._like = home.token()
            self._widths = [cloud.itemsize for cloud in clouds]
            parts = by_precision(self._widths)
            self._trees = [tree for part in parts for tree in kernels.search_trees(clouds[part])]
        self._widened: dict[int, BoxTree] = {}

    def knn(self, queries: Any, k: int) -> tuple[Any, Any]:
        return self._first(queries, None, k, "distance")

    def ball_query(
        self, queries: Any, radius: float, k: int, *, order: Order = "distance"
    ) -> tuple[Any, Any]:
        return self._first(queries, as_length(radius, "radius"), k, order)

    def ball_query_all(
        self, queries: Any, radius: float, *, order: Order = "distance"
    ) -> tuple[Any, Any, Any]:
        radius, by_row = as_length(radius, "radius"), _is_by_row(order)
        kernels, home = choose_backend(self._backend), self._home_of(queries)
        found: tuple[list[Array], ...] = [], [], []
        with self._device(home):
            parts, layout = self._pair(queries, kernels)
            for part in parts:
                distances, indices, offsets = _all_in_balls(kernels, part, radius, by_row)
                for first, end in spans(layout.rows[part.clouds]):
                    own = offsets[first : end + 1]
                    begin, stop = int(own[0]), int(own[-1])
                    found[0].append(home.give(distances[begin:stop]))
                    found[1].append(home.give(indices[begin:stop]))
                    found[2].append(home.give(own - begin))
        distances, indices, offsets = (each[0] if layout.form == "one" else each for each in found)
        return distances, indices, offsets

    def estimate_normals(self, k: int = 16, *, viewpoint: Any = None) -> Any:
        k, viewpoints = as_count(k, "k", 1), self._viewpoints(viewpoint)
        kernels, home = choose_backend(self._backend), self._home_of(None)
        with home.device():
            normals = [
                (part, kernels.estimate_normals(self._trees[part], viewpoints[part], k).ravel())
                for part in by_precision(self._widths)
            ]
            return self._layout.arrange(normals, 3, np.float32, home)

    def __repr__(self) -> str:
        clouds = "" if self._layout.form == "one" else f" in {len(self._trees):,} clouds"
        return f"<SearchTree of {sum(self._layout.rows):,} points{clouds}, on {self._backend}>"

    def _first(self, queries: Any, radius: float | None, k: int, order: str) -> tuple[Any, Any]:
        k, by_row = as_count(k, "k"), _is_by_row(order)
        kernels, home = choose_backend(self._backend), self._home_of(queries)
        with self._device(home):
            parts, layout = self._pair(queries, kernels)
            rows = sum(layout.rows)
            distances, indices = [], []
            for part in parts:
                what = f"a table of {k:,} neighbours for each of {rows:,} queries"
                check_fits(rows * k * (part.width + 4), part.trees[0][0], what)
                farthest = part.farthest(radius)
                found = kernels.first_neighbours(part.trees, part.queries, farthest, by_row, k)
                distances.append((part.clouds, found[0]))
                indices.append((part.clouds, found[1]))
            return (
                layout.arrange(distances, k, np.float32, home),
                layout.arrange(indices, k, np.int32, home),
            )

    def _home_of(self, queries: Any) -> Home:
        return home_of(self._like) if queries is None else home_of_batch(queries)

    def _device(self, home: Home) -> AbstractContextManager[Any]:
        """The tree's GPU if it has one, and otherwise that of the queries."""
        own = home_of(self._like)
        return (home if own.gpu is None else own).device()

    def _pair(self, queries: Any, kernels: Backend) -> tuple[list[_Part], Layout]:
        """Each tree with its queries, both in float64 unless both are float32."""
        trees, widths, layout = self._trees, self._widths, self._layout
        clouds: list[Any] = [None] * len(trees)
        if queries is not None:
            given, layout = split_clouds(queries, "queries", kernels)
            clouds = list(given)
            _check_paired(self._layout, layout)
            widths = [max(w, cloud.itemsize) for w, cloud in zip(widths, clouds, strict=True)]
            trees = [self._tree(i, width) for i, width in enumerate(widths)]
            clouds = [c.astype(f"f{w}", copy=False) for c, w in zip(clouds, widths, strict=True)]
        parts = [_Part(s, trees[s], clouds[s], widths[s.start]) for s in by_precision(widths)]
        return parts, layout

    def _tree(self, cloud: int, width: int) -> BoxTree:
        if width == self._widths[cloud]:
            return self._trees[cloud]
        if cloud not in self._widened:
            self._widened[cloud] = tuple(
                part.astype(np.float64) if getattr(part, "dtype", None) == np.float32 else part
                for part in self._trees[cloud]
            )
        return self._widened[cloud]

    def _viewpoints(self, viewpoint: Any) -> list[Triple | None]:
        count = len(self._trees)
        if viewpoint is None:
            return [None] * count
        array = as_numbers(viewpoint, "viewpoint")
        if array.shape == (3,):
            return [as_triple(array, "viewpoint")] * count
        if array.shape != (count, 3):
            many = "" if self._layout.form == "one" else f" or ({count}, 3)"
            raise ValueError(f"viewpoint must have shape (3,){many}, not {array.shape}")
        return [as_triple(row, "viewpoint") for row in array]


def _all_in_balls(
    kernels: Backend, part: _Part, radius: float, by_row: bool
) -> tuple[Array, Array, Array]:
    memory = memory_beside(part.trees[0][0])
    most = memory // (part.width + 4)
    found = kernels.all_neighbours(part.trees, part.queries, part.farthest(radius), by_row, most)
    if found is None:
        raise MemoryError(
            f"balls of radius {radius} hold over {most:,} neighbours, more than fit in "
            f"{memory / 1e9:.3g} GB; use a smaller radius, fewer queries, or ball_query with a k"
        )
    return found


def _is_by_row(order: str) -> bool:
    if order not in ("distance", "index"):
        raise ValueError(f"order must be 'distance' or 'index', not {order!r}")
    return order == "index"


def _check_paired(points: Layout, queries: Layout) -> None:
    if len(points.rows) != len(queries.rows):
        said = [
            "one cloud" if layout.form == "one" else f"a batch of {len(layout.rows)}"
            for layout in (points, queries)
        ]
        raise ValueError(
            f"each cloud needs its own queries, but points are {said[0]} and queries {said[1]}"
        )
