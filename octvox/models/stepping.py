"""One step of AdamW on the cross entropy. Everything here stays on the device."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from numpy.typing import NDArray

from octvox.models.feeding import Lesson
from octvox.models.layers import Mode
from octvox.models.model import Network, Weights
from octvox.models.recipe import Recipe
from octvox.models.weights import check_alike, weights_of, with_weights

_ADAM = optax.scale_by_adam()
_STATISTICS_RATE = 0.1


class State(NamedTuple):
    """All that a step changes: the weights, and Adam's two moments of each."""

    weights: dict[str, Any]
    means: dict[str, Any]
    squares: dict[str, Any]


class Stepper:
    """Trains a network. A step depends on its number and the seed, never on what ran before."""

    def __init__(
        self, network: Network, recipe: Recipe, class_weights: NDArray[Any], seed: int
    ) -> None:
        self._network, self._recipe = network, recipe
        self._class_weights, self._seed = class_weights.astype(np.float32), seed
        weights = weights_of(network)
        zeros = [{name: np.zeros_like(w) for name, w in weights.items()} for _ in range(2)]
        self._state = jax.device_put(State(weights, *zeros))
        self._compiled = jax.jit(self._step, donate_argnums=0)

    def step(self, lesson: Lesson, number: int, rate: float) -> Array:
        """Starts it, and does not wait. Gives the loss, the labels right and the labels in all."""
        self._state, figures = self._compiled(
            self._state, lesson, np.int32(number), np.float32(rate)
        )
        return figures  # type: ignore[no-any-return]

    @property
    def network(self) -> Network:
        """Good until the next step, which reuses its memory."""
        return with_weights(self._network, self._state.weights)

    def weights(self) -> Weights:
        return _copied(self._state.weights)

    def export(self) -> Weights:
        parts = self._state._asdict().items()
        return _copied({f"{part}/{name}": a for part, held in parts for name, a in held.items()})

    def restore(self, arrays: Weights) -> None:
        check_alike(arrays, self.export())
        names = self._state.weights
        parts = [{n: arrays[f"{part}/{n}"].copy() for n in names} for part in State._fields]
        self._state = jax.device_put(State(*parts))

    def _step(
        self, state: State, lesson: Lesson, number: Array, rate: Array
    ) -> tuple[State, Array]:
        # With the default generator, VoxNet's step on a CPU takes half as long again, and over
        # twice as long to compile. "Unsafe" means only that this one's splitting is less studied.
        key = jax.random.fold_in(jax.random.key(self._seed, impl="unsafe_rbg"), number)
        gradient_of = jax.grad(self._loss, has_aux=True)
        gradients, (statistics, figures) = gradient_of(state.weights, lesson, key)
        adam = optax.ScaleByAdamState(number, state.means, state.squares)
        moves, adam = _ADAM.update(gradients, adam)
        weights = {}
        for name, old in state.weights.items():
            if name in statistics:  # A plain mean at first, so the initial values leave no trace.
                share = jnp.maximum(_STATISTICS_RATE, 1 / (number + 1))
                weights[name] = old + share * (statistics[name] - old)
            else:
                decay = self._recipe.decay if old.ndim > 1 else 0
                weights[name] = old - rate * (moves[name] + decay * old)
        return State(weights, adam.mu, adam.nu), figures

    def _loss(self, weights: dict[str, Array], lesson: Lesson, key: Array) -> tuple[Array, Any]:
        mode, classes = Mode(key), len(self._class_weights)
        logits = with_weights(self._network, weights)(lesson.inputs, mode).reshape(-1, classes)
        logits = logits if lesson.rows is None else logits[lesson.rows]  # (T, K)
        truth = jax.nn.one_hot(lesson.labels, classes)  # All zeros where there is no label.
        shares = (truth * self._class_weights).sum(1)
        targets = optax.smooth_labels(truth, self._recipe.smoothing)
        losses = optax.softmax_cross_entropy(logits, targets)
        count = (lesson.labels >= 0).sum()
        loss = (shares * losses).sum() / jnp.maximum(count, 1)
        figures = jnp.stack([loss, (logits.argmax(1) == lesson.labels).sum(), count])
        changed = {
            name: mode.statistics[id(w)] for name, w in weights.items() if id(w) in mode.statistics
        }
        return loss, (changed, figures)


def _copied(arrays: dict[str, Any]) -> Weights:
    """On a CPU, `device_get` gives views of memory that the next step reuses."""
    return {name: array.copy() for name, array in jax.device_get(arrays).items()}
