"""A robustness study as plain values, and as the table that the page and the terminal show."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from octvox.models.report import summaries
from octvox.models.report.markup import FIGURES, percent
from octvox.models.robustness.changes import SAMPLED_POINTS
from octvox.models.robustness.scores import Robustness, Score
from octvox.models.trained import Trained
from octvox.viz.words import counted, legible

type Record = Mapping[str, Any]
type Row = list[str]

FORMAT_VERSION = 1
# Each sweep, and the key of its levels' values.
SWEEPS = {"points": "count", "angles": "degrees", "noise": "share"}


def record_of(trained: Trained, study: Robustness, split: str, data: str | None) -> dict[str, Any]:
    run = summaries.of_run(trained) | {"seconds": trained.seconds}
    return {
        "format_version": FORMAT_VERSION,
        "data": data or run["data"],
        "split": split,
        "items": len(study.evaluation.split),
        "views": study.views,
        "seed": study.seed,
        "axis": study.axis,
        "unchanged": _plain(study.unchanged),
        **{
            sweep: [{key: value, **_plain(score)} for value, score in getattr(study, sweep).items()]
            for sweep, key in SWEEPS.items()
        },
        "skipped_points": list(study.skipped_points),
        "run": run,
    }


def figures_of(record: Record) -> dict[str, str]:
    """The keys that its levels have, with their words."""
    return {name: words for name, words in FIGURES.items() if name in record["unchanged"]}


def table_of(record: Record) -> tuple[Row, list[list[Row]]]:
    """The heads, and a group of rows for the unchanged items and for each sweep."""
    figures = figures_of(record)

    def row(name: str, level: Record) -> Row:
        answer = level["commonest"]
        commonest = answer and f"{legible(answer)} ({level['commonest_share']:.0%})"
        shares = [percent(level[figure]) for figure in figures]
        return [name, f"{level['changed']:,}", *shares, commonest or percent(None)]

    groups = [[row("unchanged", record["unchanged"])]]
    for sweep in SWEEPS:
        groups.append([row(_name(record, sweep, level), level) for level in record[sweep]])
    heads = ["level", "items changed", *figures.values(), "commonest answer"]
    return heads, list(filter(None, groups))


def notes_of(record: Record) -> list[str]:
    """What a reader of the table could otherwise get wrong."""
    notes = []
    if skipped := record["skipped_points"]:
        counts = "; ".join(f"{count:,}" for count in skipped)
        notes.append(f"Counts of points that no item exceeds are left out: {counts}.")
    if any(level["changed"] < record["items"] for level in record["points"]):
        notes.append("An item with too few points to be thinned is scored as it is.")
    if any(level["degrees"] == 0 for level in record["angles"]):
        notes.append(f"A cube is turned as {SAMPLED_POINTS:,} points; 0 degrees shows that alone.")
    if any(level["share"] == 0 for level in record["noise"]):
        notes.append(
            f"For noise, normals are dropped and a mesh or a cube becomes {SAMPLED_POINTS:,} "
            "points; noise 0 shows that alone."
        )
    return notes


def _name(record: Record, sweep: str, level: Record) -> str:
    value = level[SWEEPS[sweep]]
    if sweep == "points":
        hedge = "at most " if level["changed"] < record["items"] else ""
        return hedge + counted(value, "point")
    return f"{value:g} degrees about {record['axis']}" if sweep == "angles" else f"noise {value:g}"


def _plain(score: Score) -> dict[str, Any]:
    """JSON has no NaN, and a classifier no IoU."""
    fields = dataclasses.asdict(score)
    if score.mean_iou is None:
        del fields["mean_iou"]
    return {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in fields.items()}
