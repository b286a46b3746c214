"""Colour, which comes in the range of the file that it was read from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

CHANNELS = ("red", "green", "blue")


def colour_of(features: Mapping[str, NDArray[Any]]) -> NDArray[Any] | None:
    """The feature "rgb", if it is three numbers a row."""
    rgb = features.get("rgb")
    return rgb if rgb is not None and rgb.shape[1:] == (3,) and rgb.dtype.kind in "iuf" else None


def white_of(values: NDArray[Any]) -> int:
    """The value of full brightness. Types do not tell: means are floats, and LAS may hold bytes."""
    brightest = float(values.max(initial=0, where=np.isfinite(values)))
    if values.dtype.kind == "f" and brightest <= 1:
        return 1
    return 255 if brightest <= 255 else 65535


def as_fractions(values: NDArray[Any]) -> NDArray[np.float64]:
    """From 0 to 1. NaN is black."""
    return np.nan_to_num(values.astype(np.float64) / white_of(values), copy=False).clip(0, 1)


def as_bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    if values.dtype == np.uint8:
        return values
    return np.rint(as_fractions(values) * 255).astype(np.uint8)
