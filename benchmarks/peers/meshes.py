"""Meshes to voxels and to points."""

import numpy as np

from benchmarks.peers import library


def open3d_mesh(vertices, faces):
    open3d = library("open3d")
    vectors = open3d.utility.Vector3dVector(np.ascontiguousarray(vertices, np.float64))
    return open3d.geometry.TriangleMesh(vectors, open3d.utility.Vector3iVector(faces))


def open3d_surface(vertices, faces, resolution):
    """Gives a function that counts the voxels: listing them takes longer than finding them."""
    mesh = open3d_mesh(vertices, faces)
    size = mesh.get_axis_aligned_bounding_box().get_max_extent() / resolution
    grid = library("open3d").geometry.VoxelGrid.create_from_triangle_mesh(mesh, size)
    return lambda: len(grid.get_voxels())


def open3d_inside(vertices, faces, resolution):
    """How many cells have their centres inside. It finds no surface voxels."""
    open3d, low, high = library("open3d"), vertices.min(axis=0), vertices.max(axis=0)
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(vertices.astype(np.float32), faces.astype(np.uint32))
    size = (high - low).max() / resolution
    axes = [np.arange(a + size / 2, b, size, np.float32) for a, b in zip(low, high, strict=True)]
    centres = np.stack(np.meshgrid(*axes, indexing="ij", copy=False), axis=-1)
    return np.count_nonzero(scene.compute_occupancy(centres).numpy())


def open3d_sample(vertices, faces, count):
    cloud = open3d_mesh(vertices, faces).sample_points_uniformly(count, use_triangle_normal=True)
    return np.asarray(cloud.points), np.asarray(cloud.normals)


def trimesh_sample(vertices, faces, count):
    mesh = library("trimesh").Trimesh(vertices, faces, process=False)
    points, drawn = mesh.sample(count, return_index=True)
    return points, mesh.face_normals[drawn]
