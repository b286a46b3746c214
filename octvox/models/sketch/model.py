"""A 2D network on a small image of the strokes, drawn afresh for each batch."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import equinox as eqx
import numpy as np
from jax import Array
from jax.nn import relu
from numpy.typing import NDArray

from octvox.checks import as_count, as_length
from octvox.datasets.dataset import Dataset, Item
from octvox.datasets.sketches.doodles import generated_sketches
from octvox.datasets.sketches.drawing import Drawing
from octvox.models.layers import BatchNorm, Conv, Dense, Mode, dropout, max_pool
from octvox.models.model import Batch, NeuralModel
from octvox.models.recipe import Recipe
from octvox.models.sketch.distortions import distorted, in_view
from octvox.models.sketch.pen import drawn
from octvox.models.sketch.tracing import as_drawing


def _pools(widths: tuple[int, ...]) -> tuple[int, ...]:
    """The convolutions that have a pool before them."""
    return tuple(n for n in range(1, len(widths)) if widths[n] > widths[n - 1])


class SketchNetwork(eqx.Module):
    convs: list[Conv]
    norms: list[BatchNorm]
    logits: Dense
    pools: tuple[int, ...] = eqx.field(static=True)

    def __init__(self, widths: tuple[int, ...], classes: int, rng: np.random.Generator):
        self.convs = [Conv(1, widths[0], (5, 5), rng, stride=2, bias=False)]
        self.convs += [Conv(*pair, (3, 3), rng, bias=False) for pair in itertools.pairwise(widths)]
        self.norms = [BatchNorm(width) for width in widths]
        self.logits = Dense(widths[-1], classes, rng, gain=0.1)
        self.pools = _pools(widths)

    def __call__(self, images: Array, mode: Mode) -> Array:
        x = images[..., None] / 255
        for number, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            x = relu(norm(conv(max_pool(x) if number in self.pools else x), mode))
        return self.logits(dropout(x.mean((1, 2)), 0.2, mode))


@dataclass(frozen=True, kw_only=True)
class Sketch(NeuralModel):
    """A photo is traced into strokes first, so the network sees one kind of image.

    Attributes:
        size: The side of that image, in pixels.
        pen: The width of its lines, in pixels.
        widths: The channels of each convolution. A pool comes before each that widens.
        jitter: Scales the random distortion of the strokes in training.
        mirror: Whether a drawing means the same in a mirror, as letters and arrows do not.
    """

    views: int = 6
    size: int = 48
    pen: float = 1.25
    widths: tuple[int, ...] = (24, 48, 48, 96, 96)
    jitter: float = 1.0
    mirror: bool = True

    reads_drawings: ClassVar[bool] = True
    recipe: ClassVar[Recipe] = Recipe(epochs=60, batch=32, rate=4e-3, decay=0.05, smoothing=0.1)
    builtin_settings: ClassVar[Mapping[str, Any]] = {
        "size": 32,
        "widths": (16, 32, 32, 64),
        "epochs": 8,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_counts("widths")
        as_count(self.size, "size", least=2 << len(_pools(self.widths)))
        as_length(self.jitter, "jitter")
        if not 0 < self.pen < self.size:
            raise ValueError(f"pen must be above 0 and under the size, not {self.pen}")

    def builtin_data(self) -> Dataset:
        return generated_sketches()

    def prepare(self, item: Item) -> Drawing:
        return as_drawing(item)

    def encode(self, items: Sequence[Drawing], rng: np.random.Generator | None, view: int) -> Batch:
        def image(drawing: Drawing) -> NDArray[np.uint8]:
            if rng is None:
                strokes = in_view(drawing, view, self.mirror), drawing.starts
            else:
                strokes = distorted(drawing, rng, self.jitter, self.mirror)
            return drawn(*strokes, self.size, self.pen)

        return Batch(np.stack([image(drawing) for drawing in items]))

    def network(self, classes: int, rng: np.random.Generator) -> SketchNetwork:
        return SketchNetwork(self.widths, classes, rng)
