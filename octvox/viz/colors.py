"""From values to colours. All the panels of a picture share one scale for each channel."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io.colours import white_of
from octvox.viz.layers import Layer
from octvox.voxels.attributes import fitting_reduction

NO_VALUE = (176, 180, 188)
_RAMP_STOPS = ["3b2a78", "2f5fb0", "1f9bb0", "4cc08a", "c4d655", "fbd94a"]
_FIRST_LABELS = ["3d7dd8", "f28a30", "3fae6a", "dd4b55", "9468cf", "e8c93c", "39bfd0", "e883bd"]
_MOST_LABELS = 64
_TALLIES = {"counts", "grid_counts", "hits", "passes"}


def _from_hex(colors: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer(bytes.fromhex("".join(colors)), np.uint8).reshape(-1, 3)


def _ramp(steps: int) -> NDArray[np.uint8]:
    stops, places = _from_hex(_RAMP_STOPS), np.linspace(0, len(_RAMP_STOPS) - 1, steps)
    mixed = [np.interp(places, range(len(stops)), channel) for channel in stops.T]
    return np.column_stack(mixed).round().astype(np.uint8)


def _distinct(count: int) -> NDArray[np.uint8]:
    """Past the first few, hues step by the golden angle."""
    shades = [(i * 0.381966 % 1, 0.35 + 0.17 * (i % 3), 0.55) for i in range(_MOST_LABELS)]
    more = np.array([colorsys.hls_to_rgb(*shade) for shade in shades]) * 255
    return np.concatenate([_from_hex(_FIRST_LABELS), more.astype(np.uint8)])[:count]


@dataclass(frozen=True, eq=False)
class Scale:
    """A palette for `labels`, or for the range from `low` to `high`.

    With no palette the values are (M, 3), and that range runs from black to full colour.
    """

    name: str
    low: float = 0
    high: float = 1
    palette: NDArray[np.uint8] | None = None
    labels: NDArray[Any] | None = None
    is_log: bool = False
    is_clipped: bool = False

    def codes(self, values: NDArray[Any]) -> NDArray[np.uint8]:
        """Each value's place in the palette, or the place past its end if it has none."""
        assert self.palette is not None
        places: NDArray[Any]
        if self.labels is not None:
            places = np.searchsorted(self.labels, values)
        else:
            places = self._fractions(values) * (len(self.palette) - 1) + 0.5
        return np.where(np.isfinite(values), places, len(self.palette)).astype(np.uint8)

    def colors(self, values: NDArray[Any]) -> NDArray[np.uint8]:
        if self.palette is not None:
            return np.vstack([self.palette, NO_VALUE]).astype(np.uint8)[self.codes(values)]
        is_known = np.isfinite(values).all(axis=1, keepdims=True)
        return np.where(is_known, self._fractions(values) * 255 + 0.5, NO_VALUE).astype(np.uint8)

    def _fractions(self, values: NDArray[Any]) -> NDArray[np.float64]:
        if self.low == self.high:
            return np.full(values.shape, 0.3)
        # Halves, whose difference cannot overflow.
        spread: Any = np.log if self.is_log else lambda value: value / 2
        within = values.astype(np.float64).clip(self.low, self.high)
        low, high = spread(self.low), spread(self.high)
        return np.asarray((spread(within) - low) / (high - low))


def scale_for(name: str, parts: Sequence[NDArray[Any]]) -> Scale:
    values = np.concatenate(parts)
    known = values[np.isfinite(values)]
    if values.ndim == 2:
        return (
            Scale(name, -1, 1) if name == "normals" else Scale(name, 0, max(map(white_of, parts)))
        )
    if name not in _TALLIES and any(fitting_reduction(name, p.dtype) == "mode" for p in parts):
        labels = np.unique(known)
        if 0 < len(labels) <= _MOST_LABELS:
            palette = _ramp(len(labels)) if name == "depth" else _distinct(len(labels))
            return Scale(name, palette=_distinct(1) if len(labels) == 1 else palette, labels=labels)
    ordered = np.sort(known.astype(np.float64)) if len(known) else np.zeros(1)
    least, most, strays = ordered[0], ordered[-1], len(ordered) // 200
    if name in _TALLIES:
        return Scale(name, least, most, _ramp(255), is_log=bool(0 < least < most / 50))
    # A few strays must not take up the whole palette.
    low, high = ordered[strays], ordered[-1 - strays]
    if low == high or high / 2 - low / 2 > 0.8 * (most / 2 - least / 2):
        return Scale(name, least, most, _ramp(255))
    return Scale(name, low, high, _ramp(255), is_clipped=True)


def channels_of(layer: Layer, up: int) -> dict[str, NDArray[Any]]:
    normals = {} if layer.normals is None else {"normals": layer.normals}
    return {"height": layer.centers[:, up], **normals, **layer.channels}


def usual_channel(layer: Layer) -> str:
    if "rgb" in layer.channels and layer.channels["rgb"].any():  # LAS has zeros for no colour.
        return "rgb"
    is_adaptive = layer.depth is not None and len(np.unique(layer.finest().channels["depth"])) > 1
    return "depth" if is_adaptive else "height"


def painted(
    layers: Sequence[Layer], color: str | None, up: int
) -> list[tuple[Scale, NDArray[Any]]]:
    """Each layer's scale and values. One that lacks the channel keeps its usual one."""
    channels = [channels_of(layer, up) for layer in layers]
    if color is not None and not any(color in each for each in channels):
        choices = list(dict.fromkeys(name for each in channels for name in each))
        raise ValueError(f"the colour must be one of {choices}, not {color!r}")
    names = [
        color if color is not None and color in each else usual_channel(layer)
        for layer, each in zip(layers, channels, strict=True)
    ]
    values = [each[name] for name, each in zip(names, channels, strict=True)]
    scales = {
        name: scale_for(name, [v for own, v in zip(names, values, strict=True) if own == name])
        for name in set(names)
    }
    return [(scales[name], own) for name, own in zip(names, values, strict=True)]
