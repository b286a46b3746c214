"""Whether a peer did the job. None promises octvox's answer to the bit."""

import numpy as np
import pytest

import octvox


def assert_same_counts(counts, expected):
    """Peers that work in float32 put a few points on the other side of a wall."""
    assert np.abs(counts - expected).sum() <= 0.002 * expected.sum()


def assert_same_centroids(centroids, expected, voxel_size):
    """Open3D starts its lattice elsewhere, and small_gicp splits voxels between threads."""
    assert len(centroids) == pytest.approx(len(expected), rel=0.15)
    middle = expected.mean(axis=0, dtype=float)
    assert centroids.mean(axis=0, dtype=float) == pytest.approx(middle, abs=5 * voxel_size)


def assert_as_well_spread(samples, expected):
    """Peers may start at another point, so only the spacing of their samples can be compared."""
    spacings = [octvox.knn(each, each, 2)[0][:, 1].min() for each in (samples, expected)]
    assert len(samples) == len(expected)
    assert spacings[0] == pytest.approx(spacings[1], rel=0.15)


def assert_same_neighbours(rows, expected):
    """Peers break ties their own way, and pad with all sorts of values."""
    assert (rows == expected)[expected >= 0].mean() > 0.9
