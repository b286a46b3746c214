import numpy as np


def assert_same(actual, expected):
    """The same types, shapes and values."""
    assert actual.features.keys() == expected.features.keys()
    pairs = [(actual.features[name], values) for name, values in expected.features.items()]
    for got, wanted in [
        (actual.points, expected.points),
        (actual.normals, expected.normals),
        *pairs,
    ]:
        np.testing.assert_array_equal(got, wanted, strict=True)
    np.testing.assert_array_equal(actual.faces, expected.faces)
