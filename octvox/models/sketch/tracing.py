"""From a photo back to strokes, so that the pen's width and the drawing's place do not matter."""

import numpy as np
from scipy import ndimage
from skimage.measure import find_contours
from skimage.morphology import skeletonize

from octvox.datasets.dataset import Item
from octvox.datasets.sketches.drawing import Drawing
from octvox.io import PointCloud
from octvox.models.sketch.images import SIDE, as_planes
from octvox.models.sketch.ink import Mask, find_ink

_SMALLEST_DRAWING = SIDE / 32
# As shares of the longest mark: a mark that is surely drawn, and how near a dot must be to those.
_LINE, _NEAR = 0.12, 0.08


def as_drawing(item: Item) -> Drawing:
    """A drawing as it is, or the lines in an image of dark ink on a light ground."""
    if isinstance(item, Drawing):
        return item
    if isinstance(item, PointCloud):
        raise ValueError("sketch takes a drawing or an image, not a cloud or a mesh")
    ink = _without_specks(find_ink(as_planes(np.asarray(item))))
    if not ink.any():
        raise ValueError("found no drawing in the image; it needs dark ink on a light ground")
    # A contour this close to 1 runs through the middles of the skeleton's pixels.
    lines = find_contours(np.pad(skeletonize(_hollowed(ink)), 1), 0.99, fully_connected="high")
    return Drawing.of(line.T[::-1] for line in lines)


def _hollowed(ink: Mask) -> Mask:
    """A filled patch is left with its outline, since its skeleton would be a dot or a twig."""
    depth = ndimage.distance_transform_edt(ink)
    half_pen = np.median(depth[skeletonize(ink)])
    return np.asarray(ink & (depth <= 3 * half_pen))


def _without_specks(ink: Mask) -> Mask:
    """A small mark stays only if it is near the lines, and about as wide as the pen."""
    marks, count = ndimage.label(ink, np.ones((3, 3)))
    boxes = np.array([[(s.start, s.stop) for s in box] for box in ndimage.find_objects(marks)])
    lows, highs = boxes.reshape(count, 2, 2).transpose(2, 0, 1)  # Each is (marks, 2).
    lengths = (highs - lows).max(1)
    if (longest := lengths.max(initial=0)) < _SMALLEST_DRAWING:
        return np.zeros_like(ink)

    is_line = lengths >= _LINE * longest
    low, high = lows[is_line].min(0) - _NEAR * longest, highs[is_line].max(0) + _NEAR * longest
    is_near = ((highs > low) & (lows < high)).all(1)
    lines = np.isin(marks, 1 + np.flatnonzero(is_line))
    pen = lines.sum() / skeletonize(lines).sum()
    is_dot = np.bincount(marks[ink])[1:] >= pen**2 / 2
    return np.isin(marks, 1 + np.flatnonzero(is_line | (is_near & is_dot)))
