"""A trained model in one .npz: a JSON record and plain arrays, with no pickle."""

import dataclasses
import json
import os
from typing import Any

import numpy as np

from octvox.checks import as_count, as_file_name
from octvox.io.atomic import replacing
from octvox.io.npz import read_arrays
from octvox.models.model import NeuralModel, Weights
from octvox.models.settings import configure
from octvox.models.trained import Epoch, Trained
from octvox.models.weights import check_alike, weights_of

type FilePath = str | os.PathLike[str]

FORMAT_VERSION = 1
_RECORD = "octvox_checkpoint"
# What the record holds just as `Trained` does.
_PLAIN: dict[str, Any] = {
    "name": str,
    "seed": int,
    "data": str | None,
    "checksum": int,
    "best_epoch": int,
    "seconds": int | float,
}


def load(path: FilePath) -> Trained:
    """The model in a checkpoint. That of an unfinished run has the best weights so far.

    Raises:
        OSError: The file cannot be opened.
        ValueError: It is damaged, no checkpoint, or from a later release.
    """
    return read(as_file_name(path, "a checkpoint is a file's name"))[0]


def as_trained(model: Trained | FilePath) -> Trained:
    return model if isinstance(model, Trained) else load(model)


def write(path: str, trained: Trained, state: Weights) -> None:
    """`state` is what an unfinished run resumes from."""
    record = {
        "format_version": FORMAT_VERSION,
        **{key: getattr(trained, key) for key in _PLAIN},
        "classes": trained.classes,
        "counts": trained.counts,
        "settings": trained.settings,
        "history": [dataclasses.asdict(epoch) for epoch in trained.history],
    }
    arrays: dict[str, Any] = {_RECORD: np.frombuffer(json.dumps(record).encode(), np.uint8)}
    arrays |= {f"weights/{name}": array for name, array in trained.weights.items()}
    arrays |= {f"state/{name}": array for name, array in state.items()}
    if any(array.dtype.hasobject for array in arrays.values()):
        raise ValueError(f"the weights of {trained.name} must be plain arrays, not objects")
    with replacing(path) as file:
        # A network's weights hardly compress, but a fitted model's tables do.
        save = np.savez if isinstance(trained.model, NeuralModel) else np.savez_compressed
        save(file, **arrays)


def read(path: str) -> tuple[Trained, Weights]:
    try:
        arrays = read_arrays(path)
        if _RECORD not in arrays:
            raise ValueError("it was not written by octvox's training")
        try:
            trained = _from_record(
                json.loads(arrays[_RECORD].tobytes()), _under("weights/", arrays)
            )
        except (KeyError, TypeError, AttributeError, json.JSONDecodeError, UnicodeError) as error:
            raise ValueError(f"its record is damaged ({error!r})") from error
    except ValueError as error:
        raise ValueError(f"{path} cannot be read as a checkpoint: {error}") from error
    return trained, _under("state/", arrays)


def _from_record(record: dict[str, Any], weights: Weights) -> Trained:
    if (version := record["format_version"]) > FORMAT_VERSION:
        raise ValueError(
            f"it has format version {version}, and this release reads up to {FORMAT_VERSION}; "
            "upgrade octvox"
        )
    for key, kind in (_PLAIN | {"classes": list}).items():
        if not isinstance(record[key], kind):
            raise TypeError(f"{key} is {record[key]!r}")
    model, recipe = configure(record["name"], record["settings"])
    classes = tuple(map(str, record["classes"]))
    counts = tuple(as_count(count, "a class's count") for count in record.get("counts", ()))
    if counts and (len(counts) != len(classes) or not any(counts)):
        raise TypeError(f"counts is {counts!r}")
    if isinstance(model, NeuralModel):
        check_alike(weights, weights_of(model.network(len(classes), np.random.default_rng(0))))
    return Trained(
        model=model,
        recipe=recipe,
        classes=classes,
        counts=counts,
        weights=weights,
        history=tuple(Epoch(**epoch) for epoch in record["history"]),
        **{key: record[key] for key in _PLAIN},
    )


def _under(prefix: str, arrays: Weights) -> Weights:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
