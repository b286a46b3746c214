"""How a model is trained."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from octvox.checks import as_count


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The loop's settings. A fitted model heeds only `validation`.

    Attributes:
        epochs: Passes over the training items.
        batch: Items in a step.
        rate: AdamW's highest learning rate.
        schedule: "cosine" warms up over the first twentieth of the steps, then falls to zero.
            "plateau" halves the rate after `patience` epochs with no better validation accuracy.
        decay: Weight decay, of kernels and matrices only.
        smoothing: The share of each label that is spread over all the classes.
        balance: A class weighs as its count to the power of minus this, so that 1 makes classes
            equal. Above 0, the best epoch is chosen by mean class accuracy.
        validation: The share of the training items that is held out to choose the best epoch.
            With 0, the last is kept.
    """

    epochs: int = 30
    batch: int = 32
    rate: float = 1e-3
    schedule: Literal["cosine", "plateau"] = "cosine"
    patience: int = 3
    decay: float = 0.0
    smoothing: float = 0.0
    balance: float = 0.0
    validation: float = 0.1

    def __post_init__(self) -> None:
        for name in ("epochs", "batch", "patience"):
            as_count(getattr(self, name), name, least=1)
        for name in ("smoothing", "validation"):
            if not 0 <= (share := getattr(self, name)) < 1:
                raise ValueError(f"{name} must be from 0 to under 1, not {share}")
        if not 0 <= self.balance <= 1:
            raise ValueError(f"balance must be from 0 to 1, not {self.balance}")
        if not self.rate > 0:
            raise ValueError(f"rate must be above 0, not {self.rate}")
        if not self.decay >= 0:
            raise ValueError(f"decay must be zero or more, not {self.decay}")

    def class_weights(self, counts: Sequence[int]) -> NDArray[np.float64]:
        """(K,) weights in the loss, whose mean over the labels is 1."""
        weights = np.maximum(counts, 1.0) ** -self.balance
        return np.asarray(weights * sum(counts) / (weights @ counts))
