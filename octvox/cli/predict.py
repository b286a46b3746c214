"""Name the shape or the drawing in each file with a trained model, or label its points."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from octvox import PointCloud
from octvox.cli import runs
from octvox.cli.labelled import outputs_of, write_labelled
from octvox.cli.options import add_key
from octvox.cli.output import refuse_an_input
from octvox.cli.summary import print_summary, printable

if TYPE_CHECKING:
    from octvox.datasets import Item
    from octvox.models import Prediction, Trained


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="file", help="shapes or drawings, perhaps after a checkpoint")
    add("-c", "--checkpoint", help=runs.CHECKPOINT_HELP)
    add_key(parser)
    add("--views", type=int, metavar="N", help="how many views vote; default: the model's own")
    add("--scene", action="store_true", help="label each point by a classifier's sliding window")
    add("--window", type=float, metavar="S", help="its side; default: that of the model's grid")
    add("--stride", type=float, metavar="S", help="its step; default: a quarter of its side")
    add("-o", "--output", metavar="OUT", help="write labelled points: to a file, or to a folder/")


def run(options: argparse.Namespace) -> None:
    if options.checkpoint is None and runs.is_checkpoint(options.files[0]):
        options.checkpoint, *options.files = options.files
        if not options.files:
            raise ValueError(f"{options.checkpoint} is a checkpoint; name the files after it")
    path = runs.existing_checkpoint(options.checkpoint)

    trained = runs.loaded(path)
    if options.output is not None:
        if not (trained.model.segments or _is_scene(options)):
            raise ValueError(f"{trained.name} names whole shapes; -o needs a segmenter or --scene")
        refuse_an_input(options.output, [path])
    answers = []
    outputs = outputs_of(options.output, options.files)
    for file, output in zip(options.files, outputs, strict=True):
        for answer in _answers(trained, file, output, options):
            answers.append(answer)
            if not options.json:
                print(printable(_as_line(answer)), flush=True)

    summary = {"checkpoint": path, "model": trained.name}
    if options.json:
        print_summary(summary | {"classes": trained.classes, "predictions": answers}, True)
    elif path != options.checkpoint:
        print(printable(f"by {path}, which learned {trained.data or 'generated data'}"))


def _is_scene(options: argparse.Namespace) -> bool:
    return options.scene or options.window is not None or options.stride is not None


def _answers(
    trained: Trained, file: str, output: str | None, options: argparse.Namespace
) -> Iterator[dict[str, Any]]:
    """One for a file, or one for each drawing in it, which is named with its line."""
    from octvox.models.prediction import named_items, predict_items

    items = named_items(trained.model, file, options.key)
    if _is_scene(options):
        predictions: Iterator[Prediction]
        predictions = (_label_scene(trained, item, file, options) for item in items.values())
    else:
        predictions = predict_items(trained, items, options.views)
    for (name, item), found in zip(items.items(), predictions, strict=True):
        answer = {"file": name, **_described(found)}
        if output is not None:
            assert isinstance(item, PointCloud)
            write_labelled(output, item, found)
            answer["output"] = output
        yield answer


def _label_scene(
    trained: Trained, item: Item, file: str, options: argparse.Namespace
) -> Prediction:
    from octvox.models import label_scene

    sizes = {"window": options.window, "stride": options.stride}
    try:
        return label_scene(trained, item, **sizes, views=options.views, progress=True)
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from error


def _described(found: Prediction) -> dict[str, Any]:
    if not found.per_point:
        shares = dict(zip(found.classes, found.probabilities.tolist(), strict=True))
        return {"class": found.name, "confidence": found.confidence, "probabilities": shares}
    unlabelled, *counts = np.bincount(found.label + 1, minlength=len(found.classes) + 1).tolist()
    counted = dict(zip(found.classes, counts, strict=True))
    return {"points": len(found.probabilities), "counts": counted, "unlabelled": unlabelled}


def _as_line(answer: dict[str, Any]) -> str:
    if "class" in answer:
        return f"{answer['file']}: {answer['class']} ({answer['confidence']:.1%})"
    counts = [*answer["counts"].items(), ("unlabelled", answer["unlabelled"])]
    line = f"{answer['file']}: " + ", ".join(f"{n:,} {name}" for name, n in counts if n)
    return f"{line}; written to {answer['output']}" if "output" in answer else line
