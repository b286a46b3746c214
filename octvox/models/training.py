"""A run from start to end: the data, the loop or the fit, the checkpoint and the test."""

import dataclasses
import errno
import os
import time
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from octvox.checks import as_count, as_file_name
from octvox.datasets.dataset import Dataset
from octvox.models import checkpoint as stored
from octvox.models.checkpoint import FilePath
from octvox.models.evaluation import as_dataset, as_loaded, evaluate, probabilities
from octvox.models.feeding import Example, examples
from octvox.models.figures import Evaluation
from octvox.models.loop import Loop
from octvox.models.model import FittedModel, Weights
from octvox.models.registry import for_parts, model_type
from octvox.models.settings import configure, settings_of
from octvox.models.trained import Epoch, Trained

# An epoch is saved only if saving then takes under about this share of the time.
_SAVING_SHARE = 0.05


def train(
    name: str,
    data: Dataset | FilePath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    checkpoint: FilePath | None = None,
    resume: bool = False,
    test: bool = True,
    progress: bool = False,
    on_epoch: Callable[[Epoch], None] | None = None,
) -> Trained:
    """Train a model, and keep the weights that did best on validation.

    Args:
        name: One of `MODELS`. A PointNet becomes its segmenter if points have the classes.
        data: A data set or its folder. By default the model's built-in one, with lighter settings.
        settings: The model's and its recipe's, by name, as values or as text.
        seed: Decides the validation split, the first weights, the order and the augmentation.
        checkpoint: The file to keep the run in, which must be new unless `resume` is given.
        resume: Go on from the checkpoint, which must be of the same data, settings and seed.
        test: Also score the test split, if there is one. Otherwise it is never read.
        progress: Show progress bars, if standard error is a terminal.
        on_epoch: Called with the figures of each epoch.
    """
    started, seed = time.perf_counter(), as_count(seed, "seed")
    if data is not None:
        data = as_loaded(data, model_type(name).segments)
        name = for_parts(name) if data.per_point else name
    lighter = model_type(name).builtin_settings if data is None else {}
    model, recipe = configure(name, {**lighter, **(settings or {})})
    path = None if checkpoint is None else as_file_name(checkpoint, "checkpoint is a file's name")
    earlier, state = _earlier_run(
        path, resume, {"model": name, "seed": seed} | settings_of(model, recipe)
    )

    dataset = as_dataset(data, name, model)
    splits = dataset.train.hold_out(recipe.validation, seed)
    learned, held = (examples(model, split, len(dataset.classes), progress) for split in splits)
    labels = np.concatenate([[-1], *(each.truth for each in learned)])
    counts = tuple(np.bincount(labels[labels >= 0], minlength=len(dataset.classes)).tolist())
    if not any(counts):
        raise ValueError(f"{dataset.name} has nothing labelled to train on")
    checksum = zlib.crc32(np.array([each.checksum for each in learned + held], "<u4").tobytes())
    if earlier and (earlier.classes, earlier.checksum) != (dataset.classes, checksum):
        raise ValueError(
            f"{path} cannot resume: its classes or training items are not those of {dataset.name}"
        )
    run = earlier or Trained(
        name=name,
        model=model,
        recipe=recipe,
        seed=seed,
        classes=dataset.classes,
        data=None if data is None else dataset.name,
        checksum=checksum,
        weights={},
    )
    run = dataclasses.replace(run, counts=counts)

    if not (earlier and earlier.finished):
        keeper = _Keeper(path, started - run.seconds)
        if isinstance(model, FittedModel):
            run = keeper.keep(_fitted(run, model, learned), dict)
        else:
            loop = Loop(run, learned, held, splits[1])
            if earlier:
                loop.stepper.restore(state)
            for latest in loop.epochs(progress):
                run = keeper.keep(latest, loop.stepper.export)
                if on_epoch:
                    on_epoch(run.history[-1])

    if held:
        found = list(probabilities(run, [each.prepared for each in held], progress=progress))
        result = Evaluation.of_items(run.classes, splits[1], [each.truth for each in held], found)
        run = dataclasses.replace(run, validation=result)
    if test and len(dataset.test):
        run = dataclasses.replace(run, test=evaluate(run, dataset, progress=progress))
    return run


def _earlier_run(
    path: str | None, resume: bool, now: dict[str, Any]
) -> tuple[Trained | None, Weights]:
    """Also finds out, before any work, whether the checkpoint can be written."""
    if path is None:
        if resume:
            raise ValueError("there is nothing to resume without a checkpoint")
        return None, {}
    if not resume:
        if os.path.lexists(path):
            raise FileExistsError(
                errno.EEXIST, "it exists; resume it, or choose another name", path
            )
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        open(path, "xb").close()
        os.remove(path)
        return None, {}
    earlier, state = stored.read(path)
    then = {"model": earlier.name, "seed": earlier.seed} | earlier.settings
    for key, value in now.items():
        if then[key] != value:
            raise ValueError(f"{path} cannot resume: it has {key}={then[key]}, not {value}")
    return earlier, state


def _fitted(run: Trained, model: FittedModel, learned: list[Example]) -> Trained:
    inputs = model.encode([each.prepared for each in learned], None, 0).inputs
    labels = np.concatenate([each.truth for each in learned])
    return dataclasses.replace(run, weights=model.fit(inputs, labels, len(run.classes), run.seed))


class _Keeper:
    """Saves the first epoch, the last, and as many between as are cheap."""

    def __init__(self, path: str | None, started: float) -> None:
        self._path, self._started, self._due = path, started, started

    def keep(self, run: Trained, state: Callable[[], Weights]) -> Trained:
        now = time.perf_counter()
        run = dataclasses.replace(run, seconds=now - self._started)
        if self._path and (run.finished or now >= self._due):
            stored.write(self._path, run, {} if run.finished else state())
            self._due = now + (time.perf_counter() - now) / _SAVING_SHARE
        return run
