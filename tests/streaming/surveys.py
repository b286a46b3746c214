"""Clouds with every kind of feature, and what one call makes of them."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import octvox
from tests.voxels.reference import assert_same_grid

REDUCTIONS = ["mean", "sum", "min", "max", "first", "mode"]


def features_of_every_kind(rng, rows):
    gappy = rng.integers(0, 4, (rows, 2)).astype(np.float32) - 0.5
    gappy[rng.random(gappy.shape) < 0.4] = np.nan
    kinds = {
        "gappy": gappy,
        "bytes": rng.choice(np.array([-128, -1, 0, 127], np.int8), rows),
        "wide": rng.choice(np.array([0, 7, 2**40]), rows),
        "flag": rng.random(rows) < 0.5,
    }
    features = {f"{name} {how}": values for name, values in kinds.items() for how in REDUCTIONS}
    return features, {name: name.split()[1] for name in features}


def assert_same_to_rounding(found, expected):
    def compare(a, b, err_msg, strict):
        assert (a.dtype, a.shape) == (b.dtype, b.shape), err_msg
        if a.dtype.kind != "f":
            return assert_array_equal(a, b, err_msg)
        tolerance = 2e-7 if a.dtype == np.float32 else 1e-12
        assert_allclose(a, b, rtol=tolerance, atol=tolerance, err_msg=err_msg)

    assert_same_grid(found, expected, compare)


def build(points, cuts, normals=None, features=None, **arguments):
    builder = octvox.GridBuilder(**arguments)
    for rows in np.split(np.arange(len(points)), cuts):
        builder.add(
            points[rows],
            normals=None if normals is None else normals[rows],
            features=features and {name: values[rows] for name, values in features.items()},
        )
    return builder


def write_tiles(folder, rng, tiles=6, rows=3000):
    """Overlapping tiles far from the origin. Gives their paths, and the arguments of one call."""
    fields = [*((axis, "f8") for axis in "xyz"), ("nx", "f4"), ("ny", "f4"), ("nz", "f4")]
    table = np.zeros((tiles, rows), [*fields, ("intensity", "u2"), ("classification", "u1")])
    corners = np.array([(5e5 + 6 * (i % 3), 5.4e6 + 6 * (i // 3), 100) for i in range(tiles)])
    points = corners[:, None] + rng.random((tiles, rows, 3)) * (8, 8, 3)
    normals = rng.normal(size=(tiles, rows, 3)).astype(np.float32)
    for axis, name in enumerate("xyz"):
        table[name], table[f"n{name}"] = points[..., axis], normals[..., axis]
    table["intensity"] = rng.integers(0, 2**16, (tiles, rows))
    table["classification"] = rng.integers(1, 4, (tiles, rows))
    paths = [folder / f"tile {i:02}.npy" for i in range(tiles)]
    for path, tile in zip(paths, table, strict=True):
        np.save(path, tile)
    return paths, {
        "points": points.reshape(-1, 3),
        "normals": normals.reshape(-1, 3),
        "features": {name: table[name].ravel() for name in ("intensity", "classification")},
        "reduce": {"intensity": "mean", "classification": "mode"},
    }
