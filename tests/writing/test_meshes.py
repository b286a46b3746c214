import dataclasses
import struct

import numpy as np
import pytest

import octvox
from octvox import PointCloud
from octvox.io.writing import write

TRIANGLE = PointCloud(np.array([[0, 0, 0], [2, 0, 0], [0, 0.5, 0]]), faces=np.array([[0, 1, 2]]))
PAINTED = dataclasses.replace(
    TRIANGLE, normals=[[0, 0, 1]] * 3, features={"rgb": np.uint8([[255, 51, 0]] * 3)}
)
CORNERS = ["0.0 0.0 0.0", "2.0 0.0 0.0", "0.0 0.5 0.0"]


def test_obj_bytes(tmp_path):
    write(tmp_path / "a.obj", PAINTED)
    vertices = [f"v {corner} 1.0 0.2 0.0" for corner in CORNERS]
    expected = ["# octvox", *vertices, *["vn 0.0 0.0 1.0"] * 3, "f 1//1 2//2 3//3"]
    assert (tmp_path / "a.obj").read_text().splitlines() == expected


def test_off_bytes(tmp_path):
    write(tmp_path / "a.off", PAINTED)
    vertices = [f"{corner} 0.0 0.0 1.0 255 51 0 255" for corner in CORNERS]
    assert (tmp_path / "a.off").read_text().splitlines() == ["CNOFF", "3 1 0", *vertices, "3 0 1 2"]


def test_stl_bytes(tmp_path):
    write(tmp_path / "a.stl", TRIANGLE)
    body = struct.pack("<I12fH", 1, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 0.5, 0, 0)
    assert (tmp_path / "a.stl").read_bytes() == b"octvox" + bytes(74) + body
    write(tmp_path / "a.stl", TRIANGLE, text=True)
    loop = ["outer loop", *(f"vertex {corner}" for corner in CORNERS), "endloop"]
    expected = ["solid octvox", "facet normal 0.0 0.0 1.0", *loop, "endfacet", "endsolid octvox"]
    assert (tmp_path / "a.stl").read_text().splitlines() == expected


@pytest.mark.parametrize("suffix", [".obj", ".off", ".stl"])
def test_survey_coordinates_read_back(tmp_path, tetrahedron, suffix):
    mesh = dataclasses.replace(tetrahedron, points=tetrahedron.points + 5_400_000.1)
    write(tmp_path / f"a{suffix}", mesh)
    back = octvox.read(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(back.points[back.faces], mesh.points[mesh.faces])


@pytest.mark.parametrize(("gap", "dtype"), [(1e-3, np.float32), (1e-9, np.float64)])
def test_stl_is_text_only_if_it_must_be(tmp_path, tetrahedron, gap, dtype):
    points = np.vstack([tetrahedron.points + 0.1, tetrahedron.points + 0.1 + gap])
    faces = np.vstack([tetrahedron.faces, tetrahedron.faces + 4])
    write(tmp_path / "a.stl", PointCloud(points, faces=faces))
    back = octvox.read(tmp_path / "a.stl").points
    assert (back.dtype, len(np.unique(back, axis=0))) == (dtype, 8)


@pytest.mark.parametrize(
    ("suffix", "lost"),
    [
        (".obj", "'alpha', 'label'"),
        (".off", "'label'"),
        (".stl", "the normals, 'rgb', 'alpha', 'label'"),
    ],
)
def test_what_is_left_out_is_named(tmp_path, suffix, lost):
    features = PAINTED.features | {"alpha": [9, 9, 9], "label": [1, 2, 3]}
    with pytest.warns(UserWarning, match=f"a{suffix}: left out {lost}, which") as caught:
        write(tmp_path / f"a{suffix}", dataclasses.replace(PAINTED, features=features))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("suffix", [".obj", ".off", ".ply"])
def test_open3d_agrees(tmp_path, suffix):
    write(tmp_path / f"a{suffix}", PAINTED)
    mesh = pytest.importorskip("open3d").io.read_triangle_mesh(str(tmp_path / f"a{suffix}"))
    np.testing.assert_array_equal(np.asarray(mesh.vertices)[mesh.triangles[0]], PAINTED.points)
    np.testing.assert_array_equal(mesh.vertex_normals, PAINTED.normals)
    np.testing.assert_allclose(mesh.vertex_colors, [[1, 0.2, 0]] * 3, atol=1e-7)
