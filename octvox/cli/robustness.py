"""Score a trained 3D model on thinned, turned and noisy items, and write a report with plots."""

import argparse
import time
from collections.abc import Sequence

from octvox.checks import as_count
from octvox.cli import evaluate, runs
from octvox.cli.summary import print_summary, printable

# Each sweep's option: its type, a name for its values, and what they are.
_SWEEPS = {
    "points": (int, "N", "counts to thin to; default: 10000 1000 100 10 1"),
    "angles": (float, "DEGREES", "turns about --axis; default: 30 60 90 180"),
    "noise": (float, "SHARE", "deviations, as shares of the radius; default: 0.01 0.05 0.1 0.5"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    evaluate.add_arguments(parser)
    add = parser.add_argument_group("sweeps", "one with no values is left out").add_argument
    for name, (kind, value, meaning) in _SWEEPS.items():
        add(f"--{name}", nargs="*", type=kind, metavar=value, help=meaning)
    add("--axis", choices=["x", "y", "z"], default="z", help="default: %(default)s")
    add("--seed", type=int, default=0, metavar="N", help="of thinning and noise; default: 0")


def run(options: argparse.Namespace) -> None:
    path, page = evaluate.paths_of(options, f"{options.split}-robustness")

    from octvox import models
    from octvox.models.report import summaries, sweeps, write_robustness_report
    from octvox.models.robustness.levels import checked_levels
    from octvox.models.robustness.study import check_is_3d

    asked = {name: values for name in _SWEEPS if (values := getattr(options, name)) is not None}
    started, trained = time.perf_counter(), runs.loaded(path)
    # The study checks these too, but only after the data, which may be slow to load.
    checked_levels(**asked)
    check_is_3d(trained)
    asked |= {"axis": options.axis, "views": options.views, "seed": as_count(options.seed, "seed")}

    data, split = evaluate.data_to_score(options, path, trained)
    study = models.robustness(trained, data, split=split, progress=True, **asked)
    seconds = round(time.perf_counter() - started, 2)

    if page is not None:
        write_robustness_report(page, trained, study, split=options.split, data=data.name)
    record = sweeps.record_of(trained, study, options.split, data.name)
    about = {"checkpoint": path, "model": trained.name}
    ending = {"device": summaries.device_of(trained), "seconds": seconds}
    ending["report"] = page and str(page)
    if options.json:
        print_summary(about | record | ending, as_json=True)
        return
    scope = {name: record[name] for name in ("data", "split", "items", "views", "seed")}
    print_summary(about | scope | ending, as_json=False)
    _print_table(*sweeps.table_of(record))
    if notes := sweeps.notes_of(record):
        print("", *notes, sep="\n")


def _print_table(heads: list[str], groups: Sequence[list[list[str]]]) -> None:
    """Words lean left and numbers right, with a blank line before each group."""
    groups = [[heads, *groups[0]], *groups[1:]]
    rows = [row for group in groups for row in group]
    first, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    for group in groups:
        print()
        for name, *numbers, answer in group:
            cells = name.ljust(first), *map(str.rjust, numbers, widths, strict=True), answer
            print(printable("  ".join(cells)))
