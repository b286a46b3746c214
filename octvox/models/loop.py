"""The one training loop. An epoch depends only on the seed, the weights and the history."""

import dataclasses
import math
import time
from collections.abc import Callable, Iterator, Sequence

import jax
import numpy as np
from numpy.typing import NDArray

from octvox.datasets.dataset import Split
from octvox.models import feeding
from octvox.models.feeding import Example, Lesson
from octvox.models.figures import Evaluation
from octvox.models.model import NeuralModel
from octvox.models.recipe import Recipe
from octvox.models.stepping import Stepper
from octvox.models.trained import Epoch, Trained, infer, vote
from octvox.progress import progress_bar

# Steps that the device may be behind. It bounds memory, and keeps the progress bar honest.
_IN_FLIGHT = 16


class Loop:
    def __init__(
        self, run: Trained, learned: list[Example], held: list[Example], held_split: Split
    ) -> None:
        assert isinstance(run.model, NeuralModel)
        self._run, self._learned, self._held, self._held_split = run, learned, held, held_split
        self._size = run.batch_size(len(learned))
        self._steps = len(learned) // self._size
        network = run.model.network(len(run.classes), np.random.default_rng(run.seed))
        weights = run.recipe.class_weights(run.counts)
        self.stepper = Stepper(network, run.recipe, weights, run.seed)

        prepared, size = [each.prepared for each in held], run.batch_size(len(held))
        self._validation = [
            (feeding.full_batch(run.model, prepared[rows.start : rows.stop], size, 0), len(rows))
            for rows in feeding.in_runs(len(held), size)
        ]

    def epochs(self, progress: bool) -> Iterator[Trained]:
        """The run as it stands after each epoch that is still to come."""
        run = self._run
        with progress_bar(f"Training {run.name}", run.recipe.epochs * self._steps, progress) as bar:
            bar(len(run.history) * self._steps)
            while not run.finished:
                epoch = self._epoch(run.history, bar)
                run = dataclasses.replace(run, history=(*run.history, epoch))
                if merit(epoch, run.recipe) == max(merit(e, run.recipe) for e in run.history):
                    weights = self.stepper.weights()
                    run = dataclasses.replace(run, weights=weights, best_epoch=len(run.history))
                yield run

    def _epoch(self, history: Sequence[Epoch], advance: Callable[[float], None]) -> Epoch:
        run, epoch = self._run, len(history) + 1
        rng = np.random.default_rng([run.seed, epoch])
        order = rng.permutation(len(self._learned))[: self._steps * self._size]

        def encode(rows: NDArray[np.int64]) -> tuple[Lesson, float]:
            started = time.perf_counter()
            lesson = feeding.lesson(run.model, [self._learned[row] for row in rows], rng)
            return lesson, time.perf_counter() - started

        figures, encoding, stepping = [], 0.0, 0.0
        lessons = feeding.prefetched(encode, order.reshape(self._steps, -1))
        for number, (lesson, seconds) in enumerate(lessons, len(history) * self._steps):
            started = time.perf_counter()
            rate = learning_rate(run.recipe, history, number, self._steps)
            figures.append(self.stepper.step(lesson, number, rate))
            if len(figures) == self._steps:
                figures[-1].block_until_ready()
            elif len(figures) > _IN_FLIGHT:
                figures[-1 - _IN_FLIGHT].block_until_ready()
            encoding, stepping = encoding + seconds, stepping + time.perf_counter() - started
            advance(1)

        loss, right, count = np.mean(jax.device_get(figures), axis=0, dtype=float).tolist()
        if not math.isfinite(loss):
            raise ValueError(
                f"the loss is {loss} in epoch {epoch}; lower the rate, or look for NaN in the data"
            )
        return Epoch(epoch, rate, loss, right / (count or 1), *self._validate(), encoding, stepping)

    def _validate(self) -> tuple[float | None, float | None, float | None]:
        if not self._held:
            return None, None, None
        network = self.stepper.network
        # All are started before any is waited for, so that the device never idles.
        logits = [infer(network, batch.inputs) for batch, _ in self._validation]
        found = []
        for scores, (batch, count) in zip(logits, self._validation, strict=True):
            found += vote([scores], [batch], count)
        truths = [each.truth for each in self._held]
        result = Evaluation.of_items(self._run.classes, self._held_split, truths, found)
        return result.loss, result.accuracy, result.mean_class_accuracy


def merit(epoch: Epoch, recipe: Recipe) -> float:
    """What the best epoch has most of. Of equals, the last is kept."""
    if recipe.balance:
        return epoch.validation_mean_class_accuracy or 0
    return epoch.validation_accuracy or 0


def learning_rate(recipe: Recipe, history: Sequence[Epoch], step: int, steps_each: int) -> float:
    if recipe.schedule == "cosine":
        steps = recipe.epochs * steps_each
        warmth = min(1, (step + 1) / (steps / 20))
        return recipe.rate * warmth * (1 + math.cos(math.pi * step / steps)) / 2
    rate, best, waited = recipe.rate, -math.inf, 0
    for epoch in history:
        score = -epoch.loss if epoch.validation_accuracy is None else merit(epoch, recipe)
        best, waited = (score, 0) if score > best else (best, waited + 1)
        if waited == recipe.patience:
            rate, waited = rate / 2, 0
    return rate
