"""Voxelizing more points than fit in memory, on one machine or many.

Each chunk becomes a Partial: its occupied cells in order, with sums and the like that merge
exactly. The partials are cut at the same cells into ranges, and each range is merged on its own.
The ranges, end to end, are the grid. So no step holds more than a few partials or one range.
"""

from octvox.streaming.builder import GridBuilder, voxelize_chunks
from octvox.streaming.files import voxelize_files, voxelize_files_in_parts

__all__ = ["GridBuilder", "voxelize_chunks", "voxelize_files", "voxelize_files_in_parts"]
