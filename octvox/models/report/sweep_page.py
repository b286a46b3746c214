"""The robustness study's page."""

import html

from octvox.models.figures import Evaluation
from octvox.models.report.markup import section
from octvox.models.report.mistakes import mistakes
from octvox.models.report.page import framed
from octvox.models.report.pictures import as_address
from octvox.models.report.sweep_plots import sweeps_png
from octvox.models.report.sweeps import SWEEPS, Record, Row, notes_of, table_of


def sweeps_html(record: Record, unchanged: Evaluation) -> str:
    sections = [_plots(record), _table(record), mistakes(unchanged)]
    return framed(record, record["unchanged"], sections, topic="Robustness of ")


def _plots(record: Record) -> str:
    if not any(record[sweep] for sweep in SWEEPS):
        return ""
    note = "Dotted lines are for the unchanged items, as are the figures above and the pictures"
    note += f" below. Points and noise were drawn with seed {record['seed']}."
    address = as_address(sweeps_png(record))
    return section("Sweeps", note, f'<img alt="Accuracy in each sweep" src="{address}">')


def _table(record: Record) -> str:
    heads, groups = table_of(record)
    head = "".join(f"<th>{each}</th>" for each in heads)
    body = "\n".join(f"<tbody>{''.join(map(_row, rows))}</tbody>" for rows in groups)
    notes = ["A commonest answer near 100% is a collapse to one class.", *notes_of(record)]
    table = f'<table class="sweeps"><thead><tr>{head}</tr></thead>\n{body}</table>'
    return section("By level", " ".join(notes), table)


def _row(row: Row) -> str:
    name, *cells = map(html.escape, row)
    return f"<tr><th>{name}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
