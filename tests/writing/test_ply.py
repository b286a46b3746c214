import dataclasses
import shutil
import struct
import subprocess

import numpy as np
import pytest

import octvox
from octvox import PointCloud
from octvox.io.writing import write
from tests.support import data_file
from tests.writing.same import assert_same

TWO = np.zeros((2, 3), np.float32)


def properties(path):
    lines = path.read_bytes().partition(b"end_header")[0].decode("ascii").splitlines()
    return [line.removeprefix("property ") for line in lines if line.startswith("property")]


def test_bytes(tmp_path):
    features = {"rgb": np.array([[1, 2, 3]], np.uint8), "tree id": np.array([-300])}
    cloud = PointCloud(np.array([[0.5, 1, 2]], np.float32), None, features, [[0, 0, 0]])
    header = (
        "ply\nformat {} 1.0\ncomment octvox scalar_tree_id =tree%20id int64\nelement vertex 1\n"
        "property float x\nproperty float y\nproperty float z\nproperty uchar red\n"
        "property uchar green\nproperty uchar blue\nproperty short scalar_tree_id\n"
        "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    )
    path = tmp_path / "a.ply"
    write(path, cloud)
    body = struct.pack("<3f3BhB3i", 0.5, 1, 2, 1, 2, 3, -300, 3, 0, 0, 0)
    assert path.read_bytes() == header.format("binary_little_endian").encode() + body
    write(path, cloud, text=True)
    assert path.read_text() == header.format("ascii") + "0.5 1 2 1 2 3 -300\n3 0 0 0\n"


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("faces", [None, np.array([[0, 1, 2], [3, 2, 1]])])
def test_round_trip(tmp_path, rng, cloud, text, faces):
    names = ["", "x", "nx", "r", "g", "b", "red", "a b", "a_b", "a\nend_header\n", "höhe", "高"]
    names += ["scalar_a_b", "%20", "m_0", "predicted", "long" * 100, "alpha"]
    features = cloud.features | {name: rng.normal(size=50) for name in names}
    for dtype in ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4"]:
        features[dtype] = rng.integers(0, 100, 50).astype(dtype)
    for shape in (1,), (3,), (2, 200):
        features[f"m{shape}"] = rng.normal(size=(50, *shape)).astype(np.float32)
    features["m"] = rng.integers(-(2**53), 2**53, (50, 2))
    features["odd"] = np.resize([np.nan, np.inf, -np.inf, 5e-324], 50)
    cloud = dataclasses.replace(cloud, features=features, faces=faces)
    write(tmp_path / "a.ply", cloud, text=text)
    assert_same(octvox.read(tmp_path / "a.ply"), cloud)


@pytest.mark.parametrize(
    ("ends", "stored"),
    [
        ((0, 255), "uchar"),
        ((-1, 127), "char"),
        ((0, 256), "ushort"),
        ((-1, 128), "short"),
        ((-1, 2**31 - 1), "int"),
        ((0, 2**31), "uint"),
        ((-1, 2**31), "double"),
    ],
)
def test_int64_takes_the_smallest_type(tmp_path, ends, stored):
    write(tmp_path / "a.ply", PointCloud(TWO, features={"id": np.array(ends)}))
    assert properties(tmp_path / "a.ply")[3] == f"{stored} scalar_id"


@pytest.mark.parametrize("value", [np.int64(2**53 + 1), np.int64(2**63 - 1), np.uint64(2**64 - 1)])
def test_integers_that_no_type_holds(tmp_path, value):
    with pytest.raises(ValueError, match=r"no type of PLY holds .* 'id' exactly"):
        write(tmp_path / "a.ply", PointCloud(TWO, features={"id": np.full(2, value)}))


@pytest.mark.parametrize(
    "orange",
    [
        np.array([65535, 32896, 0], np.uint16),
        np.array([255, 128, 0], np.uint16),
        np.array([255, 128, 0]),
        np.array([1, 0.502, np.nan], np.float32),
        np.array([254.6, 127.5, 0.2]),
        np.array([65534.5, 32896.5, 3.5]),
    ],
)
def test_any_colour_shows_as_bytes_and_reads_back_whole(tmp_path, orange):
    cloud = PointCloud(TWO, features={"rgb": np.stack([orange, orange])})
    write(tmp_path / "a.ply", cloud, text=True)
    assert properties(tmp_path / "a.ply")[3:6] == ["uchar red", "uchar green", "uchar blue"]
    assert (tmp_path / "a.ply").read_text().splitlines()[-1].startswith("0 0 0 255 128 0 ")
    assert_same(octvox.read(tmp_path / "a.ply"), cloud)


@pytest.mark.parametrize(
    "comment",
    [
        "made by hand",
        "octvox scalar_gone =a float64",
        "octvox scalar_a =a int64",
        "octvox scalar_a =a float64 2",
        "octvox scalar_a =a object",
        "octvox scalar_a =b float64",
    ],
)
def test_comments_that_do_not_suit_the_columns_are_ignored(tmp_path, comment):
    declared = "".join(f"property float {name}\n" for name in ["x", "y", "z", "scalar_a", "b"])
    header = f"ply\nformat ascii 1.0\ncomment {comment}\nelement vertex 1\n{declared}end_header\n"
    (tmp_path / "a.ply").write_text(f"{header}0 0 0 1.5 2\n")
    features = octvox.read(tmp_path / "a.ply").features
    assert {name: values.tolist() for name, values in features.items()} == {
        "scalar_a": [1.5],
        "b": [2],
    }


@pytest.mark.parametrize("text", [False, True])
def test_other_readers_agree(tmp_path, cloud, text):
    path = str(tmp_path / "a.ply")
    write(path, cloud, text=text)
    vertices = pytest.importorskip("plyfile").PlyData.read(path)["vertex"]
    np.testing.assert_array_equal(vertices["y"], cloud.points[:, 1], strict=True)
    np.testing.assert_array_equal(vertices["scalar_height"], cloud.features["height"], strict=True)
    np.testing.assert_array_equal(vertices["scalar_label"], cloud.features["label"])
    theirs = pytest.importorskip("open3d").io.read_point_cloud(path)
    np.testing.assert_array_equal(theirs.points, cloud.points)
    np.testing.assert_array_equal(np.float32(theirs.normals), cloud.normals)
    np.testing.assert_allclose(theirs.colors, cloud.features["rgb"] / 255)


@pytest.mark.skipif(not shutil.which("CloudCompare"), reason="needs CloudCompare")
def test_cloudcompare_loads_every_feature(tmp_path, monkeypatch):
    features = {"intensity": [7, 8], "predicted": [3, 4], "onyx": [0.5, 1.5]}
    write(tmp_path / "a.ply", PointCloud(TWO, features=features), structure=[[1, 2, 3, 57]] * 2)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setenv("HOME", str(tmp_path))
    command = "CloudCompare -SILENT -O a.ply -C_EXPORT_FMT ASC -ADD_HEADER -SEP COMMA -SAVE_CLOUDS"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True, timeout=120)
    header, first, _ = next(tmp_path.glob("*.asc")).read_text().splitlines()
    assert header == "//X,Y,Z,intensity,pr edicted,on yx,voxel x,voxel y,voxel z,voxel n"
    assert [float(word) for word in first.split(",")] == [0, 0, 0, 7, 3, 0.5, 1, 2, 3, 57]


@pytest.mark.parametrize("name", ["scans/bun_zipper.ply", "scans/autzen_trim.laz"])
def test_real_files(tmp_path, name):
    cloud = octvox.read(data_file(name))
    write(tmp_path / "a.ply", cloud)
    assert_same(octvox.read(tmp_path / "a.ply"), cloud)
