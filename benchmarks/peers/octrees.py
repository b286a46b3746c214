"""Octree builders. Each returns a function that counts the cells of the deepest level."""

import sys
from unittest import mock

import numpy as np

import octvox
from benchmarks.peers import cube, library, open3d_cloud


def ocnn_octrees():
    # ocnn imports an image model and its convolution kernels, and no octree needs them.
    for name in ("torchvision", "torchvision.models", "ocnn.nn.kernels"):
        if name not in sys.modules:
            sys.modules[name] = mock.MagicMock()
    return library("ocnn").octree


def ocnn(points, normals, depth):
    torch = library("torch")
    torch.set_num_threads(octvox.get_num_threads())
    octree = ocnn_octrees()

    columns, origin, side = cube(points)
    scaled = np.empty((len(points), 3), np.float32)
    for axis, (column, start) in enumerate(zip(columns, origin, strict=True)):
        scaled[:, axis] = (column - (start + side / 2)) * (1.999999 / side)
    tree = octree.Octree(depth)
    tree.build_octree(octree.Points(torch.from_numpy(scaled), torch.from_numpy(normals)))
    return lambda: int(tree.nnum_nempty[depth])


def open3d(points, _normals, depth):
    """Its tree keeps no normals, nor any values above the leaves."""
    tree = library("open3d").geometry.Octree(depth)
    tree.convert_from_point_cloud(open3d_cloud(points), size_expand=1e-9)

    def count():
        depths = []
        tree.traverse(lambda _, info: depths.append(info.depth) or False)
        return depths.count(depth)

    return count
