"""Train a model on a folder of data or on generated shapes, and test it."""

import argparse
import sys
import time
from typing import TYPE_CHECKING, Any

from octvox.cli import runs
from octvox.cli.summary import print_summary

if TYPE_CHECKING:
    from octvox.models import Epoch, Trained


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", help="such as voxnet, octnet, pointnet2 or sketch; any other name lists them all")
    runs.add_data_options(parser)
    add_settings(parser)
    add("-o", "--output", metavar="OUT", help=runs.OUTPUT_HELP)
    add("--resume", action="store_true", help="go on with OUT, or with the model's newest run")
    add("--no-test", action="store_true", help="leave the test split unread")
    add(
        "--report",
        nargs="?",
        const="",
        metavar="PAGE",
        help="write a report of the test, or else the validation; default: beside the checkpoint",
    )


def add_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--epochs", type=int, metavar="N", help="default: the model's own")
    add("--batch-size", type=int, metavar="N", help="default: the model's own")
    add("--seed", type=int, metavar="N", help="default: 0")
    add(
        "--set",
        type=_setting,
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=VALUE",
        help="settings of the model or of its training; an unknown name lists them all",
    )


def settings_of(options: argparse.Namespace) -> dict[str, Any]:
    flags = {"epochs": options.epochs, "batch": options.batch_size}
    return dict(options.set) | {name: value for name, value in flags.items() if value is not None}


def run(options: argparse.Namespace) -> None:
    from octvox import models
    from octvox.models.settings import configure

    configure(options.model, settings_of(options))  # A mistake shows before the data is loaded.
    if options.resume:
        path = runs.existing_checkpoint(options.output, options.model)
        _train(options, path, models.load(path))
    else:
        with runs.new_checkpoint(options.output, options.model) as path:
            _train(options, path, None)


def _train(options: argparse.Namespace, path: str, earlier: Trained | None) -> None:
    from octvox import models
    from octvox.models.registry import for_parts, model_type
    from octvox.models.report import summaries

    started, settings, seed = time.perf_counter(), settings_of(options), options.seed
    if earlier is not None:
        if earlier.name not in (options.model, for_parts(options.model)):
            raise ValueError(f"{path} is a run of {earlier.name}, not of {options.model}")
        if earlier.data is not None and options.data is None:
            raise ValueError(f"{path} was learning {earlier.data}; name its folder with --data")
        settings, seed = earlier.settings | settings, earlier.seed if seed is None else seed
    runs.report_path(options.report, path, "test")  # So does one in the report's name.
    name, learned = (options.model, ()) if earlier is None else (earlier.name, earlier.classes)
    data = runs.data_of(options, learned, per_point=model_type(name).segments)
    if data is not None and not options.no_test:
        for _ in data.test.items:  # A bad file should not wait for the end of a long run.
            pass
    trained = models.train(
        name,
        data,
        settings=settings,
        seed=seed or 0,
        checkpoint=path,
        resume=options.resume,
        test=not options.no_test,
        progress=True,
        on_epoch=_print_epoch,
    )

    summary = summaries.of_run(trained)
    for split, result in ("validation", trained.validation), ("test", trained.test):
        summary |= summaries.of_split(split, result)
    summary |= summaries.of_time(trained)
    summary |= {"seconds": round(time.perf_counter() - started, 2), "checkpoint": path}
    summary["report"] = None if options.report is None else _report(options.report, path, trained)
    print_summary(summary if options.json else summaries.rounded(summary), options.json)


def _report(given: str, checkpoint: str, trained: Trained) -> str:
    from octvox.models.report import write_report

    split = "validation" if trained.test is None else "test"
    if (result := getattr(trained, split)) is None:
        raise ValueError(f"{checkpoint} is trained, but nothing was held out to report on")
    page = runs.report_path(given, checkpoint, split)
    write_report(page, trained, result, split=split)
    return str(page)


def _print_epoch(epoch: Epoch) -> None:
    line = f"epoch {epoch.epoch}: loss {epoch.loss:.4f}, accuracy {epoch.accuracy:.4f}"
    if epoch.validation_accuracy is not None:
        line += f", on validation {epoch.validation_accuracy:.4f}"
    print(line, file=sys.stderr, flush=True)


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip().replace("-", "_"), value.strip()
