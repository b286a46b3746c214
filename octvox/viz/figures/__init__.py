"""The pictures that need matplotlib. Import this only when one is asked for."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError(
        f"figures, PNG and GIF need matplotlib ({error}); install octvox's viz extra"
    ) from error

from octvox.viz.figures.histogram import histogram_figure
from octvox.viz.figures.panels import panels_figure
from octvox.viz.figures.sheet import png_of
from octvox.viz.figures.slices import slices_figure, slices_gif

__all__ = ["histogram_figure", "panels_figure", "png_of", "slices_figure", "slices_gif"]
