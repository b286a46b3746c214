"""PointNet, without its alignment nets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import equinox as eqx
import numpy as np
from jax import Array

from octvox.models.layers import Mode
from octvox.models.points.base import PointModel, Points
from octvox.models.points.layers import Head, Layer, layers, through
from octvox.models.recipe import Recipe

# The segmenter takes each point's own features from after this many layers.
_LOCAL_LAYERS = 2


class Network(eqx.Module):
    shared: list[Layer]
    joining: Layer | None
    head: Head

    def __call__(self, points: Array, mode: Mode) -> Array:
        *each, last = self.shared
        local = through(each[:_LOCAL_LAYERS], points, mode)
        whole = last.pooled(through(each[_LOCAL_LAYERS:], local, mode), mode)
        return self.head(self.joining.joined(local, whole, mode) if self.joining else whole, mode)


@dataclass(frozen=True, kw_only=True)
class PointNet(PointModel):
    """The same layers on each point, and then the maximum over the points.

    Attributes:
        widths: The layers before the maximum.
        hidden: The layers after it.
    """

    widths: tuple[int, ...] = (32, 64, 64, 512)
    hidden: tuple[int, ...] = (256, 128)
    views: int = 8

    recipe: ClassVar[Recipe] = Recipe(epochs=150, rate=3e-3, decay=0.05, smoothing=0.1, balance=0.5)
    builtin_settings: ClassVar[Mapping[str, Any]] = {
        "points": 256,
        "widths": (32, 32, 128),
        "hidden": (64,),
        "epochs": 20,
        "rate": 1e-2,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_counts("widths", "hidden")

    def inputs(self, points: Points) -> Points:
        return points

    def network(self, classes: int, rng: np.random.Generator) -> Network:
        widths = 3, *self.widths
        shared = layers(widths, rng)
        if not self.segments:
            return Network(shared, None, Head([widths[-1], *self.hidden], classes, 0.3, rng))
        local = widths[min(_LOCAL_LAYERS, len(shared) - 1)]
        joining = Layer(local + widths[-1], self.hidden[0], rng)
        return Network(shared, joining, Head(self.hidden, classes, 0, rng))


@dataclass(frozen=True, kw_only=True)
class PointNetSegmenter(PointNet):
    """The hidden layers work on each point's features, joined to the maximum."""

    hidden: tuple[int, ...] = (128, 64, 64)

    segments: ClassVar[bool] = True
    recipe: ClassVar[Recipe] = Recipe(epochs=300, batch=16, rate=5e-3, decay=0.05, balance=0.25)
    builtin_settings: ClassVar[Mapping[str, Any]] = {
        **PointNet.builtin_settings,
        "hidden": (64, 32),
    }
