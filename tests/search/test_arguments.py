import numpy as np
import pytest

import octvox
from octvox import ball_query, ball_query_all, estimate_normals, farthest_point_sample, knn

POINTS = np.eye(3)
BATCH = np.stack([POINTS] * 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: knn(POINTS, POINTS, -1), "k must be a whole number"),
        (lambda: knn(POINTS, POINTS, 2.0), "k must be a whole number"),
        (lambda: knn(POINTS, POINTS, True), "k must be a whole number"),
        (lambda: knn(POINTS, POINTS[0], 1), r"queries.reshape\(-1, 3\)"),
        (lambda: knn(np.zeros((9, 4)), POINTS, 1), r"points\[:, :3\]"),
        (lambda: knn(np.zeros((2, 3, 9)), BATCH, 1), "swapaxes"),
        (lambda: knn(np.zeros((2, 9, 6)), BATCH, 1), r"points\[\.\.\., :3\]"),
        (lambda: knn([POINTS, np.zeros((9, 2))], BATCH, 1), r"cloud 1: .*\(9, 2\)"),
        (lambda: knn(BATCH, POINTS, 1), "points are a batch of 2 and queries one cloud"),
        (lambda: ball_query(POINTS, POINTS, -1, 1), "radius must be zero or more"),
        (lambda: ball_query(POINTS, POINTS, np.nan, 1), "radius must be zero or more"),
        (lambda: ball_query(POINTS, POINTS, [1, 2], 1), "radius must be one number"),
        (lambda: ball_query_all(POINTS, POINTS, 1, order="row"), "'distance' or 'index'"),
        (lambda: estimate_normals(POINTS, 0), "k must be a whole number from 1"),
        (lambda: estimate_normals(POINTS, viewpoint=0), r"shape \(3,\), not \(\)"),
        (lambda: estimate_normals(BATCH, viewpoint=POINTS), r"or \(2, 3\)"),
        (lambda: estimate_normals(POINTS, viewpoint=(0, 0, np.nan)), "finite"),
        (lambda: farthest_point_sample(POINTS), "give k, min_distance"),
        (lambda: farthest_point_sample(POINTS, 2, 3), "row from 0 to 2, not 3"),
        (lambda: farthest_point_sample(POINTS, 2, -1), "row from 0 to 2, not -1"),
        (lambda: farthest_point_sample(POINTS, 2, 0.5), "a row or a list of rows"),
        (lambda: farthest_point_sample(POINTS, 2, []), "a row or a list of rows"),
        (lambda: farthest_point_sample(POINTS, 2, [1, 1]), "more than once"),
        (lambda: farthest_point_sample(POINTS, 1, [0, 1]), "k counts the starts"),
        (lambda: farthest_point_sample(BATCH, 1, [0, 1, 2]), "each of the 2 clouds"),
        (lambda: farthest_point_sample([POINTS, POINTS[:1]], 1, 2), "cloud 1: start"),
        (lambda: farthest_point_sample(POINTS, min_distance=-1), "zero or more"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_result_too_large_for_memory_is_refused_first():
    with pytest.raises(MemoryError, match="2,000,000,000 neighbours for each of 9,000 queries"):
        knn(POINTS, np.zeros((9000, 3)), 2_000_000_000)
    with pytest.raises(MemoryError, match="samples for each of 9,000 clouds"):
        farthest_point_sample(np.zeros((9000, 1, 3)), 2_000_000_000)


def test_balls_too_full_for_memory_are_refused(backend, monkeypatch, rng):
    points = rng.random((1500, 3))
    monkeypatch.setattr(octvox.neighbours.search, "memory_beside", lambda _: 12 * 1500)
    assert len(ball_query_all(points, points, 1e-9)[1]) == 1500
    with pytest.raises(MemoryError, match="over 1,500 neighbours"):
        ball_query_all(points, points, 0.2)
