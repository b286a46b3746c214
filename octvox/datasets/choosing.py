"""Keeping only some of a data set's classes."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from octvox.datasets.categories import Categorized, categories_of
from octvox.datasets.dataset import Dataset, Split


def with_classes(data: Dataset, classes: Sequence[str]) -> Dataset:
    """Only the items of those classes, or categories. Each stays in its split."""
    if isinstance(classes, str) or not len(classes):
        raise ValueError(f"classes must be a list of names, not {classes!r}")
    names = tuple(map(str, classes))
    if names == data.classes:
        return data
    if isinstance(data, Categorized):
        return data.only(names)
    if data.per_point:
        raise ValueError(f"the classes of {data.name} are parts of shapes, and cannot be chosen")
    if unknown := [name for name in names if name not in data.classes]:
        raise ValueError(f"{data.name} has no class {unknown[0]!r}, only {', '.join(data.classes)}")
    renumbered = np.array([names.index(name) if name in names else -1 for name in data.classes])

    def chosen(split: Split) -> Split:
        labels = renumbered[split.labels]
        return replace(split.take(np.flatnonzero(labels >= 0)), labels=labels[labels >= 0])

    return Dataset(data.name, names, chosen(data.train), chosen(data.test))


def with_learned(data: Dataset, learned: Sequence[str]) -> Dataset:
    """Only what a model with those classes can name, if the data has them all."""
    if isinstance(data, Categorized):
        offered, learned = [category.name for category in data.categories], categories_of(learned)
    else:
        offered = [] if data.per_point else list(data.classes)
    if not learned or not set(learned) <= set(offered):
        return data
    if others := [name for name in offered if name not in learned]:
        warnings.warn(f"left out what the model never learned: {', '.join(others)}", stacklevel=2)
    return with_classes(data, learned)
