"""O-CNN (Wang and others, 2017): a network on the occupied cells of an octree, level by level."""

from octvox.models.ocnn.cells import convolve, neighbour_tables, occupied_cells, pool
from octvox.models.ocnn.classifier import OCNN

__all__ = ["OCNN", "convolve", "neighbour_tables", "occupied_cells", "pool"]
