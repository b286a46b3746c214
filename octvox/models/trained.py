"""A model with its weights, which is what `train` and `load` give."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import equinox as eqx
import jax
import numpy as np
from numpy.typing import NDArray

from octvox.models.figures import Evaluation
from octvox.models.layers import Mode
from octvox.models.model import Batch, FittedModel, Model, Network, NeuralModel, Weights
from octvox.models.recipe import Recipe
from octvox.models.settings import settings_of
from octvox.models.weights import with_weights

# From a batch's inputs to its logits.
type Forward = Callable[[Any], Any]
# A fitted model compiles nothing, and is quickest on many items at once.
_FITTED_BATCH = 512


@dataclass(frozen=True)
class Epoch:
    """A point on the learning curves. With no validation items, their figures are None.

    `loss` and `accuracy` are those of the augmented batches, as they were stepped. Validation is
    in one view, and its loss is the plain cross entropy. `rate` is that of the last step.
    Encoding runs beside stepping, and the first epoch's steps include compiling.
    """

    epoch: int
    rate: float
    loss: float
    accuracy: float
    validation_loss: float | None
    validation_accuracy: float | None
    validation_mean_class_accuracy: float | None
    encode_seconds: float
    step_seconds: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Trained:
    """
    Attributes:
        name, model, recipe, seed: What was trained, and how.
        data, checksum: The data set's name, None for the built-in one, and a digest of its items.
        counts: The training items, or points, of each class. Empty if a checkpoint lacks them.
        weights, best_epoch: The arrays that did best on validation, and their epoch, from 1.
        history: The epochs so far. A fitted model has none.
        seconds: The time spent, loading included, over all sittings.
        validation, test: From `train`, the evaluations with voting, if any. They are not stored.
    """

    name: str
    model: Model
    recipe: Recipe
    seed: int
    classes: tuple[str, ...]
    data: str | None
    checksum: int
    weights: Weights
    counts: tuple[int, ...] = ()
    best_epoch: int = 0
    history: tuple[Epoch, ...] = ()
    seconds: float = 0.0
    validation: Evaluation | None = None
    test: Evaluation | None = None

    def __repr__(self) -> str:
        return f"<Trained {self.name} of {len(self.classes)} classes>"

    @property
    def settings(self) -> dict[str, Any]:
        return settings_of(self.model, self.recipe)

    @property
    def finished(self) -> bool:
        return isinstance(self.model, FittedModel) or len(self.history) >= self.recipe.epochs

    @property
    def parameters(self) -> int:
        """How many numbers it holds, batch norm's running statistics among them."""
        return sum(array.size for array in self.weights.values())

    @functools.cached_property
    def forward(self) -> Forward:
        if not isinstance(self.model, NeuralModel):
            assert isinstance(self.model, FittedModel)
            return functools.partial(self.model.scores, self.weights)
        network = self.model.network(len(self.classes), np.random.default_rng(0))
        return functools.partial(infer, with_weights(network, jax.device_put(self.weights)))

    def batch_size(self, items: int) -> int:
        most = _FITTED_BATCH if isinstance(self.model, FittedModel) else self.recipe.batch
        return max(1, min(items, most))


@eqx.filter_jit
def infer(network: Network, inputs: Any) -> jax.Array:
    return network(inputs, Mode())


def vote(logits: Sequence[Any], views: Sequence[Batch], items: int) -> list[NDArray[np.float32]]:
    """Probabilities for the first few items of a batch, from the mean logits of its views.

    Each has a row for the item or for each of its points, which is zeros if no view scored it.
    """
    by_view = [_by_item(*pair) for pair in zip(jax.device_get(logits), views, strict=True)]
    return [_probabilities(np.stack([view[item] for view in by_view])) for item in range(items)]


def _by_item(logits: NDArray[Any], batch: Batch) -> Sequence[NDArray[Any]] | NDArray[Any]:
    """NaN where there is no score."""
    if batch.lookup is None:
        return logits[:, None]
    table = logits.reshape(-1, logits.shape[-1])
    return [np.where(rows[:, None] < 0, np.nan, table[rows]) for rows in batch.lookup]


def _probabilities(logits: NDArray[Any]) -> NDArray[np.float32]:
    """(V, T, K) to (T, K)."""
    voters = (~np.isnan(logits[..., :1])).sum(0)
    mean = np.nansum(logits, 0) / np.maximum(voters, 1)
    odds = np.exp(mean - mean.max(1, keepdims=True))
    return np.where(voters, odds / odds.sum(1, keepdims=True), 0).astype(np.float32)
