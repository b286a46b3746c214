import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from octvox import SearchTree, ball_query, ball_query_all, knn
from tests.clouds import both_precisions, every_kind, make, small_clouds
from tests.search import reference
from tests.search.reference import assert_same
from tests.voxels.reference import line

pytestmark = pytest.mark.usefixtures("backend")


def radius_holding(points, count):
    """A distance that really occurs, so that some points lie on the ball's very edge."""
    distances = reference.neighbours(points, points[-9:], count)[0][:, -1]
    return float(np.append(distances[np.isfinite(distances)], 0).max()) or 1.0


@every_kind
@both_precisions
def test_against_brute_force(kind, real):
    points = make(kind, 1100, real)
    others = np.concatenate([make(kind, 150, real, seed=1), points[:30], make("blob", 20, real)])
    radius = radius_holding(points, 20)
    for queries, k in [(points, 16), (others, 1), (others, 37)]:
        assert_same(knn(points, queries, k), reference.neighbours(points, queries, k))
    for order in ["distance", "index"]:
        found = ball_query(points, others, radius, 12, order=order)
        assert_same(found, reference.neighbours(points, others, 12, radius, order))
        found = ball_query_all(points, others[::2], radius, order=order)
        assert_same(found, reference.all_neighbours(points, others[::2], radius, order))


@settings(max_examples=60)
@given(
    small_clouds(),
    st.none() | small_clouds(30),
    st.integers(0, 40),
    st.sampled_from([0, 1e-30, 0.1, 1, 2, 1e25, np.inf]),
    st.sampled_from(["distance", "index"]),
)
def test_any_small_search(points, queries, k, radius, order):
    queries = points if queries is None else queries
    assert_same(knn(points, queries, k), reference.neighbours(points, queries, k))
    found = ball_query(points, queries, radius, k, order=order)
    assert_same(found, reference.neighbours(points, queries, k, radius, order))
    found = ball_query_all(points, queries, radius, order=order)
    assert_same(found, reference.all_neighbours(points, queries, radius, order))


@pytest.mark.parametrize("kind", ["blob", "lattice", "strays", "nested", "sphere"])
def test_a_deep_tree(kind, request):
    is_emulated = "checked" in request.node.name  # A fibre for each lane makes queries slow.
    points = make(kind, 6_000 if is_emulated else 30_000, np.float32)
    rows = np.arange(0, len(points), 500)
    found = [array[rows] for array in knn(points, points, 9)]
    assert_same(found, reference.neighbours(points, points[rows], 9))


@pytest.mark.parametrize("k", [100, 512, 513, 1500, 2003])
def test_k_has_no_cap(k):
    points, queries = make("lattice", 2000, np.float32), make("blob", 20, np.float32)
    assert_same(knn(points, queries, k), reference.neighbours(points, queries, k))


def test_padding_is_never_a_hit():
    points, queries = line(0.75, 0.5, 0.125, 1), line(0, 50)
    distances, index = ball_query(points, queries, 1, 2)
    assert index.tolist() == [[2, 1], [-1, -1]]
    assert distances.tolist() == [[0.125, 0.5], [np.inf, np.inf]]
    assert ball_query(points, queries, 1, 2, order="index")[1].tolist() == [[0, 1], [-1, -1]]
    _, index, offsets = ball_query_all(points, queries, 1)
    assert (index.tolist(), offsets.tolist()) == ([2, 1, 0], [0, 3, 3])


def test_float32_only_if_both_are():
    points = line(1, -1, dtype=np.float32)
    assert knn(points, line(-1e-9, dtype=np.float32), 1)[1].tolist() == [[0]]
    assert knn(points, line(-1e-9), 1)[1].tolist() == [[1]]
    assert knn(line(1, -1), line(-1e-9, dtype=np.float32), 1)[1].tolist() == [[1]]


def test_a_tree_is_its_own_copy_and_pickles():
    points, queries = make("gaps", 500, np.float32), make("blob", 40)
    expected = reference.neighbours(points, queries, 5), reference.neighbours(points, points, 5)
    tree = SearchTree(points)
    points[:] = 0
    for each in [tree, tree, pickle.loads(pickle.dumps(tree))]:
        assert_same(each.knn(queries, 5), expected[0])
        assert_same(each.knn(None, 5), expected[1])


def test_a_stacked_batch():
    clouds, queries = (make("gaps", n, np.float32).reshape(4, -1, 3) for n in (800, 80))
    for asked in [queries, clouds]:
        expected = [reference.neighbours(*pair, 6, 0.7) for pair in zip(clouds, asked, strict=True)]
        found = ball_query(clouds, asked, 0.7, 6)
        assert_same(found, [np.stack(each) for each in zip(*expected, strict=True)])
    assert knn(clouds[:0], queries[:0], 6)[1].shape == (0, 20, 6)


def test_a_batch_of_different_sizes_and_precisions():
    clouds = [make("blob", 300, np.float32), line(), make("lattice", 3), make("gaps", 90)]
    queries = [make("blob", n, np.float32, seed=n) for n in (20, 4, 7, 0)]
    first, every = knn(clouds, queries, 5), ball_query_all(clouds, queries, 1.5)
    for i, (points, own) in enumerate(zip(clouds, queries, strict=True)):
        assert_same([each[i] for each in first], reference.neighbours(points, own, 5))
        assert_same([each[i] for each in every], reference.all_neighbours(points, own, 1.5))


def test_any_layout_of_the_points():
    wide = np.pad(make("lattice", 400, np.float32), ((0, 0), (0, 1)))
    expected = reference.neighbours(wide[:, :3], wide[:50, :3], 4)
    reversed_twice = wide[::-1].copy()[::-1]
    for layout in [wide, np.asfortranarray(wide), reversed_twice, wide.astype(">f4")]:
        layout.flags.writeable = False
        assert_same(knn(layout[:, :3], layout[:50, :3], 4), expected)
    for plain in [wide[:, :3].astype(np.int8), wide[:, :3].tolist()]:
        assert_same(knn(plain, plain[:50], 4)[1:], expected[1:])
