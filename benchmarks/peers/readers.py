"""Files to an (N, 3) array in memory. A peer that can skip the other attributes does."""

import numpy as np

from benchmarks.peers import library


def _side_by_side(columns):
    return np.stack([columns[axis] for axis in "xyz"], axis=1)


def plyfile(path):
    return _side_by_side(library("plyfile").PlyData.read(path)["vertex"])


def pyminiply(path):
    return library("pyminiply").read(path, read_normals=False, read_uv=False, read_color=False)[0]


def pypcd4(path):
    return _side_by_side(library("pypcd4").PointCloud.from_path(path).pc_data)


def laspy(path):
    return library("laspy").read(path).xyz


def pandas(path):
    options = {} if path.endswith(".csv") else {"sep": " ", "header": None}
    return library("pandas").read_csv(path, usecols=range(3), **options).to_numpy()


def numpy(path):
    if path.endswith(".npz"):
        with np.load(path) as archive:
            return archive["points"]
    options = {"delimiter": ",", "skiprows": 1} if path.endswith(".csv") else {}
    return np.loadtxt(path, usecols=range(3), **options)


def h5py(path):
    with library("h5py").File(path) as file:
        return file["points"][:]


def open3d(path):
    return library("open3d").t.io.read_point_cloud(path).point.positions.numpy()


def open3d_mesh(path):
    mesh = library("open3d").io.read_triangle_mesh(path)
    return np.asarray(mesh.vertices), np.asarray(mesh.triangles)


def trimesh(path):
    return np.asarray(library("trimesh").load(path, process=False).vertices)


def trimesh_mesh(path):
    mesh = library("trimesh").load_mesh(path, process=False)
    return np.asarray(mesh.vertices), np.asarray(mesh.faces)
