"""Octree builders. Each returns how many cells the deepest level has."""

import sys
from unittest import mock

import numpy as np

import octvox
from benchmarks.peers import cube, library


def ocnn(points, normals, depth):
    torch = library("torch")
    torch.set_num_threads(octvox.get_num_threads())
    # ocnn imports torchvision for an image model, and no octree needs it.
    for name in ("torchvision", "torchvision.models"):
        if name not in sys.modules:
            sys.modules[name] = mock.MagicMock()
    octree = library("ocnn").octree

    columns, origin, side = cube(points)
    scaled = np.empty((len(points), 3), np.float32)
    for axis, (column, start) in enumerate(zip(columns, origin, strict=True)):
        scaled[:, axis] = (column - (start + side / 2)) * (1.999999 / side)
    tree = octree.Octree(depth)
    tree.build_octree(octree.Points(torch.from_numpy(scaled), torch.from_numpy(normals)))
    return int(tree.nnum_nempty[depth])
