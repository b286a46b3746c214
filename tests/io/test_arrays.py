import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests.support import data_file

TABLE = np.arange(20, dtype=np.float32).reshape(5, 4) / 3


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("array", [TABLE, np.asfortranarray(TABLE), TABLE.astype(">f4")])
def test_npy(read, array):
    cloud = read("a.npy", npy(array))
    assert_array_equal(cloud.points, TABLE[:, :3], strict=True)
    assert_array_equal(cloud.features["column_3"], TABLE[:, 3], strict=True)


def test_npy_with_named_fields(read):
    cloud = read("a.npy", npy(np.rec.fromarrays(TABLE.T, names="Z,intensity,Y,X")))
    assert_array_equal(cloud.points, TABLE[:, [3, 2, 0]])
    assert repr(cloud) == "<PointCloud of 5 float32 points; with intensity>"


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_npy_with_names_beyond_latin_1(read):
    cloud = read("a.npy", npy(np.rec.fromarrays(TABLE.T, names="x,y,z,強度")))
    assert_array_equal(cloud.features["強度"], TABLE[:, 3])


def test_the_plainest_name_is_the_coordinate(read):
    cloud = read("a.npy", npy(np.rec.fromarrays(TABLE.T, names="X,Y,Z,x_")))
    assert_array_equal(cloud.points, TABLE[:, :3])


def test_kitti(read):
    cloud = read("000001.BIN", TABLE.tobytes())
    assert_array_equal(cloud.points, TABLE[:, :3], strict=True)
    assert_array_equal(cloud.features["intensity"], TABLE[:, 3], strict=True)


@pytest.mark.parametrize("name", ["sweep.pcd.bin", "renamed.bin"])
def test_a_nuscenes_sweep_is_not_taken_for_kitti(read, rng, name):
    rows = np.column_stack([rng.normal(size=(400, 4)), np.arange(400) % 32]).astype("<f4")
    cloud = read(name, rows.tobytes())
    assert_array_equal(cloud.points, rows[:, :3])
    assert_array_equal(cloud.features["ring"], rows[:, 4])


def test_real_sweeps():
    assert len(octvox.read(data_file("scans/kitti_000000.bin"))) == 124_668
    assert len(octvox.read(data_file("scans/nuscenes_sweep.pcd.bin"))) == 34_688


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.npy", npy(TABLE)[:-24], "promises 5 rows, but it holds 3"),
        ("a.npy", npy(TABLE) + TABLE.tobytes(), "promises 5 rows, but it holds 10"),
        ("a.npy", npy(np.array([{}], object)), "pickled objects"),
        ("a.npy", npy(TABLE[:, :2]), r"not float32 \(5, 2\)"),
        ("a.npy", npy(np.zeros((3, 100))), "transposed"),
        ("a.npy", b"1 2 3\n4 5 6\n", "magic string"),
        ("a.bin", TABLE.tobytes()[:-6], "74 bytes are not whole rows"),
        ("a.las", b"x y z\n" * 100, "not a sound LAS file"),
        ("a.ply", b"", "empty"),
        ("a.doc", b"text", r"must end in one of \.asc, \.bin"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_file_and_the_cause(read, name, data, message):
    with pytest.raises(ValueError, match=f"cannot read .*{name}: .*{message}"):
        read(name, data)


def test_random_damage_to_npy_gives_a_cloud_or_a_value_error(refusals):
    assert refusals("a.npy", npy(TABLE), 400) > 100


def test_a_missing_file_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"none\.laz"):
        octvox.read(tmp_path / "none.laz")
