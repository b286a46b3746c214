"""Files: reading and writing other programs' formats, and storing grids and trees."""

from octvox.io.cloud import PointCloud
from octvox.io.reading import read, read_chunks
from octvox.io.stored import load, save
from octvox.io.writing import cube_mesh, to_cloud, write

__all__ = ["PointCloud", "cube_mesh", "load", "read", "read_chunks", "save", "to_cloud", "write"]
