"""Writing clouds, meshes, grids and trees in other programs' formats."""

from octvox.io.writing.cells import to_cloud
from octvox.io.writing.cubes import cube_mesh
from octvox.io.writing.formats import SUFFIXES, check_suffix, write
from octvox.io.writing.npz import write_arrays

__all__ = ["SUFFIXES", "check_suffix", "cube_mesh", "to_cloud", "write", "write_arrays"]
