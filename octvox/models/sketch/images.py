"""Photos and scans of any size and kind, brought to one form."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

# The longer side at which ink is looked for. A ballpoint's line on a whole sheet is a pixel wide.
SIDE = 1024
_FORMATS = "JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "GIF", "PPM"
_LEAST_SIDE = 8


def read_image(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Upright, and at most 1,024 pixels a side: (H, W, 4) bytes, or (H, W) for deep greys."""
    with open(path, "rb") as file:
        try:
            image = Image.open(file, formats=_FORMATS)
            image.draft(None, (SIDE, SIDE))  # A JPEG can be decoded straight to a smaller size.
            # Converting 16 bits to 8 would clip them, and not scale them.
            small = ImageOps.exif_transpose(image).convert("F" if image.mode[0] in "IF" else "RGBA")
        except UnidentifiedImageError as error:
            raise ValueError(
                f"{path} is no image in one of the formats {', '.join(_FORMATS)}; "
                "sketch takes those and .ndjson, and no clouds or meshes"
            ) from error
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise ValueError(f"cannot read {path}: {error}") from error
    small.thumbnail((SIDE, SIDE), Image.Resampling.BOX)
    return np.asarray(small)


def as_planes(image: NDArray[Any]) -> NDArray[np.float32]:
    """(1 or 3, H, W) from 0 to 1, with `SIDE` as the longer side, and white where it was clear."""
    pixels = np.atleast_3d(image)
    if (
        pixels.ndim != 3
        or pixels.shape[2] not in range(1, 5)
        or min(pixels.shape[:2]) < _LEAST_SIDE
    ):
        raise ValueError(
            f"an image must be (H, W), or (H, W, C) with up to 4 channels, "
            f"and at least {_LEAST_SIDE} pixels a side, not {image.shape}"
        )
    if not 0 <= pixels.min() <= pixels.max() < np.inf:
        raise ValueError("an image's values must be finite, with 0 for black")
    planes = np.divide(pixels.transpose(2, 0, 1), pixels.max() or 1, dtype=np.float32)
    if len(planes) in (2, 4):
        planes = 1 - (1 - planes[:-1]) * planes[-1]
    size, resampling = (SIDE, SIDE), Image.Resampling.BILINEAR
    return np.array([ImageOps.contain(Image.fromarray(p), size, resampling) for p in planes])
