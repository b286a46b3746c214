import dataclasses
import errno
import re
from functools import partial

import numpy as np
import pytest

import octvox
from octvox import PointCloud
from octvox.io.writing import SUFFIXES, check_suffix, to_cloud, write, write_arrays
from tests.support import run_python
from tests.writing.same import assert_same

POINT_SUFFIXES = [".ply", ".las", ".laz", ".csv", ".tsv", ".txt", ".xyz", ".asc", ".npz"]
ONE = np.zeros((1, 3))


def test_suffix_is_checked_in_any_case(tmp_path):
    assert check_suffix(tmp_path / "a.b.PlY") == ".ply"
    with pytest.raises(ValueError, match=r"cannot write a\.e57: .* \.laz, "):
        check_suffix("a.e57")
    with pytest.raises(ValueError, match="path first, not ndarray"):
        write(ONE, "a.ply")


@pytest.mark.parametrize("suffix", POINT_SUFFIXES)
def test_structure_becomes_four_fields(tmp_path, suffix):
    points = np.array([[0.5, 0.5, 0.5], [1.5, 2.5, 3.5], [9, 9, 9]])
    grid = octvox.voxelize(points, 4, bounds=(0, 4))
    for structure in grid, grid.structure(points).tolist():
        write(tmp_path / f"a{suffix}", points, structure=structure)
        features = octvox.read(tmp_path / f"a{suffix}").features
        fields = [features[f"voxel_{name}"].tolist() for name in "xyzn"]
        assert fields == [[0, 1, -1], [0, 2, -1], [0, 3, -1], [0, 57, -1]]


@pytest.mark.parametrize("suffix", POINT_SUFFIXES)
def test_empty_cloud(tmp_path, suffix):
    nothing = np.empty((0, 3))
    features = {"rgb": nothing, "label": np.empty(0, int), "intensity": np.empty(0)}
    write(tmp_path / f"a{suffix}", PointCloud(nothing, nothing, features))
    cloud = octvox.read(tmp_path / f"a{suffix}")
    assert cloud.points.shape == cloud.normals.shape == cloud.features["rgb"].shape == (0, 3)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "make", [partial(octvox.voxelize, resolution=4), partial(octvox.build_octree, depth=2)]
)
def test_empty_grid_and_tree(tmp_path, suffix, make):
    path = tmp_path / f"a{suffix}"
    write(path, make(np.empty((0, 3)), features={"rgb": np.empty((0, 3))}))
    if suffix == ".obj":
        assert path.read_text() == "# octvox\n"
    elif suffix == ".binvox":
        assert not any(path.read_bytes().partition(b"data\n")[2][::2])
    else:
        assert len(octvox.read(path)) == 0


@pytest.mark.parametrize("library", ["lists", "torch", "jax.numpy", "big-endian"])
def test_other_arrays_give_the_same_file(tmp_path, tetrahedron, library):
    real = np.float64 if library == "lists" else np.float32
    if library == "lists":
        convert = np.ndarray.tolist
    elif library == "big-endian":
        convert = lambda array: array.astype(array.dtype.newbyteorder(">"))  # noqa: E731
    else:
        convert = pytest.importorskip(library).asarray
    points = tetrahedron.points.astype(real)
    write(tmp_path / "a.ply", PointCloud(points, points, {"f": points}, tetrahedron.faces))
    other = convert(points)
    write(tmp_path / "b.ply", PointCloud(other, other, {"f": other}, convert(tetrahedron.faces)))
    assert (tmp_path / "a.ply").read_bytes() == (tmp_path / "b.ply").read_bytes()


@pytest.mark.parametrize("suffix", [".ply", ".csv", ".binvox"])
@pytest.mark.parametrize("build", [octvox.voxelize, lambda p, _: octvox.build_octree(p, depth=2)])
def test_results_on_a_device_give_the_same_file(tmp_path, checked_cupy, rng, suffix, build):
    points = rng.random((30, 3))
    write(tmp_path / f"a{suffix}", build(points, 4))
    write(tmp_path / f"b{suffix}", build(checked_cupy.asarray(points), 4))
    assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()


@pytest.mark.parametrize(
    ("name", "data", "options", "cause"),
    [
        ("a.ply", np.zeros((3, 5)), {}, r"shape \(N, 3\)"),
        ("a.ply", "scan.laz", {}, "real numbers"),
        ("a.ply", PointCloud(ONE, np.zeros((2, 3))), {}, "normals must have a row"),
        ("a.ply", PointCloud(ONE, features={"f": [1, 2]}), {}, "'f' must have a row"),
        ("a.ply", PointCloud(ONE, features={3: [1]}), {}, "must be a string"),
        ("a.ply", PointCloud(ONE, features=[1]), {}, "map names"),
        ("a.ply", PointCloud(ONE, features={"f": ["oak"]}), {}, "strings of 'f'"),
        ("a.las", PointCloud(ONE, features={"f": ["oak"]}), {}, "strings of 'f'"),
        ("a.npz", PointCloud(ONE, features={"f": [{}]}), {}, "not object"),
        ("a.ply", PointCloud(ONE, faces=[[0, 0, 1]]), {}, "names vertex 1"),
        ("a.las", PointCloud(ONE, faces=[[0, 0, 0]]), {}, "holds no faces"),
        ("a.csv", PointCloud(ONE, faces=[[0, 0, 0]]), {}, "holds no faces"),
        ("a.stl", ONE, {}, "only triangles"),
        ("a.binvox", ONE, {}, "holds a grid"),
        ("a.las", ONE, {"text": True}, "no text form"),
        ("a.las", ONE, {"like": "scan.laz"}, "like must be"),
        ("a.ply", ONE, {"structure": ONE}, r"shape \(1, 4\)"),
        ("a.obj", ONE, {"structure": [[0, 0, 0, 0]]}, "no scalar fields"),
        ("a.ply", octvox.voxelize(ONE, 1), {"structure": [[0, 0, 0, 0]]}, "pass the points"),
    ],
)
def test_refusal_leaves_the_earlier_file(tmp_path, name, data, options, cause):
    path = tmp_path / name
    path.write_text("earlier")
    with pytest.raises(ValueError, match=f"cannot write {re.escape(str(path))}: .*{cause}"):
        write(path, data, **options)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_running_out_of_room_leaves_the_earlier_file(tmp_path):
    for suffix in SUFFIXES:
        (tmp_path / f"a{suffix}").write_text("earlier")
    done = run_python(f"""
        import pathlib, resource, numpy, octvox
        from octvox.io.writing import write
        grid = octvox.voxelize(numpy.random.default_rng(0).random((3000, 3)), 64, centroids=True)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        for path in list(pathlib.Path({str(tmp_path)!r}).iterdir()):
            try:
                write(path, grid)
            except OSError as error:
                print(error.filename == str(path))
    """)
    assert done.stdout.split() == ["True"] * len(SUFFIXES)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"] * len(SUFFIXES)


def test_missing_folder_is_named(tmp_path):
    with pytest.raises(OSError, match=r"nowhere/a\.ply") as caught:
        write(tmp_path / "nowhere" / "a.ply", ONE)
    assert caught.value.errno == errno.ENOENT


def test_npz_keeps_everything(tmp_path, cloud):
    features = cloud.features | {"../a b": np.array(["oak"] * 50)}
    cloud = dataclasses.replace(cloud, features=features, faces=np.array([[0, 1, 2]]))
    write(tmp_path / "a.NPZ", cloud)
    with np.load(tmp_path / "a.NPZ") as archive:
        assert archive.files[:3] == ["points", "normals", "faces"]
        assert archive["feature_..%2Fa b"][0] == "oak"
    assert_same(octvox.read(tmp_path / "a.NPZ"), cloud)


def test_write_arrays(tmp_path):
    names = np.array(["oak", "ash"], object)
    write_arrays(tmp_path / "a.npz", {"shape": (1, 2, 3), "dropped": 4, "no": None}, {"é": names})
    with np.load(tmp_path / "a.npz") as archive:
        found = {name: values.tolist() for name, values in archive.items()}
    assert found == {"shape": [1, 2, 3], "dropped": 4, "feature_%C3%A9": ["oak", "ash"]}


def test_to_cloud_of_a_grid():
    points = [[0.25, 0.5, 0.5], [0.5, 0.5, 0.5], [2.75, 0.5, 0.5]]
    given = {"voxel_size": 1, "normals": [[0, 0, 2]] * 3, "features": {"counts": [1.0, 2.0, 7.0]}}
    cloud = to_cloud(octvox.voxelize(points, **given))
    assert cloud.points.tolist() == [[0.5, 0.5, 0.5], [2.5, 0.5, 0.5]]
    assert cloud.normals.tolist() == [[0, 0, 1]] * 2
    features = {name: values.tolist() for name, values in cloud.features.items()}
    assert features == {"counts": [1.5, 7], "counts_2": [2, 1]}
    centroids = to_cloud(octvox.voxelize(points, centroids=True, **given)).points
    assert centroids[:, 0].tolist() == [0.375, 2.75]


def test_to_cloud_of_a_tree():
    points = [[0.5, 0.5, 0.5], [1.5, 0.5, 0.5], [3, 3, 3]]
    cloud = to_cloud(octvox.build_octree(points, leaf_size=1, bounds=(0, 4)))
    assert cloud.points.tolist() == points
    assert cloud.features["depth"].tolist() == [2, 2, 1]


def test_to_cloud_leaves_out_free_space():
    grid = octvox.trace_rays([[3.5, 0.5, 0.5]], (0.5, 0.5, 0.5), voxel_size=1)
    assert len(grid) == 4
    assert to_cloud(grid).points.tolist() == [[3.5, 0.5, 0.5]]
    with pytest.raises(ValueError, match="VoxelGrid or an Octree, not ndarray"):
        to_cloud(ONE)
