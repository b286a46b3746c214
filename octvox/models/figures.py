"""What an evaluation found."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.datasets.dataset import Split


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Answers beside the truth. A row is an item, or for a segmenter a point.

    Unlabelled rows count for nothing. Labelled rows that were not scored count as wrong.

    Attributes:
        classes: The model's. Every class number here counts into them.
        split: The items, and their names. Its own labels count into the data's classes.
        truth: (T,) classes, or -1 for unlabelled.
        probabilities: (T, K), after voting.
        offsets: (N + 1,) where each item's rows start.
    """

    classes: tuple[str, ...]
    split: Split
    truth: NDArray[np.int64]
    probabilities: NDArray[np.float32]
    offsets: NDArray[np.int64]

    @staticmethod
    def of_items(
        classes: tuple[str, ...],
        split: Split,
        truths: Sequence[NDArray[Any]],
        probabilities: Sequence[NDArray[Any]],
    ) -> Evaluation:
        truth, offsets = np.concatenate(truths), np.cumsum([0, *map(len, truths)])
        if not (truth >= 0).any():
            raise ValueError("none of the points to evaluate has a label")
        return Evaluation(classes, split, truth, np.concatenate(probabilities), offsets)

    def __repr__(self) -> str:
        return f"<Evaluation of {len(self.split):,} items: accuracy {self.accuracy:.4f}>"

    def rows(self, item: int) -> slice:
        return slice(self.offsets[item], self.offsets[item + 1])

    @property
    def per_point(self) -> bool:
        return self.split.labels is None

    @functools.cached_property
    def predicted(self) -> NDArray[np.int64]:
        """(T,) classes, or -1 for not scored."""
        return likeliest(self.probabilities)

    @property
    def confidence(self) -> NDArray[np.float32]:
        """(T,) the probability of each prediction."""
        return np.asarray(self.probabilities.max(1))

    @property
    def counts(self) -> NDArray[np.int64]:
        """(K,) the rows that are truly of each class."""
        return np.bincount(self.truth[self.truth >= 0], minlength=len(self.classes))

    @functools.cached_property
    def confusion(self) -> NDArray[np.int64]:
        """(K, K) counts, indexed [truth, predicted]."""
        size, both = len(self.classes), (self.truth >= 0) & (self.predicted >= 0)
        pairs = self.truth[both] * size + self.predicted[both]
        return np.bincount(pairs, minlength=size * size).reshape(size, size)

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.counts.sum())

    @property
    def class_accuracy(self) -> NDArray[np.float64]:
        """(K,), with NaN for a class that has no rows."""
        return _shares(self.confusion.diagonal(), self.counts)

    @property
    def mean_class_accuracy(self) -> float:
        return float(np.nanmean(self.class_accuracy))

    @property
    def class_iou(self) -> NDArray[np.float64]:
        """(K,) intersection over union, of all rows together. NaN if neither true nor predicted."""
        right = self.confusion.diagonal()
        return _shares(right, self.counts + self.confusion.sum(0) - right)

    @property
    def mean_iou(self) -> float:
        return float(np.nanmean(self.class_iou))

    @property
    def item_accuracy(self) -> NDArray[np.float64]:
        """(N,) the share of each item's labelled rows that are right."""
        labelled = self.truth >= 0
        running = np.cumsum([labelled & (self.predicted == self.truth), labelled], axis=1)
        right, total = np.diff(np.pad(running, [(0, 0), (1, 0)])[:, self.offsets])
        return _shares(right, total)

    @property
    def loss(self) -> float:
        """The mean cross entropy."""
        rows = np.flatnonzero(self.truth >= 0)
        return float(-np.log(self.probabilities[rows, self.truth[rows]].clip(1e-12)).mean())


def _shares(parts: NDArray[Any], wholes: NDArray[Any]) -> NDArray[np.float64]:
    return np.where(wholes > 0, parts / np.maximum(wholes, 1), np.nan)


def likeliest(probabilities: NDArray[Any]) -> NDArray[np.int64]:
    """-1 for a row that was not scored."""
    return np.where(probabilities.any(1), probabilities.argmax(1), -1)
