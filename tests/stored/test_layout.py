"""Format 1, written out by hand. These files must open in every later release."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests.stored.samples import assert_same_tree
from tests.voxels.reference import assert_same_grid, line

LARGEST = np.finfo(np.float64).max
GRID = {
    "octvox_format": 1,
    "kind": b"grid",
    "precision": b"float64",
    "dropped": 1,
    "origin": [-2, 0, 0],
    "start": [0, 0, 0],
    "voxel_size": [2, 2, 2],
    "offset": [-1, 0, 0],
    "low": [-LARGEST] * 3,
    "high": [LARGEST] * 3,
    "shape": [4, 1, 1],
    "world": 1,
}
GRID_ARRAYS = {
    "coords": np.int32([[0, 0, 0], [3, 0, 0]]),
    "counts": np.int64([1, 2]),
    "centroids": line(-1, 4.5),
    "normals": np.float32([[0, 0, 1]] * 2),
    "coherence": np.float32([1, 1]),
    "inverse": np.int32([1, 0, -1, 1]),
    "feature_a%2Fb c": np.uint8([8, 7]),
}
TRACED = GRID | {"kind": b"traced grid", "dropped": 0, "shape": [2, 1, 1]}
TRACED_ARRAYS = {
    "coords": np.int32([[0, 0, 0], [1, 0, 0]]),
    "counts": np.int64([0, 1]),
    "feature_hits": np.int64([0, 1]),
    "feature_passes": np.int64([1, 0]),
}
TREE = GRID | {"kind": b"octree", "world": 0, "shape": [4] * 3, "voxel_size": [1] * 3}
TREE |= {"origin": [0] * 3, "offset": [0] * 3, "low": [0] * 3, "high": [4] * 3}
TREE_ARRAYS = {
    "level_starts": np.int32([0, 1, 3, 5]),
    "coords": np.int32([[0, 0, 0], [0, 0, 0], [1, 0, 0], [0, 0, 0], [1, 0, 0]]),
    "counts": np.int64([3, 2, 1, 1, 1]),
    "starts": np.int32([0, 0, 2, 0, 1]),
    "children": np.int32([1, 3, 5, 5, 5, 5]),
    "order": np.int32([3, 1, 0]),
    "centroids": line(5.5 / 3, 1, 3.5, 0.5, 1.5),
}


def made_today():
    values = {"features": {"a/b c": np.uint8([7, 8, 9, 7])}, "reduce": "mode"}
    values |= {"normals": np.float32([[0, 0, 2]] * 4), "centroids": True, "inverse": True}
    return {
        "grid": octvox.voxelize(line(4, -1, np.nan, 5), voxel_size=2, **values),
        "traced": octvox.trace_rays(line(1), (-1, 0.5, 0.5), voxel_size=2),
        "tree": octvox.build_octree(line(3.5, 1.5, 9, 0.5), 2, leaf_size=1, bounds=(0, 4)),
    }


LAYOUTS = {
    "grid": (GRID, GRID_ARRAYS),
    "traced": (TRACED, TRACED_ARRAYS),
    "tree": (TREE, TREE_ARRAYS),
}


def write(path, attributes, arrays):
    with h5py.File(path, "w") as file:
        file.attrs.update({name: v for name, v in attributes.items() if v is not None})
        file.update({name: values for name, values in arrays.items() if values is not None})
    return path


@pytest.mark.parametrize("kind", LAYOUTS)
def test_format_1_opens(tmp_path, kind):
    loaded = octvox.load(write(tmp_path / "a.h5", *LAYOUTS[kind]))
    (assert_same_tree if kind == "tree" else assert_same_grid)(loaded, made_today()[kind])


@pytest.mark.parametrize("kind", LAYOUTS)
def test_it_is_what_save_writes(tmp_path, kind):
    attributes, arrays = LAYOUTS[kind]
    octvox.save(tmp_path / "a.h5", made_today()[kind])
    with h5py.File(tmp_path / "a.h5") as file:
        found = {name: value.tolist() for name, value in file.attrs.items()}
        assert found == attributes | {"octvox_version": octvox.__version__.encode()}
        assert list(file["/"]) == list(arrays)
        for name, values in arrays.items():
            assert_array_equal(file[name][()], values, strict=True)


def test_the_other_byte_order_opens(tmp_path):
    swapped = {name: v.astype(v.dtype.newbyteorder(">")) for name, v in GRID_ARRAYS.items()}
    assert_same_grid(octvox.load(write(tmp_path / "a.h5", GRID, swapped)), made_today()["grid"])
