"""PointNet++, with one radius at each level."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from octvox.models.layers import Mode
from octvox.models.points.base import PointModel, Points
from octvox.models.points.grouping import Level, group
from octvox.models.points.layers import Head, Layer, layers, through
from octvox.models.points.products import product, rows_of
from octvox.models.recipe import Recipe


def abstract(stack: Sequence[Layer], x: Array, level: Level, radius: float, mode: Mode) -> Array:
    """A PointNet on each ball. The first three channels, in and out, are positions."""
    first, *middle, last = stack
    # The first layer is linear, so it can take each point once, and the centre off afterwards.
    weight = first.weight.at[:3].divide(radius)
    balls = rows_of(product(x, weight), level.members) - (level.centres @ weight[:3])[:, :, None]
    features = last.pooled(through(middle, first.finish(balls, mode), mode), mode)
    return jnp.concatenate([level.centres, features], -1)


def interpolate(x: Array, level: Level) -> Array:
    """From the centres to the finer points, by inverse squared distance."""
    assert level.sources is not None
    assert level.distances is not None
    weights = 1 / (jnp.square(level.distances) + 1e-8)
    return (rows_of(x, level.sources) * (weights / weights.sum(-1, keepdims=True))[..., None]).sum(
        2
    )


class Network(eqx.Module):
    down: list[list[Layer]]
    top: list[Layer]
    up: list[list[Layer]]
    head: Head
    radii: tuple[float, ...] = eqx.field(static=True)

    def __call__(self, inputs: tuple[Array, list[Level]], mode: Mode) -> Array:
        points, levels = inputs
        features = [points]
        for stack, level, radius in zip(self.down, levels, self.radii, strict=True):
            features.append(abstract(stack, features[-1], level, radius, mode))
        x = self.top[-1].pooled(through(self.top[:-1], features[-1], mode), mode)
        if self.up:
            (first, second), *finer = self.up
            x = second(first.joined(features.pop(), x, mode), mode)
            for stack, level in zip(finer, levels[::-1], strict=True):
                x = through(
                    stack, jnp.concatenate([features.pop(), interpolate(x, level)], -1), mode
                )
        return self.head(x, mode)


@dataclass(frozen=True, kw_only=True)
class PointNet2(PointModel):
    """Small PointNets on balls about farthest points, level by level, and then one on them all.

    Attributes:
        centres, radii, neighbours: Each level's balls: how many, how large, and the most in each.
        width: The first level has layers of this, this and twice this. Each later one doubles.
        hidden: The layers before the logits.
    """

    centres: tuple[int, ...] = (128, 32)
    radii: tuple[float, ...] = (0.25, 0.5)
    neighbours: tuple[int, ...] = (16, 16)
    width: int = 32
    hidden: tuple[int, ...] = (256, 128)
    views: int = 8

    recipe: ClassVar[Recipe] = Recipe(epochs=150, rate=3e-3, decay=0.05, smoothing=0.1, balance=0.5)
    builtin_settings: ClassVar[Mapping[str, Any]] = {
        "points": 256,
        "centres": (64, 16),
        "radii": (0.35, 0.7),
        "neighbours": (8, 8),
        "width": 16,
        "hidden": (64,),
        "epochs": 15,
        "rate": 1e-2,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_counts("centres", "neighbours", "width", "hidden")
        if not len(self.centres) == len(self.radii) == len(self.neighbours):
            raise ValueError("centres, radii and neighbours must each have one value a level")
        if any(fine < coarse for fine, coarse in itertools.pairwise([self.points, *self.centres])):
            raise ValueError(f"centres must fall from {self.points} points, not be {self.centres}")
        if min(self.radii) < 1e-6:
            raise ValueError(f"radii must be at least 1e-6, not {self.radii}")

    def inputs(self, points: Points) -> tuple[Points, list[Level]]:
        balls = self.centres, self.radii, self.neighbours
        return points, group(points, *balls, with_sources=self.segments)

    def network(self, classes: int, rng: np.random.Generator) -> Network:
        *widths, widest = (self.width << level for level in range(len(self.centres) + 1))
        channels = [3, *(3 + 2 * width for width in widths)]  # At each level, the cloud first.
        down = [layers([c, w, w, 2 * w], rng) for c, w in zip(channels[:-1], widths, strict=True)]
        top = layers([channels[-1], widest, 2 * widest, 4 * widest], rng)
        up, carried = [], 4 * widest
        if self.segments:
            for skipped, width in zip(
                channels[::-1], [widest, widest, *widths[:0:-1]], strict=True
            ):
                up.append(layers([skipped + carried, width, width], rng))
                carried = width
        head = Head([carried, *self.hidden], classes, 0 if self.segments else 0.3, rng)
        return Network(down, top, up, head, self.radii)


@dataclass(frozen=True, kw_only=True)
class PointNet2Segmenter(PointNet2):
    """Features go back to each finer level from its three nearest centres."""

    hidden: tuple[int, ...] = (64,)

    segments: ClassVar[bool] = True
    recipe: ClassVar[Recipe] = Recipe(epochs=300, batch=16, rate=5e-3, decay=0.05, balance=0.25)
    builtin_settings: ClassVar[Mapping[str, Any]] = {
        **PointNet2.builtin_settings,
        "hidden": (32,),
        "epochs": 30,
    }
