import numpy as np
import pytest

import octvox

POINTS = np.arange(12.0).reshape(4, 3)
MESH = octvox.PointCloud(POINTS, -POINTS, {"n": np.arange(4)}, np.int32([[0, 1, 2]]), "header")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([3, 0, 3], [3, 0, 3]),
        ([False, True, True, False], [1, 2]),
        (slice(None, None, -2), [3, 1]),
        ([], []),
    ],
)
def test_take_keeps_attributes_with_their_rows(rows, expected):
    taken = MESH.take(rows)
    assert taken.features["n"].tolist() == expected
    assert taken.points.tolist() == (-taken.normals).tolist() == POINTS[expected].tolist()
    assert (taken.faces, taken.las_header) == (None, "header")


@pytest.mark.parametrize(
    ("rows", "message"), [([1, -1], "padding"), ([0.5], "integers"), (2, "K,"), ([[0]], "K,")]
)
def test_take_refuses_what_is_no_list_of_rows(rows, message):
    with pytest.raises(ValueError, match=message):
        MESH.take(rows)
