"""Octrees, full or adaptive, as flat arrays."""

from octvox.octrees.batch import OctreeBatch
from octvox.octrees.build import build_octree, build_octree_batch
from octvox.octrees.nodes import Level, Nodes
from octvox.octrees.tree import Octree

__all__ = ["Level", "Nodes", "Octree", "OctreeBatch", "build_octree", "build_octree_batch"]
