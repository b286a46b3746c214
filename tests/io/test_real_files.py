"""Other projects' sample files give the values that their own libraries read."""

import io
import pickle

import laspy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import octvox
from octvox.io.reading import read_chunks
from tests.io.clouds import arrays_of, assert_holds, joined
from tests.support import data_file


def files(**folders):
    """Parametrizes a test by the files of each folder."""
    names = [
        f"{folder}/{name}" if folder == "scans" else f"formats/{folder}/{name}"
        for folder, listed in folders.items()
        for name in listed.split()
    ]
    return pytest.mark.parametrize("name", names)


def assert_has_columns(cloud, columns):
    """Every column is in the cloud, as part of a vector or under its own name."""
    left, found = dict(columns), arrays_of(cloud)
    vectors = {"x y z": "points", "X Y Z": "points", "nx ny nz": "normals"}
    vectors |= {"normal_x normal_y normal_z": "normals"}
    vectors |= {"red green blue": "rgb", "Red Green Blue": "rgb"}
    for names, vector in vectors.items():
        if left.keys() >= set(names.split()):
            left[vector] = np.column_stack([left.pop(name) for name in names.split()])
    found.pop("faces", None)
    assert found.keys() == left.keys()
    for name, values in left.items():
        assert_array_equal(found[name], values, err_msg=name)
        assert found[name].dtype == values.dtype.newbyteorder("=")


@files(
    scans="autzen_trim.laz bcts_2.laz bcts_3.laz",
    laspy="extrabytes.las simple.copc.laz simple.las simple.laz",
    pdal="epsg_4326.las no-points.las",
)
def test_las(name):
    cloud, expected = octvox.read(data_file(name)), laspy.read(data_file(name))
    names = [n.lower() if n in "XYZ" else n for n in expected.point_format.dimension_names]
    assert_has_columns(cloud, {name: np.asarray(expected[name]) for name in names})
    header = pickle.loads(pickle.dumps(cloud.las_header))
    assert_array_equal(header.scales, expected.header.scales)
    assert len(header.vlrs.get_by_id("LASF_Projection")) == len(
        expected.vlrs.get_by_id("LASF_Projection")
    )


@files(
    laspy="simple.copc.laz simple.laz", scans="autzen_trim.laz nuscenes_sweep.pcd.bin fragment.pcd"
)
def test_pieces(name):
    cloud = octvox.read(data_file(name))
    chunks = list(read_chunks(data_file(name), len(cloud) // 7))
    assert len(chunks) >= 7
    assert_holds(cloud, **joined(chunks))


@files(
    pcl="bun0.pcd bunny.pcd colored_cloud.pcd pcl_logo.pcd table_scene_mug_stereo_textured.pcd",
    pdal="autzen-utm.pcd",
    pypcd4="ascii.pcd ascii_multi_count.pcd ascii_organized.pcd binary.pcd binary_compressed.pcd",
    scans="fragment.pcd",
)
def test_pcd(name):
    peer = pytest.importorskip("pypcd4").PointCloud
    data = data_file(name).read_bytes().replace(b"VERSION .5", b"VERSION .7")  # All that it takes.
    rows = peer.from_fileobj(io.BytesIO(data)).pc_data
    columns = {field: rows[field] for field in rows.dtype.names}
    for packed in {"rgb", "rgba"} & columns.keys():
        bits = columns.pop(packed).copy().view(np.uint32)
        columns["rgb"] = peer.decode_rgb(bits.view(np.float32))
        columns |= {"alpha": (bits >> 24).astype(np.uint8)} if packed == "rgba" else {}
    if parts := [field for field in columns if field.startswith("intensity_")]:
        columns["intensity"] = np.column_stack([columns.pop(part) for part in parts])
    assert_has_columns(octvox.read(data_file(name)), columns)


@files(
    happly="platonic_shelf.ply platonic_shelf_ascii.ply platonic_shelf_big_endian.ply",
    open3d="bathtub_0154.ply color.ply",
    pcl="cube.ply",
    plyfile="tet.ply",
    pyntcloud="diamond.ply diamond_ascii.ply",
    trimesh="fuze.ply",
    scans="bun000.ply bun_zipper.ply bunny_normals.ply",
)
@pytest.mark.filterwarnings("ignore:loadtxt")
def test_ply(name):
    expected = pytest.importorskip("plyfile").PlyData.read(data_file(name))
    cloud, rows = octvox.read(data_file(name)), expected["vertex"].data
    assert_has_columns(cloud, {field: rows[field] for field in rows.dtype.names})
    if "face" in expected and expected["face"].count:
        polygons = expected["face"][expected["face"].properties[0].name]
        fans = [(p[0], p[i], p[i + 1]) for p in polygons for i in range(1, len(p) - 1)]
        assert_array_equal(cloud.faces, fans)


@files(
    derived="chair_0047_glued_header.off",
    pyntcloud="diamond.obj diamond.off diamond_color.off diamond_ascii.stl",
    trimesh="ballA.off comments.off fuze.obj negative_indices.obj polygonfaces.obj teapot.stl",
)
def test_meshes(name):
    expected = pytest.importorskip("trimesh").load_mesh(
        data_file(name), process=False, skip_materials=True
    )
    cloud = octvox.read(data_file(name))
    triangles = cloud.points[cloud.faces].astype(float)
    p, q, r = triangles.transpose(1, 0, 2)
    # trimesh has its own order of faces, and its own way to cut polygons.
    assert triangles.shape == expected.triangles.shape
    assert_array_equal(
        *(np.unique(t.reshape(-1, 3), axis=0) for t in (triangles, expected.triangles))
    )
    assert_allclose(np.linalg.norm(np.cross(q - p, r - p), axis=1).sum() / 2, expected.area)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("open3d/simple.xyz", {}),
        ("pyntcloud/diamond.xyz", {}),
        ("trimesh/points_cloudcompare.xyz", {"comments": "//"}),
        ("pdal/test.pts", {"skiprows": 1}),
        ("pdal/quoted.txt", {"skiprows": 1, "delimiter": ","}),
        ("pdal/utm17_1.txt", {"skiprows": 1, "delimiter": ","}),
    ],
)
def test_tables(name, options):
    path = data_file(f"formats/{name}")
    assert_array_equal(octvox.read(path).points, np.loadtxt(path, usecols=range(3), **options))


@pytest.mark.parametrize(
    ("name", "extras"),
    [
        ("kitti_000000.bin", ["intensity"]),
        ("kitti_000001.bin", ["intensity"]),
        ("nuscenes_sweep.pcd.bin", ["intensity", "ring"]),
    ],
)
def test_sweeps(name, extras):
    path = data_file(f"scans/{name}")
    columns = np.fromfile(path, "<f4").reshape(-1, 3 + len(extras)).T
    assert_has_columns(octvox.read(path), dict(zip([*"xyz", *extras], columns, strict=True)))


def test_npz():
    path = data_file("formats/pyntcloud/mnist.npz")
    rows = np.load(path)["points"]
    assert_has_columns(octvox.read(path), {field: rows[field] for field in rows.dtype.names})


@pytest.mark.parametrize(
    ("name", "translate", "scale"),
    [
        ("binvox-rw-py/chair.binvox", [0, 0, 0], 41.133),
        ("trimesh/chair_model.binvox", [-0.265511, -0.331878, -0.263364], 0.663756),
    ],
)
def test_binvox(name, translate, scale):
    path = data_file(f"formats/{name}")
    grid = octvox.read(path)
    assert_array_equal(grid.dense(), pytest.importorskip("trimesh").load(path).matrix)
    assert_array_equal(grid.origin, translate)
    assert_array_equal(grid.voxel_size, [scale / 32] * 3)


@files(octomap="geb079.bt", pdal="A4.e57 A_B.e57 no-color.ptx", pypcd4="ascii_empty.pcd")
def test_refusals(name):
    cause = "the file is empty" if name.endswith(".pcd") else "the name must end in one of"
    with pytest.raises(ValueError, match=f"{name}: {cause}"):
        octvox.read(data_file(name))
