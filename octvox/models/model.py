"""What a model is: a frozen dataclass whose fields are its settings.

item --prepare--> kept for the run --encode--> Batch --network--> scores
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from jax import Array
from numpy.typing import NDArray

from octvox import datasets
from octvox.checks import as_count
from octvox.datasets.dataset import Dataset, Item
from octvox.models.layers import Mode
from octvox.models.recipe import Recipe

type Weights = dict[str, NDArray[Any]]
# The axes that training reverses, each half of the time.
type Mirror = Literal["none", "x", "y", "z", "xy", "xz", "yz", "xyz"]


class Batch(NamedTuple):
    """Items as a network takes them.

    Attributes:
        inputs: An array, or any nest of tuples and dicts of arrays. Each new set of shapes is
            compiled, so pad what varies (see `padded_size`) and send a mask with it.
        lookup: For a segmenter, a (P,) array for each item: the row of the network's scores,
            flattened to (R, K), that each of its points takes. -1 leaves a point unscored.
    """

    inputs: Any
    lookup: Sequence[NDArray[np.integer[Any]]] | None = None


class Network(Protocol):
    """An Equinox module that gives logits: (B, K), or a segmenter's (..., K)."""

    def __call__(self, inputs: Any, mode: Mode, /) -> Array: ...


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """A setting is a bool, int, float, str or Literal, a tuple of one of them, or one `| None`.

    Attributes:
        views: How many views of an item vote. Their scores are averaged.
        segments: Whether it labels points, and not whole items.
        reads_drawings: Whether it takes drawings and images, and not shapes.
        recipe: How it is trained by default.
        builtin_settings: Lighter settings, its own or the recipe's, for its built-in data.
    """

    views: int = 1

    segments: ClassVar[bool] = False
    reads_drawings: ClassVar[bool] = False
    recipe: ClassVar[Recipe] = Recipe()
    builtin_settings: ClassVar[Mapping[str, Any]] = {}

    def __post_init__(self) -> None:
        self.check_counts("views")

    def check_counts(self, *names: str) -> None:
        """Each of those settings must be 1 or more, or a tuple of at least one such value."""
        for name in names:
            values = getattr(self, name)
            if values == ():
                raise ValueError(f"{name} must have at least one value")
            for value in values if isinstance(values, tuple) else [values]:
                as_count(value, name, least=1)

    @property
    def window(self) -> float | None:
        """The side of the cube that it sees, in the data's units, if it does not scale to fit."""
        return None

    def builtin_data(self) -> Dataset:
        """What it learns when given no data. The same on every call."""
        return datasets.generated_parts() if self.segments else datasets.generated_shapes()

    def prepare(self, item: Item) -> Any:
        """The work that is done once for an item. A run keeps the result, and not the item.

        An item of the wrong kind is a ValueError, to which the caller adds its name.
        """
        return item

    @abstractmethod
    def encode(self, items: Sequence[Any], rng: np.random.Generator | None, view: int) -> Batch:
        """Prepared items as arrays: augmented if there is a generator, or else in that view.

        It runs outside `jit`, on a thread of its own. A network's batches are always full, since
        the last is topped up with repeats. A validation set is encoded once, in view 0.
        """


@dataclass(frozen=True, kw_only=True)
class NeuralModel(Model):
    """A model that the loop steps."""

    @abstractmethod
    def network(self, classes: int, rng: np.random.Generator) -> Network:
        """A new network. Its floating-point arrays are its weights, stored by attribute name."""


@dataclass(frozen=True, kw_only=True)
class FittedModel(Model):
    """A classifier that is fitted in one go, to one batch of all the training items in view 0."""

    @abstractmethod
    def fit(self, inputs: Any, labels: NDArray[np.int64], classes: int, seed: int) -> Weights:
        """Plain arrays, from which `scores` can work. Some classes may have no items."""

    @abstractmethod
    def scores(self, weights: Weights, inputs: Any) -> NDArray[Any]:
        """(B, K) logits, such as the logarithms of probabilities. -inf is allowed."""


def padded_size(count: int) -> int:
    """The next of 64, 96, 128, 192, 256, ..., so that few shapes are compiled."""
    size = 1 << (max(count, 64) - 1).bit_length()
    return size * 3 // 4 if size * 3 // 4 >= max(count, 64) else size
