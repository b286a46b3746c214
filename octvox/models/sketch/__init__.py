"""A classifier of line drawings, from their strokes or from a photo."""

try:
    import PIL  # noqa: F401
    import scipy  # noqa: F401
    import skimage  # noqa: F401
except ImportError as error:
    raise ImportError(
        f"sketch needs Pillow, SciPy and scikit-image ({error}); install octvox's models extra"
    ) from error

from octvox.models.sketch.images import read_image
from octvox.models.sketch.model import Sketch
from octvox.models.sketch.tracing import as_drawing

__all__ = ["Sketch", "as_drawing", "read_image"]
