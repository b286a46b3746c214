"""Searches that build their tree and use it once.

Each takes one (N, 3) cloud, a (B, N, 3) batch, or a list of clouds of any sizes, and queries in
any of those forms, one set for each cloud. Results come in the form of the queries.
"""

from typing import Any

from octvox.neighbours.search import Order, SearchTree


def knn(points: Any, queries: Any, k: int, *, backend: str | None = None) -> tuple[Any, Any]:
    """The k nearest points to each query, nearest first, and the lowest row first on a tie.

    Returns:
        (Q, k) Euclidean distances and (Q, k) int32 rows of `points`, padded with inf and -1.
    """
    return SearchTree(points, backend=backend).knn(_unless_same(queries, points), k)


def ball_query(
    points: Any,
    queries: Any,
    radius: float,
    k: int,
    *,
    order: Order = "distance",
    backend: str | None = None,
) -> tuple[Any, Any]:
    """Like `knn`, among the points that are nearer than `radius`.

    With `order="index"` they are the first k by row instead, as in PointNet++.
    """
    tree = SearchTree(points, backend=backend)
    return tree.ball_query(_unless_same(queries, points), radius, k, order=order)


def ball_query_all(
    points: Any,
    queries: Any,
    radius: float,
    *,
    order: Order = "distance",
    backend: str | None = None,
) -> tuple[Any, Any, Any]:
    """All the points that are nearer than `radius` to each query.

    Returns:
        Flat distances, flat int32 rows, and (Q + 1,) int64 offsets: query q has those from
        `offsets[q]` up to `offsets[q + 1]`. For a batch, three lists with an entry a cloud.
    """
    tree = SearchTree(points, backend=backend)
    return tree.ball_query_all(_unless_same(queries, points), radius, order=order)


def estimate_normals(
    points: Any, k: int = 16, *, viewpoint: Any = None, backend: str | None = None
) -> Any:
    """The unit normal of the plane that best fits each point's k nearest points, itself included.

    Normals face `viewpoint`, which for a batch may be (B, 3), or else up (+z). They are zeros
    where there is no plane to fit.
    """
    return SearchTree(points, backend=backend).estimate_normals(k, viewpoint=viewpoint)


def _unless_same(queries: Any, points: Any) -> Any:
    """A tree has its own points in order already."""
    return None if queries is points else queries
