"""Runs and evaluations as plain values, for JSON."""

import dataclasses
import math
from typing import Any

import jax

from octvox.models.figures import Evaluation
from octvox.models.model import NeuralModel
from octvox.models.trained import Trained

FORMAT_VERSION = 1


def of_run(trained: Trained) -> dict[str, Any]:
    return {
        "model": trained.name,
        "data": trained.data or "generated data",
        "classes": list(trained.classes),
        "class_counts": list(trained.counts) or None,
        "class_weights": _class_weights(trained),
        "settings": trained.settings,
        "seed": trained.seed,
        "parameters": trained.parameters,
        "epochs": len(trained.history) or None,
        "best_epoch": trained.best_epoch or None,
    }


def of_split(split: str, result: Evaluation | None) -> dict[str, Any]:
    """`test_accuracy` and the like. Only the accuracy, as None, if the split was not scored."""
    figures = {"accuracy": None} if result is None else _overall(result)
    return {f"{split}_{name}": value for name, value in figures.items()}


def of_time(trained: Trained) -> dict[str, Any]:
    """The ratio leaves out the first epoch, whose steps include compiling."""
    summary: dict[str, Any] = {"device": device_of(trained)}
    if history := trained.history:
        summary["encode_seconds"] = round(sum(epoch.encode_seconds for epoch in history), 3)
        summary["step_seconds"] = round(sum(epoch.step_seconds for epoch in history), 3)
    if later := history[1:]:
        ratio = sum(e.encode_seconds for e in later) / sum(e.step_seconds for e in later)
        summary["encode_to_step_ratio"] = round(ratio, 4)
    return summary | {"training_seconds": round(trained.seconds, 2)}


def device_of(trained: Trained) -> str:
    return str(jax.devices()[0].device_kind) if isinstance(trained.model, NeuralModel) else "cpu"


def in_full(trained: Trained, result: Evaluation) -> dict[str, Any]:
    """All that a report holds, but for its pictures."""
    by_class = zip(result.counts.tolist(), result.class_accuracy, result.class_iou, strict=True)
    unknown = [None] * len(result.classes)
    learned = zip(trained.counts or unknown, _class_weights(trained) or unknown, strict=True)
    return {
        "format_version": FORMAT_VERSION,
        **_overall(result),
        "classes": list(result.classes),
        "by_class": {
            name: {"count": count, "accuracy": _number(accuracy), "iou": _number(iou)}
            | {"trained_on": trained_on, "weight": weight}
            for name, (count, accuracy, iou), (trained_on, weight) in zip(
                result.classes, by_class, learned, strict=True
            )
        },
        "confusion": result.confusion.tolist(),
        "run": of_run(trained) | {"seconds": trained.seconds},
        "history": [
            {name: _number(value) for name, value in dataclasses.asdict(epoch).items()}
            for epoch in trained.history
        ],
        "by_item": [_of_item(result, item) for item in range(len(result.split))],
    }


def rounded(summary: dict[str, Any]) -> dict[str, Any]:
    """For reading in a terminal."""
    shown = {name: round(v, 4) if isinstance(v, float) else v for name, v in summary.items()}
    return shown | ({"settings": as_typed(summary["settings"])} if "settings" in summary else {})


def as_typed(settings: dict[str, Any]) -> str:
    """As they would follow --set."""
    return " ".join(
        f"{name}={','.join(map(str, value)) if isinstance(value, tuple) else value}"
        for name, value in settings.items()
    )


def _class_weights(trained: Trained) -> list[float] | None:
    if not (trained.counts and isinstance(trained.model, NeuralModel)):
        return None
    return [round(weight, 3) for weight in trained.recipe.class_weights(trained.counts).tolist()]


def _overall(result: Evaluation) -> dict[str, Any]:
    return {
        "items": len(result.split),
        "accuracy": result.accuracy,
        "mean_class_accuracy": result.mean_class_accuracy,
        **({"mean_iou": result.mean_iou} if result.per_point else {}),
        "loss": _number(result.loss),
    }


def _of_item(result: Evaluation, item: int) -> dict[str, Any]:
    name, rows = str(result.split.names[item]), result.rows(item)
    truth, predicted = result.truth[rows], result.predicted[rows]
    if result.per_point:
        right = (predicted == truth)[truth >= 0]
        accuracy = float(right.mean()) if len(right) else None
        return {"name": name, "points": len(right), "accuracy": accuracy}
    return {
        "name": name,
        "truth": result.classes[truth[0]],
        "predicted": [*result.classes, None][predicted[0]],
        "confidence": _number(round(float(result.probabilities[item].max()), 6)),
    }


def _number(value: float | None) -> float | None:
    """JSON has no NaN."""
    return value if value is not None and math.isfinite(value) else None
