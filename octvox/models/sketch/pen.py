"""From strokes to an image: centred, scaled to fit, and drawn with a pen of one width."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

# Pillow's lines have hard edges, so they are drawn this many times larger and then averaged.
_FINER = 4
_MARGIN = 0.06


def drawn(
    points: NDArray[Any], starts: NDArray[np.intp], size: int, pen: float
) -> NDArray[np.uint8]:
    """(size, size) by y and x, where 255 is full ink. `pen` is the lines' width in pixels."""
    side, width = size * _FINER, max(round(pen * _FINER), 1)
    low, high = points.min(0).astype(float), points.max(0).astype(float)
    scale = side * (1 - 2 * _MARGIN) / ((high - low).max() or 1)
    placed = ((points - (low + high) / 2) * scale + side / 2).astype(int).tolist()

    image = Image.new("L", (side, side))
    canvas = ImageDraw.Draw(image)
    for first, end in itertools.pairwise([*starts.tolist(), len(placed)]):
        canvas.line(placed[first:end], 255, width)
        for tip in placed[first], placed[end - 1]:  # Without them a dot would leave no mark.
            canvas.circle(tip, (width - 1) / 2, 255)
    return np.asarray(image.reduce(_FINER))
