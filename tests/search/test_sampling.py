import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from octvox import farthest_point_sample
from octvox import farthest_point_sample_with_distances as with_distances
from tests.clouds import both_precisions, every_kind, make, small_clouds
from tests.search import reference
from tests.search.reference import assert_same, first_finite
from tests.voxels.reference import line

pytestmark = pytest.mark.usefixtures("backend")


@every_kind
@both_precisions
@pytest.mark.parametrize("rows", [700, 9000], ids=["plain", "pruned"])
def test_against_brute_force(kind, real, rows):
    points = make(kind, rows, real)
    assert_same(with_distances(points, 90), reference.samples(points, 90, first_finite(points)))


@pytest.mark.parametrize("kind", ["lattice", "nested", "gaps"])
def test_to_the_last_point(kind):
    points = make(kind, 2200, np.float32)
    expected = reference.samples(points, len(points), first_finite(points))
    assert_same(with_distances(points, min_distance=0), expected)


@settings(max_examples=60)
@given(small_clouds(), st.integers(1, 50), st.sampled_from([0, 1e-30, 0.5, 1, np.inf]))
def test_any_small_cloud(points, k, spacing):
    expected = reference.samples(points, k, first_finite(points), spacing)
    assert_same(with_distances(points, k, min_distance=spacing), expected)


def test_duplicates_are_not_repeated():
    assert farthest_point_sample(line(0, 0, 5, 5), 4).tolist() == [0, 2, 1, 3]


def test_nan_is_never_sampled():
    assert farthest_point_sample(line(0, np.nan, 5, 2), 3).tolist() == [0, 2, 3]


def test_too_many_samples():
    with pytest.raises(ValueError, match="4 samples from 3 points"):
        farthest_point_sample(line(0, 1, 2), 4)
    with pytest.raises(ValueError, match="3 samples from 2 finite points"):
        farthest_point_sample(line(0, np.nan, 2), 3)
    assert farthest_point_sample([line(0, np.nan, 2)], 4).tolist() == [[0, 2, -1, -1]]


def test_distances_by_hand():
    distances, index = with_distances(line(0, 1, 8, 3), 4)
    assert (index.tolist(), distances.tolist()) == ([0, 2, 3, 1], [np.inf, 8, 3, 1])
    assert farthest_point_sample(line(0, 1, 8, 3), min_distance=3).tolist() == [0, 2, 3]


@pytest.mark.parametrize(
    ("start", "expected"),
    [(1, [3]), (6, [0]), ([2, 1], [4, 3]), ([1, 3], [4, 3]), ([6, 5, 0], [4, 3, 0])],
)
def test_a_non_finite_start_gives_way(start, expected):
    points = line(0, np.nan, np.inf, 3, 4, np.nan, np.nan)
    assert farthest_point_sample(points, len(expected), start).tolist() == expected


@pytest.mark.parametrize("rows", [500, 5000])
def test_continuing_from_several_starts(rows, rng):
    points = make("lattice", rows, np.float32)
    whole = farthest_point_sample(points, 80, start=7)
    assert farthest_point_sample(points, 80, whole[:30]).tolist() == whole.tolist()
    starts = rng.permutation(rows)[:40].tolist()
    expected = reference.samples(points, rows, starts, 3)
    assert_same(with_distances(points, start=starts, min_distance=3), expected)


def test_a_stacked_batch():
    clouds = np.asfortranarray(make("blob", 1500, np.float32).reshape(5, -1, 3))
    for start, each in [(3, [[3]] * 5), (np.arange(5), np.arange(5)[:, None]), ([[9, 2]] * 5,) * 2]:
        expected = [reference.samples(c, 20, own) for c, own in zip(clouds, each, strict=True)]
        found = with_distances(clouds, 20, start)
        assert_same(found, [np.stack(part) for part in zip(*expected, strict=True)])


def test_a_batch_of_different_sizes_and_precisions():
    clouds = [make("blob", 3000, np.float32), make("blob", 40, np.float32), line(), line(np.nan)]
    clouds += [make("gaps", 2500), line(1, 2)]
    for k, spacing in [(50, None), (None, 1.5)]:
        distances, index = with_distances(clouds, k, min_distance=spacing)
        assert (index[:, -1] >= 0).any()
        for i, points in enumerate(clouds):
            own, rows = reference.samples(points, k or 9999, first_finite(points), spacing or 0)
            assert index[i].tolist() == rows.tolist() + [-1] * (index.shape[1] - len(rows))
            assert distances[i, : len(rows)].tolist() == own.tolist()
            assert np.isnan(distances[i, len(rows) :]).all()


def test_nothing_from_nothing():
    assert farthest_point_sample([], 0).shape == farthest_point_sample(line(1), 0).shape == (0,)
    assert farthest_point_sample(np.zeros((0, 9, 3)), 4).shape == (0, 4)
    assert farthest_point_sample(np.zeros((2, 0, 3)), 1).tolist() == [[-1], [-1]]
