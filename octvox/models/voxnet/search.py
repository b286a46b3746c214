"""A random search over VoxNet's architectures."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from octvox.checks import as_count
from octvox.datasets.dataset import Dataset
from octvox.models.checkpoint import FilePath
from octvox.models.settings import configure
from octvox.models.trained import Trained
from octvox.models.training import train

ARCHITECTURES = [
    {"filters": (first, *[later] * depth), "kernels": (kernel, *[3] * depth), "hidden": hidden}
    for first, kernel, later, depth, hidden in itertools.product(
        (8, 16, 32), (3, 5, 7), (16, 32, 64), (1, 2), (64, 128, 256)
    )
]


def search_voxnet(
    data: Dataset | FilePath | None = None,
    trials: int = 8,
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    progress: bool = False,
) -> list[Trained]:
    """Train different architectures on one validation split, and give them best first.

    They are ranked by mean class accuracy there, and then by loss. The test split is never read.
    `settings` hold for every trial.
    """
    trials = as_count(trials, "trials", least=1, most=len(ARCHITECTURES))
    settings = dict(settings or {})
    if fixed := sorted(settings.keys() & ARCHITECTURES[0].keys()):
        raise ValueError(f"the search chooses {' and '.join(fixed)}")
    if not configure("voxnet", settings)[1].validation:
        raise ValueError("a search needs validation above 0")

    ranked = []
    for choice in np.random.default_rng(as_count(seed, "seed")).permutation(len(ARCHITECTURES))[
        :trials
    ]:
        chosen = settings | ARCHITECTURES[choice]
        run = train("voxnet", data, settings=chosen, seed=seed, test=False, progress=progress)
        if run.validation is None:
            raise ValueError("a search needs a class of two items or more, to hold one out")
        ranked.append(((-run.validation.mean_class_accuracy, run.validation.loss), run))
    return [run for _, run in sorted(ranked, key=lambda pair: pair[0])]
