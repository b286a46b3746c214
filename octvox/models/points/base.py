"""From an item to a fixed number of points in the unit ball, augmented or in a view."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

import octvox
from octvox.checks import as_length
from octvox.datasets.dataset import Item
from octvox.models.model import Batch, NeuralModel
from octvox.models.placing import as_shape

type Points = NDArray[np.float32]
type Rows = NDArray[np.integer[Any]]

# A classifier keeps this many times the points that it takes, so that draws differ.
_SPARE = 2
# The share of the training items that are thinned, and separately of those that get noise.
_DEGRADED = 0.5


class Cloud(NamedTuple):
    """An item's finite points, shuffled, and a segmenter's (P,) place among them of each row."""

    points: Points
    places: Rows | None


@dataclass(frozen=True, kw_only=True)
class PointModel(NeuralModel):
    """A network on points alone. A mesh is sampled, unless its vertices are to be labelled.

    Attributes:
        points: How many it takes. A larger cloud is drawn from, and a smaller one repeats.
        turn: Training turns each item about z, or about any axis, or not at all.
        fewest: Half of the training items are thinned to between this and `points`.
        noise: Half get Gaussian noise, with a deviation of up to this share of their radius.
        stretch: Each axis is scaled by up to this share, either way.
    """

    points: int = 512
    turn: Literal["none", "z", "any"] = "z"
    fewest: int = 32
    noise: float = 0.06
    stretch: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_counts("points", "fewest")
        as_length(self.noise, "noise")
        if not 0 <= self.stretch <= 0.5:
            raise ValueError(f"stretch must be from 0 to 0.5, not {self.stretch}")

    @abstractmethod
    def inputs(self, points: Points) -> Any:
        """What the network takes for (B, points, 3)."""

    def prepare(self, item: Item) -> Cloud:
        shape, kept = as_shape(item), _SPARE * self.points
        points = shape.points
        if shape.faces is not None and not self.segments:
            points, _ = octvox.sample_mesh(points, shape.faces, kept)
        # Shuffled, since a ball takes its first rows, and a scan's lie side by side.
        order = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(points).all(1)))
        if not self.segments:
            return Cloud(in_unit_ball(points[order[:kept]].astype(np.float64)), None)
        places = np.full(len(points), -1, np.int32)
        places[order] = np.arange(len(order))
        return Cloud(in_unit_ball(points[order].astype(np.float64)), places)

    def encode(self, items: Sequence[Cloud], rng: np.random.Generator | None, view: int) -> Batch:
        drawn = [self._draw(len(item.points), rng, view) for item in items]
        points = np.empty((len(items), self.points, 3), np.float32)
        for into, item, rows in zip(points, items, drawn, strict=True):
            chosen = item.points.take(rows, 0)
            moved = self._viewed(chosen, view) if rng is None else self._augmented(chosen, rng)
            into[:] = np.resize(in_unit_ball(moved), into.shape)
        if not self.segments:
            return Batch(self.inputs(points))
        lookup = [
            _lookup(item, rows, number * self.points, spread=rng is None)
            for number, (item, rows) in enumerate(zip(items, drawn, strict=True))
        ]
        return Batch(self.inputs(points), lookup)

    def _draw(self, available: int, rng: np.random.Generator | None, view: int) -> Rows:
        """Distinct rows. Each view takes the next run of them."""
        count = min(available, self.points)
        if rng is None:
            return np.arange(view * count, (view + 1) * count) % available
        if rng.random() < _DEGRADED and self.fewest < count:
            count = round(self.fewest * (count / self.fewest) ** rng.random())
        return rng.choice(available, count, replace=False)

    def _viewed(self, points: Points, view: int) -> Points:
        """Steps of the golden angle are evenly spread for any number of views."""
        if self.turn == "none":
            return points
        return points @ _about_z(view * np.pi * (3 - 5**0.5))

    def _augmented(self, points: Points, rng: np.random.Generator) -> Points:
        matrix = np.diag(1 + self.stretch * rng.uniform(-1, 1, 3))
        if self.turn == "z":
            matrix = matrix @ _about_z(rng.uniform(0, 2 * np.pi))
        elif self.turn == "any":
            matrix = matrix @ _any_turn(rng)
        points = points @ matrix.astype(np.float32)
        if rng.random() < _DEGRADED:
            points += rng.standard_normal(points.shape, np.float32) * (self.noise * rng.random())
        return points


def in_unit_ball(points: NDArray[Any]) -> Points:
    """With the centroid at the origin, and the farthest point at 1."""
    axes = np.array(points.T, order="C")  # Long rows reduce far quicker than threes.
    axes -= axes.mean(1, keepdims=True)
    axes /= np.abs(axes).max() or 1  # So that no square overflows or vanishes.
    axes /= np.sqrt(np.square(axes).sum(0).max()) or 1
    return np.ascontiguousarray(axes.T, np.float32)


def _about_z(angle: float) -> Points:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]], np.float32)


def _any_turn(rng: np.random.Generator) -> NDArray[Any]:
    """Every rotation is as likely as any other."""
    turn, triangle = np.linalg.qr(rng.standard_normal((3, 3)))
    turn *= np.sign(triangle.diagonal())
    return np.asarray(turn * np.linalg.det(turn))


def _lookup(item: Cloud, drawn: Rows, first: int, *, spread: bool) -> Rows:
    """The score that each of the item's rows takes. With `spread`, that of the nearest drawn."""
    assert item.places is not None
    scores = np.full(len(item.points) + 1, -1)  # The last is for the rows that are no points.
    if spread and len(drawn) < len(item.points):
        scores[:-1] = first + octvox.knn(item.points[drawn], item.points, 1)[1][:, 0]
    scores[drawn] = first + np.arange(len(drawn))
    return scores[item.places]
