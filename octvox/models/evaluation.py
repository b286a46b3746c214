"""Scoring a trained model on labelled items."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from octvox import datasets
from octvox.checks import as_count
from octvox.datasets.dataset import Dataset, Lazy
from octvox.models import feeding
from octvox.models.checkpoint import FilePath, as_trained
from octvox.models.figures import Evaluation
from octvox.models.model import Batch, Model
from octvox.models.trained import Trained, vote
from octvox.progress import progress_bar


def evaluate(
    model: Trained | FilePath,
    data: Dataset | FilePath | None = None,
    *,
    split: Literal["test", "validation", "train"] = "test",
    views: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Score a model, or a checkpoint, on a data set whose classes it knows by name.

    Args:
        data: A data set or its folder. It may be left out if the model learned its built-in one.
        split: "validation" is what training held out of this data, and "train" the rest.
        views: How many views vote, in place of the model's own number.
    """
    trained = as_trained(model)
    if data is None and trained.data is not None:
        raise ValueError(
            f"this {trained.name} learned {trained.data}; name the data to score it on"
        )
    data = as_dataset(data, trained.name, trained.model)
    if split not in ("test", "validation", "train"):
        raise ValueError(f"split must be test, validation or train, not {split!r}")
    if split == "test":
        items = data.test
    else:
        items = data.train.hold_out(trained.recipe.validation, trained.seed)[split == "validation"]
    if not len(items):
        raise ValueError(f"{data.name} has no {split} items")

    truths, known = [], {name: number for number, name in enumerate(trained.classes)}

    def prepared(row: int) -> Any:
        example = feeding.example(trained.model, items, row, len(data.classes))
        truths.append(_renumbered(example.truth, data, known))
        return example.prepared

    if items.labels is not None:  # Refuse before any work.
        _renumbered(items.labels, data, known)
    found = list(probabilities(trained, Lazy(prepared, range(len(items))), views, progress))
    return Evaluation.of_items(trained.classes, items, truths, found)


def probabilities(
    trained: Trained, prepared: Sequence[Any], views: int | None = None, progress: bool = False
) -> Iterator[NDArray[np.float32]]:
    """(1, K) for each prepared item, or a segmenter's (P, K). Each is asked for once, in order."""
    model, size = trained.model, trained.batch_size(len(prepared))
    numbers = range(model.views if views is None else as_count(views, "views", least=1))

    def encode(rows: range) -> tuple[list[Batch], int]:
        items = [prepared[row] for row in rows]
        return [feeding.full_batch(model, items, size, view) for view in numbers], len(rows)

    with progress_bar("Scoring", len(prepared), progress) as advance:
        for batches, count in feeding.prefetched(encode, feeding.in_runs(len(prepared), size)):
            yield from vote([trained.forward(batch.inputs) for batch in batches], batches, count)
            advance(count)


def as_loaded(data: Dataset | FilePath, per_point: bool) -> Dataset:
    """Of a folder with both kinds of label, the kind that is asked for."""
    return data if isinstance(data, Dataset) else datasets.load(data, per_point=per_point)


def as_dataset(data: Dataset | FilePath | None, name: str, model: Model) -> Dataset:
    if data is None:
        return model.builtin_data()
    data = as_loaded(data, model.segments)
    if data.per_point != model.segments:
        kinds = ["each item", "each point"]
        raise ValueError(
            f"{name} gives a class to {kinds[model.segments]}, "
            f"but {data.name} has one for {kinds[data.per_point]}"
        )
    return data


def _renumbered(labels: NDArray[Any], data: Dataset, known: dict[str, int]) -> NDArray[np.int64]:
    """From the data's class numbers to the model's. -1 stays."""
    present = [data.classes[label] for label in np.unique(labels[labels >= 0])]
    if strange := [name for name in present if name not in known]:
        raise ValueError(
            f"{data.name} has classes that the model never learned: {', '.join(strange)}; "
            f"it knows {', '.join(known)}"
        )
    return np.take([*(known.get(name, -1) for name in data.classes), -1], labels)
