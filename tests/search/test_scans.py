"""Real scans, as their readers give them."""

import numpy as np
import pytest

import octvox
from tests.search import reference
from tests.search.reference import assert_same
from tests.support import data_file


@pytest.mark.parametrize(("name", "radius"), [("kitti_000000.bin", 0.5), ("autzen_trim.laz", 4)])
def test_against_brute_force(cpu_backend, name, radius):
    points = octvox.read(data_file(f"scans/{name}")).points
    rows = np.arange(0, len(points), len(points) // 40)
    found = octvox.ball_query(points, points, radius, 32, backend=cpu_backend)
    assert_same(
        [each[rows] for each in found], reference.neighbours(points, points[rows], 32, radius)
    )
    found = octvox.farthest_point_sample_with_distances(points, 300, backend=cpu_backend)
    assert_same(found, reference.samples(points, 300))
