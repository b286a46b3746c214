"""How a model's accuracy holds up when its items are thinned, turned and made noisy."""

from octvox.models.robustness.scores import Robustness, Score
from octvox.models.robustness.study import robustness

__all__ = ["Robustness", "Score", "robustness"]
