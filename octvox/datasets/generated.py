"""The built-in data: shapes to classify and chairs to segment, made from a seed."""

from collections.abc import Sequence

import numpy as np

from octvox.checks import as_count
from octvox.datasets.dataset import Dataset, Split
from octvox.datasets.shapes import CHAIR_PARTS, SHAPES, random_chair, random_shape


def generated_shapes(
    train: int = 600, test: int = 150, *, classes: Sequence[str] | None = None, seed: int = 0
) -> Dataset:
    """Meshes of boxes, cones, cylinders, spheres, tables and tori, with z up.

    Each has its own proportions and lean, and is turned any way about z.

    Args:
        train, test: How many shapes each split has. The classes take turns.
        classes: Only these, in this order.
        seed: The same seed gives the same shapes, and more shapes start with the same ones.
    """
    kinds = tuple(SHAPES if classes is None else classes)
    if not kinds or not set(kinds) <= set(SHAPES):
        raise ValueError(f"classes must be among {', '.join(SHAPES)}, not {classes!r}")

    def split(name: str, count: int) -> Split:
        rng = split_generator(name, seed)
        labels = np.arange(as_count(count, name)) % len(kinds)
        meshes = [random_shape(kinds[label], rng) for label in labels]
        return Split(meshes, labels, [f"{name} shape {row}" for row in range(count)])

    return Dataset("generated shapes", kinds, split("train", train), split("test", test))


def generated_parts(
    train: int = 120, test: int = 30, *, points: int = 1024, seed: int = 0
) -> Dataset:
    """Clouds of chairs, with normals, each point labelled as back, seat, leg or arm.

    They stand on z and face +x. About half have arms. `train` and `test` count the chairs.
    """
    points = as_count(points, "points", least=1)

    def split(name: str, count: int) -> Split:
        rng = split_generator(name, seed)
        chairs = [random_chair(points, rng) for _ in range(as_count(count, name))]
        return Split(chairs, None, [f"{name} chair {row}" for row in range(count)])

    return Dataset("generated parts", CHAIR_PARTS, split("train", train), split("test", test))


def split_generator(split: str, seed: int) -> np.random.Generator:
    """One for each split, so that the size of one does not change the other."""
    return np.random.default_rng([as_count(seed, "seed"), split == "test"])
