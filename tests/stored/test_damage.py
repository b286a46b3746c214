import h5py
import numpy as np
import pytest

import octvox
from tests import clouds
from tests.stored.samples import assert_same_tree, grids, trees
from tests.stored.test_layout import LAYOUTS, write
from tests.voxels.reference import assert_same_grid


@pytest.mark.parametrize(
    ("kind", "name", "value", "message"),
    [
        ("grid", "octvox_format", None, "not from octvox.save"),
        ("grid", "octvox_format", 2, "has format 2"),
        ("grid", "kind", "mesh", "'kind' must be one of"),
        ("grid", "precision", "object", "'precision' must be one of"),
        ("grid", "shape", [4, 1], r"'shape' must be int64 of shape \(3,\)"),
        ("grid", "shape", [2**31, 1, 1], "along x make no sense"),
        ("grid", "shape", [3, 1, 1], "outside its shape"),
        ("grid", "voxel_size", [2, 0, 2], "along y make no sense"),
        ("grid", "high", [1, 1, np.inf], "along z make no sense"),
        ("grid", "origin", [7, 0, 0], "origin is not"),
        ("grid", "dropped", -1, "negative count"),
        ("grid", "coords", np.int32([[3, 0, 0], [3, 0, 0]]), "repeated or out of order"),
        ("grid", "coords", np.int32([[0, -1, 0], [3, 0, 0]]), "outside its shape"),
        ("grid", "coords", np.zeros((2, 3)), r"must be int32 \(N, 3\), not float64"),
        ("grid", "counts", None, "no 'counts'"),
        ("grid", "coherence", None, "no 'coherence'"),
        ("grid", "inverse", np.int32([2]), "names a voxel"),
        ("grid", "feature_a%2Fb c", np.zeros(3), "'a/b c' must be 2 rows"),
        ("grid", "counts", h5py.ExternalLink("other.h5", "counts"), "link"),
        ("traced", "feature_passes", None, "no 'feature_passes'"),
        ("tree", "shape", [5, 4, 4], "not those of a tree of depth 2"),
        ("tree", "shape", [4, 0, 4], "along y make no sense"),
        ("tree", "dropped", 2**31, "dropped rows"),
        ("tree", "level_starts", np.arange(30, dtype=np.int32), "1 to 22 levels"),
        ("tree", "level_starts", np.int32([0, 2, 3, 5]), "from one root"),
        ("tree", "children", np.int32([1, 3, 9, 5, 5, 5]), "not the next level"),
        ("tree", "children", np.int32([1, 3, 4, 5, 5, 5]), "outside its parent"),
        ("tree", "counts", np.int64([3, 2, 1, 2**32 + 1, 1]), "impossible count"),
        ("tree", "starts", np.int32([0, 0, 2, 1, 0]), "do not share its rows"),
        ("tree", "order", np.int32([3, 1, 4]), "no such row"),
        ("tree", "order", np.int32([3, 1, 1]), "repeats a row"),
    ],
)
def test_each_fault_is_named(tmp_path, kind, name, value, message):
    parts = [part | {name: value} if name in part else part for part in LAYOUTS[kind]]
    with pytest.raises(ValueError, match=f"cannot load .*a.h5: .*{message}"):
        octvox.load(write(tmp_path / "a.h5", *parts))


def test_a_size_that_is_only_claimed_is_refused_before_it_is_allocated(tmp_path):
    with h5py.File(write(tmp_path / "a.h5", *LAYOUTS["grid"]), "a") as file:
        file.create_dataset("feature_huge", (4_000_000_000, 100), "f8", chunks=(10, 100))
    with pytest.raises(ValueError, match="promises"):
        octvox.load(tmp_path / "a.h5")


def test_files_that_are_missing_or_not_hdf5(tmp_path):
    with pytest.raises(FileNotFoundError):
        octvox.load(tmp_path / "a.h5")
    (tmp_path / "a.h5").write_text("x y z")
    with pytest.raises(ValueError, match=r"a\.h5: .*not HDF5"):
        octvox.load(tmp_path / "a.h5")


@pytest.mark.parametrize("kind", ["grid", "tree"])
def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path, rng, kind):
    path, original = tmp_path / "a.h5", grids["cube"]() if kind == "grid" else trees["full"]()
    octvox.save(path, original)
    data, refused = path.read_bytes(), 0
    for place in rng.integers(len(data), size=200):
        rest = bytes([data[place] ^ rng.integers(1, 256)]) + data[place + 1 :]
        path.write_bytes(data[:place] + (rest if rng.random() < 0.9 else b""))
        try:
            loaded = octvox.load(path)
        except ValueError:
            refused += 1
        else:
            (assert_same_grid if kind == "grid" else assert_same_tree)(loaded, original)
    assert refused > 100


def test_a_tree_with_any_number_changed_is_refused_or_sound(tmp_path, rng):
    octvox.save(tmp_path / "a.h5", octvox.build_octree(clouds.make("gaps", 30), 4, leaf_size=2))
    with h5py.File(tmp_path / "a.h5") as file:
        attributes, arrays = dict(file.attrs), {name: file[name][()] for name in file}
    queries, loaded = clouds.make("gaps", 200), 0
    for name in rng.choice(
        ["level_starts", "coords", "counts", "starts", "children", "order"], 400
    ):
        values = arrays[name].copy()
        values.flat[rng.integers(values.size)] += rng.choice([-1, 1, 2, -(2**30), 2**30])
        try:
            tree = octvox.load(write(tmp_path / "b.h5", attributes, arrays | {name: values}))
        except ValueError:
            continue
        loaded += 1
        assert tree.locate(queries).max() < len(tree)
        assert tree.locate(tree.leaves.centers).tolist() == list(range(len(tree)))
        assert np.bincount(tree.inverse + 1)[1:].tolist() == tree.leaves.counts.tolist()
        for level in map(tree.level, range(5)):
            assert level.neighbours()[:, 13].tolist() == list(range(len(level)))
    assert 0 < loaded < 100
