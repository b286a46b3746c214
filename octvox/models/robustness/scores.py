"""What a robustness study found."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.models.figures import Evaluation
from octvox.models.robustness.levels import Axis


@dataclass(frozen=True)
class Score:
    """The figures at one level, as `Evaluation` defines them. NaN if no labelled point was left.

    Attributes:
        changed: How many items the level changed. The others keep their unchanged answers.
        mean_iou: None for a classifier.
        commonest, commonest_share: The class given most often, if any was, and to what share of
            the items or labelled points.
    """

    changed: int
    accuracy: float
    mean_class_accuracy: float
    mean_iou: float | None
    commonest: str | None
    commonest_share: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Robustness:
    """A score for each level that changed any item.

    Attributes:
        evaluation, unchanged: The items as they are, in full and as a score.
        points, angles, noise: By count, by degrees and by share of the radius. An angle or a noise
            of 0 is there if items had to be sampled, or lose their normals, for that sweep.
        skipped_points: The counts that no item exceeds.
    """

    evaluation: Evaluation
    unchanged: Score
    points: dict[int, Score]
    angles: dict[float, Score]
    noise: dict[float, Score]
    skipped_points: tuple[int, ...]
    axis: Axis
    views: int
    seed: int

    def __repr__(self) -> str:
        levels = len(self.points) + len(self.angles) + len(self.noise)
        return f"<Robustness of {len(self.evaluation.split):,} items at {levels} levels>"


class Tally:
    """Counts by class. A segmenter's probabilities at every level would not fit in memory."""

    def __init__(self, classes: tuple[str, ...], per_point: bool) -> None:
        self._classes, self._per_point, self._changed = classes, per_point, 0
        self._true, self._given, self._right = np.zeros((3, len(classes)), np.int64)

    def add(self, truth: NDArray[Any], answers: NDArray[Any], *, changed: bool) -> None:
        """-1 is unlabelled in the truth, and not scored in the answers."""
        truth, answers = truth[truth >= 0], answers[truth >= 0]
        np.add.at(self._true, truth, 1)
        np.add.at(self._given, answers[answers >= 0], 1)
        np.add.at(self._right, truth[truth == answers], 1)
        self._changed += changed

    def score(self) -> Score:
        true, given, right = self._true, self._given, self._right
        total = true.sum(keepdims=True)
        return Score(
            changed=self._changed,
            accuracy=_mean_share(right.sum(keepdims=True), total),
            mean_class_accuracy=_mean_share(right, true),
            mean_iou=_mean_share(right, true + given - right) if self._per_point else None,
            commonest=self._classes[given.argmax()] if given.any() else None,
            commonest_share=_mean_share(given.max(keepdims=True), total),
        )


def _mean_share(parts: NDArray[Any], wholes: NDArray[Any]) -> float:
    present = wholes > 0
    return float((parts[present] / wholes[present]).mean()) if present.any() else np.nan
