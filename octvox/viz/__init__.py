"""Pictures of clouds, meshes, grids and trees: figures, GIFs, and a page to turn them in."""

from octvox.viz.notebook import notebook_html
from octvox.viz.pictures import plot, view

__all__ = ["notebook_html", "plot", "view"]
