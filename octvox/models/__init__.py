"""Models that learn from shapes and drawings, with one loop, one evaluation and one checkpoint."""

try:
    import equinox  # noqa: F401
    import optax  # noqa: F401
except ImportError as error:
    raise ImportError(
        f"models need JAX, Optax and Equinox ({error}); install octvox's models extra"
    ) from error

from octvox.models.checkpoint import load
from octvox.models.evaluation import evaluate
from octvox.models.figures import Evaluation
from octvox.models.prediction import Prediction, predict, predict_each
from octvox.models.registry import MODELS
from octvox.models.robustness import Robustness, robustness
from octvox.models.scenes import label_scene
from octvox.models.trained import Epoch, Trained
from octvox.models.training import train
from octvox.models.voxnet.search import search_voxnet

__all__ = [
    "MODELS",
    "Epoch",
    "Evaluation",
    "Prediction",
    "Robustness",
    "Trained",
    "evaluate",
    "label_scene",
    "load",
    "predict",
    "predict_each",
    "robustness",
    "search_voxnet",
    "train",
]
