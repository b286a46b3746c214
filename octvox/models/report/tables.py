"""Accuracy by class, and the confusion matrix."""

from collections.abc import Mapping, Sequence
from typing import Any

from octvox.models.report.markup import percent, section, text

_MOST_CLASSES = 100
_LEARNING = {"trained_on": "trained on", "weight": "weight"}


def class_table(by_class: Mapping[str, Mapping[str, Any]], per_point: bool) -> str:
    first = next(iter(by_class.values()))
    learning = {key: head for key, head in _LEARNING.items() if first[key] is not None}
    heads = ["class", *learning.values(), "points" if per_point else "items"]
    heads += [*["IoU"] * per_point, "accuracy", ""]
    rows = []
    for name, own in by_class.items():
        cells = [f"{own[key]:,}" for key in (*learning, "count")]
        cells += [*[percent(own["iou"])] * per_point, percent(own["accuracy"])]
        bar = f'<td class="bar"><div style="width:{own["accuracy"] or 0:.1%}"></div></td>'
        rows.append(f"<th>{text(name)}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}{bar}")
    note = "The share of each class that was recognised."
    if "weight" in learning:
        note += " In training, each of its labels counted for its weight."
    return section("By class", note, _table("classes", heads, rows))


def confusion_table(classes: Sequence[str], confusion: Sequence[Sequence[int]]) -> str:
    if len(classes) > _MOST_CLASSES:
        return section("Confusion", f"With over {_MOST_CLASSES} classes, it is only in the JSON.")
    names = list(map(text, classes))
    rows = [
        f"<th>{name}</th>"
        + "".join(_cell(count, sum(counts), i == j) for j, count in enumerate(counts))
        for i, (name, counts) in enumerate(zip(names, confusion, strict=True))
    ]
    heads = names if max(map(len, classes)) <= 4 else [f"<span>{name}</span>" for name in names]
    kind = "confusion many" if len(classes) > 20 else "confusion"
    note = "A row is the truth and a column the answer. The shade is the share of the row."
    return section("Confusion", note, _table(kind, ["", *heads], rows))


def _cell(count: int, total: int, is_right: bool) -> str:
    if not count:
        return "<td></td>"
    # The root, so that a rare mistake still shows.
    shade = f"rgba({'61,125,216' if is_right else '221,75,85'},{0.7 * (count / total) ** 0.5:.2f})"
    return f'<td style="background:{shade}">{count:,}</td>'


def _table(kind: str, heads: Sequence[str], rows: Sequence[str]) -> str:
    head = "".join(f"<th>{each}</th>" for each in heads)
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table class="{kind}"><thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody></table>'
