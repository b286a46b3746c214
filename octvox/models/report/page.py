"""The report's page. It has no script, and its pictures are inside it."""

import html
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import Any

from octvox.models.figures import Evaluation
from octvox.models.report.curves import curves_png
from octvox.models.report.markup import FIGURES, percent, section, text
from octvox.models.report.mistakes import mistakes
from octvox.models.report.pictures import as_address
from octvox.models.report.summaries import as_typed
from octvox.models.report.tables import class_table, confusion_table
from octvox.viz.words import counted


def page_html(record: Mapping[str, Any], result: Evaluation) -> str:
    sections = [
        class_table(record["by_class"], result.per_point),
        confusion_table(record["classes"], record["confusion"]),
        _curves(record["history"], record["run"]["best_epoch"]),
        mistakes(result),
    ]
    return framed(record, record, sections)


def framed(
    record: Mapping[str, Any], figures: Mapping[str, Any], sections: Sequence[str], topic: str = ""
) -> str:
    """The sections between what was scored, with its headline figures, and what was trained."""
    run = record["run"]
    # One pass, so that nothing put in is taken for a placeholder.
    return Template(_source("report.html")).substitute(
        style=_source("report.css"),
        title=f"{topic}{text(run['model'])} on {text(record['data'])}",
        scope=f"Split: {text(record['split'])}. "
        f"{counted(record['items'], 'item')}, each in {counted(record['views'], 'view')}.",
        figures="".join(
            f"<div><b>{percent(figures[name])}</b>{words}</div>"
            for name, words in FIGURES.items()
            if name in figures
        ),
        sections="".join([*sections, _run(run)]),
    )


def _curves(history: list[dict[str, Any]], best_epoch: int) -> str:
    if not history:
        return ""
    note = "Training is measured on augmented batches, and validation in one view."
    address = as_address(curves_png(history, best_epoch))
    return section("Learning curves", note, f'<img alt="Learning curves" src="{address}">')


def _run(run: dict[str, Any]) -> str:
    note = f"Trained on {text(run['data'])} with seed {run['seed']}, in {run['seconds']:,.0f} s."
    if run["epochs"]:
        note += f" It has {run['parameters']:,} parameters, from epoch {run['best_epoch']}"
        note += f" of {run['epochs']}."
    return section("The run", note, f"<code>{html.escape(as_typed(run['settings']))}</code>")


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
