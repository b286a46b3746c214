"""Triangle meshes to voxel grids, and to points."""

from octvox.meshes.sample import sample_mesh, sample_mesh_with_faces
from octvox.meshes.voxelize import voxelize_mesh

__all__ = ["sample_mesh", "sample_mesh_with_faces", "voxelize_mesh"]
