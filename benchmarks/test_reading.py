"""Reading files beside the peers. octvox always reads every attribute."""

import functools
from functools import partial

import numpy as np
import pytest

import octvox
from benchmarks import clouds, files, meshes
from benchmarks.peers import readers as peers
from benchmarks.timing import in_turns

_PLY = {"plyfile": peers.plyfile, "pyminiply": peers.pyminiply}
_PLY |= {"Open3D": peers.open3d, "trimesh": peers.trimesh}
_PCD = {"pypcd4": peers.pypcd4, "Open3D": peers.open3d}
_TEXT = {"pandas": peers.pandas, "NumPy": peers.numpy}

# Each format's suffix, its writer and its peers.
CLOUDS = {
    "binary PLY": ("ply", partial(files.ply, encoding="binary_little_endian"), _PLY),
    "text PLY": ("ply", partial(files.ply, encoding="ascii"), _PLY),
    "binary PCD": ("pcd", partial(files.pcd, encoding="binary"), _PCD),
    "compressed PCD": ("pcd", partial(files.pcd, encoding="binary_compressed"), _PCD),
    "text PCD": ("pcd", partial(files.pcd, encoding="ascii"), _PCD),
    "LAS": ("las", files.las, {"laspy": peers.laspy}),
    "LAZ": ("laz", files.las, {"laspy": peers.laspy}),
    "CSV": ("csv", files.csv, _TEXT),
    "XYZ": ("xyz", files.xyz, _TEXT | {"Open3D": peers.open3d}),
    "NPZ": ("npz", np.savez, {"NumPy": peers.numpy}),
    "HDF5": ("h5", files.hdf5, {"h5py": peers.h5py}),
}
MESHES = {"OBJ": "obj", "OFF": "off", "text STL": "stl_ascii", "binary STL": "stl"}
MESH_PEERS = {"Open3D": peers.open3d_mesh, "trimesh": peers.trimesh_mesh}


@pytest.fixture(scope="module")
def cloud_file(tmp_path_factory):
    """Gives a file and its points. Only the latest is kept, as together they take a gigabyte."""
    folder = tmp_path_factory.mktemp("clouds")

    @functools.lru_cache(1)
    def cloud_file(kind, count, contents):
        points, normals = clouds.knot_of(count)
        arrays = {"points": points}
        if contents != "x y z":
            arrays |= {"normals": normals, "rgb": (127.5 * (normals + 1)).astype(np.uint8)}
        suffix, write, _ = CLOUDS[kind]
        for earlier in folder.iterdir():
            earlier.unlink()
        write(path := str(folder / f"cloud.{suffix}"), **arrays)
        return path, points

    return cloud_file


@pytest.fixture(scope="module")
def mesh_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meshes")

    @functools.lru_cache(1)
    def mesh_file(kind, name):
        path = str(folder / f"mesh.{MESHES[kind][:3]}")
        files.mesh(path, MESHES[kind], *meshes.load(name))
        return path

    return mesh_file


def read_points(path):
    return octvox.read(path).points


def read_mesh(path):
    mesh = octvox.read(path)
    return mesh.points, mesh.faces


@pytest.mark.parametrize(
    ("kind", "count", "contents", "turn", "contender"),
    [
        (kind, count, contents, turn, contender)
        for kind, (_, _, rivals) in CLOUDS.items()
        for count in [1_000_000, 2000]
        for contents in ["x y z", "colour and normals"]
        for turn in in_turns.args[1]
        for contender in ["native", *rivals]
    ],
)
def test_cloud(measure, cloud_file, kind, count, contents, turn, contender):
    path, expected = cloud_file(kind, count, contents)
    read = read_points if contender == "native" else CLOUDS[kind][2][contender]
    case = f"read {kind}", f"{count:,}, {contents}", count, contender
    np.testing.assert_allclose(measure(*case, lambda: read(path)), expected, atol=1e-5)


@pytest.mark.parametrize("contender", ["native", *MESH_PEERS])
@in_turns
@pytest.mark.parametrize("name", ["torus 2k", "sphere 82k"])
@pytest.mark.parametrize("kind", MESHES)
def test_mesh(measure, mesh_file, turn, kind, name, contender):
    path, (vertices, faces) = mesh_file(kind, name), meshes.load(name)
    read = read_mesh if contender == "native" else MESH_PEERS[contender]
    case = "read meshes, in faces", f"{name} as {kind}", len(faces), contender
    points, triangles = measure(*case, lambda: read(path))
    np.testing.assert_allclose(points[triangles], vertices[faces], atol=1e-5)
