"""What an evaluation found, as one page that fetches nothing, and as JSON."""

import json
import os
from pathlib import Path
from typing import Any

from octvox.checks import as_file_name
from octvox.io.atomic import replacing
from octvox.models.figures import Evaluation
from octvox.models.report import summaries, sweeps
from octvox.models.robustness import Robustness
from octvox.models.trained import Trained

__all__ = ["write_report", "write_robustness_report"]


def write_report(
    path: str | os.PathLike[str],
    trained: Trained,
    result: Evaluation,
    *,
    split: str = "test",
    data: str | None = None,
    views: int | None = None,
) -> None:
    """Write a .html page, and beside it the same figures and each item's answer as .json.

    Args:
        path: The page. Its folder is made if need be.
        trained, result: The model, and an evaluation of it.
        split, data, views: What to say was scored, and how. By default, the data that the model
            learned, in its own number of views.
    """
    from octvox.models.report.page import page_html  # Matplotlib is slow to import.

    page = _as_page(path)
    record = summaries.in_full(trained, result)
    record |= {"split": split, "data": data or record["run"]["data"]}
    record["views"] = views or trained.model.views
    _write(page, page_html(record, result), record)


def write_robustness_report(
    path: str | os.PathLike[str],
    trained: Trained,
    study: Robustness,
    *,
    split: str = "test",
    data: str | None = None,
) -> None:
    """As `write_report`, for what `robustness` found."""
    from octvox.models.report.sweep_page import sweeps_html

    page = _as_page(path)
    record = sweeps.record_of(trained, study, split, data)
    _write(page, sweeps_html(record, study.evaluation), record)


def _as_page(path: str | os.PathLike[str]) -> Path:
    page = Path(as_file_name(path, "a report is a file's name"))
    if page.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"a report's name must end in .html: {str(page)!r}")
    return page


def _write(page: Path, html: str, record: dict[str, Any]) -> None:
    text = json.dumps(record, indent=1, allow_nan=False)
    page.parent.mkdir(parents=True, exist_ok=True)
    with replacing(str(page)) as first, replacing(str(page.with_suffix(".json"))) as second:
        first.write(html.encode())
        second.write(text.encode() + b"\n")
