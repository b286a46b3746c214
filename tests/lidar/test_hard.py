"""A detector's padded voxels."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests.lidar.reference import hard_voxels


def along_x(values):
    """Rows with y and z of 0.5, and then their own numbers."""
    return np.array([[x, 0.5, 0.5, row] for row, x in enumerate(values)], np.float32)


def assert_as_brute_force(scan, *settings):
    found = octvox.hard_voxelize(scan, *settings)
    padded, coords, counts = hard_voxels(scan, *settings)
    assert_array_equal(found.voxels, padded, strict=True)
    assert_array_equal(found.coords, coords.astype(np.int32), strict=True)
    assert_array_equal(found.counts, np.array(counts, np.int64), strict=True)
    assert found.dropped == len(scan) - sum(counts)


@pytest.mark.parametrize("limits", [(5, 40000), (1, 1), (3, 70), (40, 9)], ids=str)
@pytest.mark.parametrize("size", [(0.1, 0.3, 0.7), 1.0, 1e-4])
@pytest.mark.parametrize(
    ("real", "columns"), [("f4", 3), ("f4", 4), ("f4", 5), ("f8", 4), ("f4", 19)]
)
def test_voxels_are_those_of_brute_force(backend, rng, real, columns, size, limits):
    scan = (rng.integers(-25, 25, (700, columns)) * 0.1).astype(real).repeat(2, axis=0)
    scan[rng.integers(0, len(scan), 30), rng.integers(0, columns, 30)] = [
        np.nan,
        np.inf,
        -1e30,
    ] * 10
    assert_as_brute_force(scan, size, ((-2, -1.5, -2), (2.04, 1.5, 1.8)), *limits)


def test_a_scan_large_enough_for_several_threads(backend, rng):
    octvox.set_num_threads(3)
    scan = rng.normal(size=(20_000, 4)).astype(np.float32)
    assert_as_brute_force(scan, 0.2, (-2, 2), 4, 2500)


def test_a_scan_goes_on_after_the_last_voxel(backend):
    found = octvox.hard_voxelize(along_x([0.25, 1.5, 0.75]), 1, (0, 2), max_voxels=1)
    assert (found.voxels[:, :2, 3].tolist(), found.counts.tolist()) == ([[0, 2]], [2])
    assert (found.dropped, found.voxels.shape) == (1, (1, 5, 4))


def test_the_first_rows_are_kept_however_many_follow(backend):
    found = octvox.hard_voxelize(along_x(np.arange(100_000) % 10 + 0.5), 1, (0, 10), 2, 3)
    assert found.voxels[..., 3].tolist() == [[0, 10], [1, 11], [2, 12]]
    assert found.coords.tolist() == [[0, 0, 0], [0, 0, 1], [0, 0, 2]]


def test_the_far_wall_is_outside_and_the_shape_is_rounded(backend):
    scan = along_x([0, 1.9, 2, 2.3, 2.9, -0.1])
    for high, cells in [(2, [0, 1]), (2.4, [0, 1]), (2.5, [0, 1, 2])]:
        found = octvox.hard_voxelize(scan, 1, [0, 0, 0, high, 1, 1])
        assert (found.coords[:, 2].tolist(), found.shape) == (cells, (1, 1, len(cells)))


def test_a_detectors_settings_give_its_shape():
    found = octvox.hard_voxelize([], [0.05, 0.05, 0.1], np.float32([0, -40, -3, 70.4, 40, 1]))
    assert (found.shape, found.voxels.shape, found.coords.shape) == (
        (40, 1600, 1408),
        (0, 5, 3),
        (0, 3),
    )
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


def test_any_layout_of_the_rows(backend, rng):
    scan = rng.normal(size=(500, 6)).astype(np.float32)
    for view in (np.asfortranarray(scan), scan[::-1], scan[::2, :4], scan[:, ::-1]):
        assert_as_brute_force(view, 0.5, (-2, 2), 3, 100)


def test_a_batch_is_its_scans_end_to_end(backend, rng):
    scans = [rng.normal(size=(rows, 4)).astype(np.float32) for rows in (300, 0, 9000, 1, 300)]
    settings = 0.5, (-2, 2), 3, 100
    for given in (scans, np.stack(scans[::4]), [scans[0], scans[4].astype(float)]):
        batch = octvox.hard_voxelize_batch(given, *settings)
        each = [octvox.hard_voxelize(scan, *settings) for scan in given]
        assert_array_equal(batch.voxels, np.concatenate([one.voxels for one in each]), strict=True)
        assert_array_equal(batch.counts, np.concatenate([one.counts for one in each]))
        assert_array_equal(batch.coords[:, 1:], np.concatenate([one.coords for one in each]))
        assert_array_equal(batch.coords[:, 0], np.arange(len(each)).repeat(list(map(len, each))))
        assert batch.dropped == sum(one.dropped for one in each)


def test_a_batch_of_no_scans(backend):
    for scans, columns in [([], 3), (np.empty((0, 7, 4)), 4)]:
        batch = octvox.hard_voxelize_batch(scans, 1, (0, 1))
        assert (batch.voxels.shape, batch.coords.shape) == ((0, 5, columns), (0, 4))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scan": np.ones((5, 2))}, r"shape \(N, C\)"),
        ({"scan": np.ones((2, 5, 4))}, "hard_voxelize_batch"),
        ({"voxel_size": 0}, "above zero"),
        ({"voxel_size": 1e-60}, "from 1 to 16,777,216 voxels"),
        ({"voxel_size": 3}, "from 1 to 16,777,216 voxels"),
        ({"voxel_size": 1e-7}, "over the limit"),
        ({"bounds": (0, 1e39)}, "from 1 to 16,777,216 voxels"),
        ({"bounds": [0, 0, 0, 1, 1, 0]}, "above lo"),
        ({"bounds": [0, 0, 0, 1]}, "bounds must be"),
        ({"max_points": 0}, "max_points"),
        ({"max_voxels": -1}, "max_voxels"),
    ],
)
def test_bad_arguments(changes, message):
    with pytest.raises(ValueError, match=message):
        octvox.hard_voxelize(
            **{"scan": np.ones((5, 4)), "voxel_size": 1, "bounds": (0, 1)} | changes
        )


def test_bad_batches():
    with pytest.raises(ValueError, match=r"as many columns, not \[3, 4\]"):
        octvox.hard_voxelize_batch([np.ones((5, 4)), np.ones((5, 3))], 1, (0, 1))
    with pytest.raises(ValueError, match="hard_voxelize for one"):
        octvox.hard_voxelize_batch(np.ones((5, 4)), 1, (0, 1))


def test_padding_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="lower max_points"):
        octvox.hard_voxelize(np.ones((9000, 4)), 0.01, (0, 1), max_points=2**31 - 1)
