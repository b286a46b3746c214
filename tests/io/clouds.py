"""Comparing what readers return."""

import numpy as np
from numpy.testing import assert_array_equal


def arrays_of(cloud):
    optional = {"normals": cloud.normals, "faces": cloud.faces}
    present = {name: values for name, values in optional.items() if values is not None}
    return {"points": cloud.points, **present, **cloud.features}


def assert_holds(cloud, **expected):
    """The cloud has these arrays and no others, in these dtypes, ready for any library."""
    found = arrays_of(cloud)
    assert found.keys() == expected.keys()
    for name, values in found.items():
        assert_array_equal(values, expected[name], strict=True, err_msg=name)
        assert values.flags.behaved
        assert values.dtype.isnative


def joined(clouds):
    parts = [arrays_of(cloud) for cloud in clouds]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
