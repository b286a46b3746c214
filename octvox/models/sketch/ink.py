"""Telling the ink in a photo from the paper, its shadows and the desk around it."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from octvox.models.sketch.images import SIDE

type Mask = NDArray[np.bool_]

# A dark patch wider than this is taken for a shadow.
_WIDEST_LINE = SIDE // 8 + 1
# Under this share of the paper's brightest, a wide patch is no shadow, but desk or solid ink.
_DEEPEST_SHADOW = 0.35
# Darkness is the share of the light that a pixel lacks, beside the paper around it.
_DARKEST_PAPER, _FAINTEST_INK = 0.3, 0.07
_NOISE_DEVIATIONS = 6
# Marks fainter than this share of the strong ink are ruling, smudges or a line's blurred edge.
_SHARE_OF_STRONG = 0.4
_RIM = 7


def find_ink(planes: NDArray[np.float32]) -> Mask:
    """(H, W), from (C, H, W) colours. It is all false if nothing stands out from the noise."""
    planes = ndimage.gaussian_filter(planes, 0.8, axes=(1, 2))
    paper = np.stack([_without_lines(plane) for plane in planes])
    lit = paper.min(0) >= _DEEPEST_SHADOW * paper.min(0).max()
    sheet = _sheet(lit)

    # A coloured pen is dark in at least one channel, though it may be light in grey.
    darkness = ((paper - planes) / np.maximum(paper, 0.05)).max(0)
    on_paper = sheet & lit
    if 2 * np.count_nonzero(on_paper & (darkness < _DARKEST_PAPER)) <= sheet.sum():
        return np.zeros_like(sheet)  # What is dark here is the ground between light lines.
    darkness -= np.median(darkness[on_paper])
    noise = 1.48 * np.median(np.abs(darkness[on_paper]))
    ink = on_paper & (darkness > max(_FAINTEST_INK, _NOISE_DEVIATIONS * noise))
    if ink.any():
        ink &= darkness > _SHARE_OF_STRONG * np.quantile(darkness[ink], 0.9)
    return np.asarray(ink | (sheet & ~lit))


def _without_lines(plane: NDArray[np.float32]) -> NDArray[np.float32]:
    """A closing, which keeps a shadow's sharp edge where a blur would turn it into ink."""
    margin = _WIDEST_LINE // 2
    # Carried on outward, even a sliver of desk is too wide for a line.
    closed = ndimage.grey_closing(np.pad(plane, margin, "edge"), _WIDEST_LINE)
    return np.asarray(closed[margin:-margin, margin:-margin])


def _sheet(lit: Mask) -> Mask:
    """The largest light patch, with all that it surrounds, less its rim."""
    patches, _ = ndimage.label(lit)
    largest = patches == np.bincount(patches[lit]).argmax()
    return np.asarray(ndimage.minimum_filter(ndimage.binary_fill_holes(largest), 2 * _RIM + 1))
