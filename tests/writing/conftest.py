import numpy as np
import pytest

from octvox import PointCloud


@pytest.fixture
def cloud(rng):
    """Survey coordinates, with normals, colour and features of several kinds."""
    points = np.round(rng.random((50, 3)) * 100, 2) + np.array([500_000, 5_400_000, 0])
    features = {
        "rgb": rng.integers(0, 256, (50, 3), np.uint8),
        "intensity": rng.integers(0, 65536, 50, np.uint16),
        "height": rng.normal(size=50).astype(np.float32),
        "label": rng.integers(-5, 300, 50),
    }
    return PointCloud(points, rng.normal(size=(50, 3)).astype(np.float32), features)


@pytest.fixture
def tetrahedron():
    points = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    return PointCloud(points, faces=np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]))
