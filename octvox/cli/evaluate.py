"""Score a trained model, and write a report with pictures of its mistakes."""

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from octvox.checks import as_count
from octvox.cli import runs
from octvox.cli.summary import print_summary

if TYPE_CHECKING:
    from octvox.datasets import Dataset
    from octvox.models import Trained


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("checkpoint", nargs="?", help=runs.CHECKPOINT_HELP)
    runs.add_data_options(parser)
    add(
        "--split",
        choices=["test", "validation", "train", "all"],
        default="test",
        help="all is for a folder that the model has never seen; default: %(default)s",
    )
    add("--views", type=int, metavar="N", help="how many views vote; default: the model's own")
    report = parser.add_mutually_exclusive_group().add_argument
    report(
        "-o",
        "--output",
        "--report",
        metavar="PAGE",
        help="a .html, which gets a .json beside it, or a folder; default: beside the checkpoint",
    )
    report("--no-report", action="store_true", help="only print the figures")


def run(options: argparse.Namespace) -> None:
    path, page = paths_of(options, options.split)

    from octvox import models
    from octvox.models.report import summaries, write_report

    started, trained = time.perf_counter(), runs.loaded(path)
    data, split = data_to_score(options, path, trained)
    result = models.evaluate(trained, data, split=split, views=options.views, progress=True)
    seconds = round(time.perf_counter() - started, 2)

    about: dict[str, Any] = {"data": data.name, "views": options.views or trained.model.views}
    if page is not None:
        write_report(page, trained, result, split=options.split, **about)
    summary = {"checkpoint": path, "model": trained.name, **about}
    summary |= summaries.of_split(options.split, result)
    summary |= {"device": summaries.device_of(trained), "seconds": seconds}
    summary["report"] = page and str(page)
    print_summary(summary if options.json else summaries.rounded(summary), options.json)


def paths_of(options: argparse.Namespace, topic: str) -> tuple[str, Path | None]:
    """The checkpoint, and the report if there is to be one. A new report's name has the topic."""
    if options.classes and options.split in ("validation", "train"):
        raise ValueError("--classes would change what is held out; use it with --split test or all")
    path = runs.existing_checkpoint(options.checkpoint)
    return path, None if options.no_report else runs.report_path(options.output, path, topic)


def data_to_score(
    options: argparse.Namespace, path: str, trained: Trained
) -> tuple[Dataset, Literal["test", "validation", "train"]]:
    from octvox.datasets.loading import all_for_test

    if options.views is not None:
        as_count(options.views, "views", least=1)
    if trained.data is not None and options.data is None:
        raise ValueError(f"{path} learned {trained.data}; name the folder to score with --data")
    model = trained.model
    data = runs.data_of(options, trained.classes, per_point=model.segments) or model.builtin_data()
    return (all_for_test(data), "test") if options.split == "all" else (data, options.split)
