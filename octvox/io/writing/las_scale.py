"""Coordinates as the 32-bit integers of LAS."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

_INT32 = np.iinfo(np.int32)
_USUAL_DIGITS, _FEWEST_DIGITS, _MOST_DIGITS = 3, 2, 300


def quantise(
    points: NDArray[Any], source: Any
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int32]]:
    """The scales, offsets and integers. The first two are those of the source header, if any."""
    if not np.isfinite(points).all():
        row = int(np.isfinite(points).all(axis=1).argmin())
        raise ValueError(
            f"LAS cannot hold NaN or infinity, as in row {row}; drop such rows, or write .ply"
        )
    if source is None:
        scales, offsets = np.array([_choose(values) for values in points.T]).T
    else:
        scales, offsets = np.array([source.scales, source.offsets], np.float64)
    integers = np.empty(points.shape, np.int32, order="F")
    for axis, name in enumerate("xyz"):
        steps = _steps(points[:, axis], scales[axis], offsets[axis])
        if len(steps) and not _INT32.min <= steps.min() <= steps.max() <= _INT32.max:
            # The header may be that of one tile among many. Whole steps keep its lattice.
            offsets[axis] += np.rint(steps.min() / 2 + steps.max() / 2) * scales[axis]
            steps = _steps(points[:, axis], scales[axis], offsets[axis])
        if (is_out := ~((steps >= _INT32.min) & (steps <= _INT32.max))).any():
            raise ValueError(
                f"{name} = {points[is_out.argmax(), axis]} does not fit 32 bits at the header's "
                f"scale of {scales[axis]} and offset of {offsets[axis]}"
            )
        integers[:, axis] = steps
    return scales, offsets, integers


def _choose(values: NDArray[Any]) -> tuple[float, float]:
    """A round offset, and the coarsest power of ten that loses nothing or the finest that fits."""
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    if low == high:
        return 10.0**-_USUAL_DIGITS, low
    offset = round(low / 2 + high / 2, -math.floor(math.log10(min(high - low, 1))))
    reach = max(high - offset, offset - low)
    finest = min(math.floor(math.log10(_INT32.max - 1) - math.log10(reach)), _MOST_DIGITS)
    for digits in range(min(_USUAL_DIGITS, finest), finest + 1):
        scale = float(f"1e{-digits}")
        if _is_exact(values[:1000], scale, offset) and _is_exact(values, scale, offset):
            return scale, offset
    if finest < _FEWEST_DIGITS:
        raise ValueError(
            f"coordinates from {low:g} to {high:g} do not fit the 32 bits of LAS even in steps "
            f"of {10.0**-_FEWEST_DIGITS}; write .ply"
        )
    return scale, offset


def _is_exact(values: NDArray[Any], scale: float, offset: float) -> bool:
    """Whether the values read back, to within the rounding of the reader's float64 arithmetic."""
    read = _steps(values, scale, offset) * scale + offset
    rounding = 2 * np.spacing(max(abs(offset), np.abs(read).max()))
    return bool((np.abs(read.astype(values.dtype) - values) <= rounding).all())


def _steps(values: NDArray[Any], scale: float, offset: float) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        return np.rint((values.astype(np.float64, copy=False) - offset) / scale)
