"""The built-in sketches: a few kinds of doodle in a shaky hand, made from a seed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from octvox.checks import as_count
from octvox.datasets.dataset import Dataset, Split
from octvox.datasets.generated import split_generator
from octvox.datasets.sketches.drawing import Drawing

# Each stroke is a list of points x + iy, about a unit across, with y downward.
type Strokes = list[ArrayLike]


def _arc(first: float = 0, last: float = 1, points: int = 16) -> NDArray[np.complex128]:
    """Of the unit circle, in turns, clockwise from the right."""
    return np.exp(2j * np.pi * np.linspace(first, last, points))


def _face(rng: Generator) -> Strokes:
    eyes = [x - 0.3j + rng.uniform(0.03, 0.15) * _arc(points=6) for x in (-0.35, 0.35)]
    return [_arc(), *eyes, rng.uniform(0.45, 0.7) * _arc(0.08, 0.42, 6)]


def _fish(rng: Generator) -> Strokes:
    belly, tail = rng.uniform(0.35, 0.65, 2) * 1j
    body = _arc().real + belly * _arc().imag
    return [body, [1, 1.6 - tail, 1.6 + tail, 1], [-0.6 - 0.1j]]


def _house(rng: Generator) -> Strokes:
    floor, peak, door = rng.uniform([1, 0.6, -0.6], [1.8, 1.3, 0.6])
    walls = np.array([-1, -1, 1, 1]) + 1j * floor * np.array([0, 1, 1, 0])
    return [walls, [-1.1, -peak * 1j, 1.1, -1.1], door + 0.25 * walls.conj() + 1j * floor]


def _ladder(rng: Generator) -> Strokes:
    half, heights = rng.uniform(0.25, 0.5), np.linspace(-0.75j, 0.75j, rng.integers(3, 7))
    return [[x - 1j, x + 1j] for x in (-half, half)] + [[y - half, y + half] for y in heights]


def _star(rng: Generator) -> Strokes:
    if rng.random() < 0.5:
        return [_arc(-0.25, 1.75, 6)]  # Twice round, crossing itself.
    return [_arc(-0.25, 0.75, 11) * np.resize([1, rng.uniform(0.35, 0.5)], 11)]


def _sun(rng: Generator) -> Strokes:
    radius, rays = rng.uniform(0.35, 0.6), _arc(points=int(rng.integers(7, 13)))[1:]
    return [radius * _arc(), *([(radius + 0.1) * ray, ray] for ray in rays)]


DOODLES: dict[str, Callable[[Generator], Strokes]] = {
    "face": _face,
    "fish": _fish,
    "house": _house,
    "ladder": _ladder,
    "star": _star,
    "sun": _sun,
}


def generated_sketches(train: int = 600, test: int = 150, *, seed: int = 0) -> Dataset:
    """Drawings of faces, fish, houses, ladders, stars and suns.

    Args:
        train, test: How many drawings each split has. The classes take turns.
        seed: The same seed gives the same drawings, and more drawings start with the same ones.
    """
    kinds = tuple(DOODLES)

    def split(name: str, count: int) -> Split:
        rng = split_generator(name, seed)
        labels = np.arange(as_count(count, name)) % len(kinds)
        drawings = [_by_hand(DOODLES[kinds[label]](rng), rng) for label in labels]
        return Split(drawings, labels, [f"{name} sketch {row}" for row in range(count)])

    return Dataset("generated sketches", kinds, split("train", train), split("test", test))


def _by_hand(strokes: Strokes, rng: Generator) -> Drawing:
    """Leaning, stretched, facing either way, and with every point a little off."""
    lean, width = np.exp(1j * rng.normal(0, 0.12)), rng.uniform(0.8, 1.25) * rng.choice([-1, 1])

    def shaky(stroke: ArrayLike) -> list[NDArray[Any]]:
        points = np.asarray(stroke) * lean
        points += rng.normal(0, 0.03, (len(points), 2)) @ [1, 1j]
        return [points.real * width, points.imag]

    return Drawing.of(map(shaky, strokes))
