"""Drawing layers with NumPy alone, by stamping sprites into a depth buffer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.viz.camera import Camera
from octvox.viz.colors import Scale
from octvox.viz.layers import Layer
from octvox.viz.sprites import LIGHT, ball, box, lit, outline

NORMAL_LENGTH = 0.09  # Of the camera's radius, beyond the wall of a box.
_FINE = 2  # Samples along the side of a pixel.
_MARGIN = 16
_STAMPS_AT_ONCE = 1 << 19
_EMPTY = np.iinfo(np.int64).min


class _Marks(NamedTuple):
    """Balls of a radius in samples, or else boxes of one size. Places are in the screen's frame."""

    places: NDArray[np.float64]
    colors: NDArray[Any]
    half: NDArray[np.float64]
    radius: float = 0
    is_hollow: bool = False


def render(
    layers: Sequence[Layer], colors: Sequence[NDArray[np.uint8]], camera: Camera, side: int
) -> list[NDArray[np.uint8]]:
    """An RGB image of each layer on white, all in one frame of at most `side` pixels each way."""
    samples = side * _FINE
    panels = [_marks(*each, camera, samples) for each in zip(layers, colors, strict=True)]
    corners = [
        extreme(marks.places, axis=0) + sign * np.abs(camera.rotation) @ marks.half
        for panel in panels
        for marks in panel
        for extreme, sign in ((np.min, -1), (np.max, 1))
    ] or [np.zeros(3)]
    low, high = np.min(corners, axis=0), np.max(corners, axis=0)
    zoom = (samples - 2 * _MARGIN) / max(*(high - low)[:2], 0.1)
    # No narrower or flatter than leaves room for a caption.
    pixels = np.ceil(((high - low)[:2] * zoom + 2 * _MARGIN) / _FINE)
    width, height = pixels.clip([0.7 * side, 0.4 * side], side).astype(int) * _FINE
    frame = (low + high) / 2, zoom, (height, width)
    return [_shrunk(_drawn(panel, camera.rotation, *frame)) for panel in panels]


def _marks(layer: Layer, colors: NDArray[Any], camera: Camera, samples: int) -> list[_Marks]:
    if not len(layer.centers):
        return []
    places = camera.near_zero(layer.centers) @ camera.rotation.T
    halves = layer.halves / camera.radius
    normals = None if layer.normals is None else layer.normals @ camera.rotation.T
    if not layer.side.any():
        if normals is not None:
            # Lit from the side that shows, since a normal's sign may mean nothing.
            facing = np.where(normals[:, 2] < 0, -1, 1) * (normals @ LIGHT)
            colors = colors * lit(np.where(normals.any(axis=1), facing, 1))[:, None]
        marks = [_Marks(places, colors, halves[0], max(layer.point_radius * samples, 1.5))]
    else:
        depth = np.zeros(len(places)) if layer.depth is None else layer.depth
        marks, solid_from = [], layer.solid_from
        for level in np.unique(depth):
            rows = np.flatnonzero(depth == level)
            marks.append(_Marks(places[rows], colors[rows], halves[rows[0]], 0, level < solid_from))
    rows = layer.rows_with_normals() if layer.shows_normals else np.empty(0, int)
    if len(rows) and normals is not None and layer.normals is not None:
        steps = np.linspace(0, 1, 96)[:, None, None]
        lengths = NORMAL_LENGTH + halves[rows].max(axis=1, keepdims=True)
        lines = places[rows] + steps * lengths * normals[rows]
        inks = np.tile(Scale("normals", -1, 1.3).colors(layer.normals[rows]), (len(steps), 1))
        marks.append(_Marks(lines.reshape(-1, 3), inks, np.zeros(3), 1.5))
    return marks


def _drawn(
    panel: Sequence[_Marks],
    rotation: NDArray[np.float64],
    middle: NDArray[np.float64],
    zoom: float,
    shape: tuple[int, int],
) -> NDArray[np.float32]:
    height, width = shape
    # A sample's word holds its nearness, then its mark, then its brightness. The greatest wins.
    words, first = np.full(height * width, _EMPTY), 0
    for marks in panel:
        boxed = outline if marks.is_hollow else box
        sprite = ball(marks.radius) if marks.radius else boxed(marks.half * zoom, rotation)
        x, y, z = ((marks.places - middle) * zoom).T
        spots = (height / 2 - y).astype(np.int64) * width + (width / 2 + x).astype(np.int64)
        own = _word(z) + ((first + np.arange(len(z))) << 8)
        offsets = sprite.right - sprite.up * width
        stamp = _word(sprite.nearness) + (sprite.brightness * 255).astype(np.int64)
        step = max(_STAMPS_AT_ONCE // len(offsets), 1)
        for start in range(0, len(z), step):
            some = slice(start, start + step), None
            np.maximum.at(words, (spots[some] + offsets).ravel(), (own[some] + stamp).ravel())
        first += len(z)

    image = np.full((height * width, 3), 255, np.float32)
    is_filled = words != _EMPTY
    if panel:
        nearness = np.where(is_filled, words >> 32, 0).reshape(shape) / 256
        shade = _openness(nearness, is_filled.reshape(shape)).ravel()[is_filled]
        words = words[is_filled]
        colors = np.concatenate([marks.colors for marks in panel]).astype(np.float32)
        image[is_filled] = colors[words >> 8 & 0xFFFFFF] * (shade * (words & 255) / 255)[:, None]
    return image.reshape(height, width, 3)


def _word(nearness: NDArray[Any]) -> NDArray[np.int64]:
    return np.asarray(nearness * 256, np.int64) << 32


def _openness(nearness: NDArray[Any], is_filled: NDArray[np.bool_]) -> NDArray[Any]:
    """Darkens what lies behind its surroundings, which is how a bare cloud shows its shape."""
    openness = np.ones(nearness.shape)
    for reach in (max(nearness.shape) // 250 + 1, max(nearness.shape) // 50 + 1):
        around = _box_sums(nearness, reach) / np.maximum(_box_sums(is_filled, reach), 1)
        behind = (around - nearness).clip(0) / (2 * reach)
        openness *= 1 - 0.3 * behind / (1 + behind)
    return openness


def _box_sums(image: NDArray[Any], reach: int) -> NDArray[Any]:
    side = 2 * reach + 1
    sums = np.pad(image, (reach + 1, reach)).cumsum(axis=0).cumsum(axis=1)
    rows = sums[side:] - sums[:-side]
    return np.asarray(rows[:, side:] - rows[:, :-side])


def _shrunk(image: NDArray[np.float32]) -> NDArray[np.uint8]:
    total = sum(image[row::_FINE, column::_FINE] for row, column in np.ndindex(_FINE, _FINE))
    return np.asarray(total / _FINE**2 + 0.5).astype(np.uint8)
