"""Try VoxNets of random architectures, rank them on validation, and keep the best."""

import argparse
import errno
import os
import time
from typing import TYPE_CHECKING, Any

from octvox.cli import runs
from octvox.cli.summary import print_summary, printable
from octvox.cli.train import add_settings, settings_of

if TYPE_CHECKING:
    from octvox.models import Trained


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    runs.add_data_options(parser)
    add("--trials", type=int, default=8, metavar="N", help="default: %(default)s")
    add_settings(parser)
    add("-o", "--output", metavar="OUT", help=runs.OUTPUT_HELP)


def run(options: argparse.Namespace) -> None:
    from octvox import models
    from octvox.models import checkpoint
    from octvox.models.report.summaries import as_typed

    started = time.perf_counter()
    with runs.new_checkpoint(options.output, "voxnet") as path:
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        ranked = models.search_voxnet(
            runs.data_of(options, per_point=False),
            options.trials,
            settings=settings_of(options),
            seed=options.seed or 0,
            progress=True,
        )
        checkpoint.write(path, ranked[0], {})

    trials = list(map(_described, ranked))
    summary = {"seconds": round(time.perf_counter() - started, 2), "checkpoint": path}
    if options.json:
        print_summary({"trials": trials, **summary}, True)
        return
    print("validation  parameters  --set")
    for trial in trials:
        accuracy, settings = trial["validation_mean_class_accuracy"], as_typed(trial["settings"])
        print(f"{accuracy:10.4f}  {trial['parameters']:10,}  {settings}")
    print(printable(f"The first is in {path}"))


def _described(trial: Trained) -> dict[str, Any]:
    from octvox.models.report.summaries import of_split
    from octvox.models.voxnet.search import ARCHITECTURES

    return {
        "settings": {name: trial.settings[name] for name in ARCHITECTURES[0]},
        "parameters": trial.parameters,
        **of_split("validation", trial.validation),
    }
