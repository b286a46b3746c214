"""What an evaluation found, as one page that fetches nothing, and as JSON."""

import json
import os
from pathlib import Path

from octvox.checks import as_file_name
from octvox.io.atomic import replacing
from octvox.models.figures import Evaluation
from octvox.models.report import summaries
from octvox.models.trained import Trained

__all__ = ["write_report"]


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

    page = Path(as_file_name(path, "a report is a file's name"))
    if page.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"a report's name must end in .html: {str(page)!r}")
    record = summaries.in_full(trained, result)
    record |= {"split": split, "data": data or record["run"]["data"]}
    record["views"] = views or trained.model.views
    html, text = page_html(record, result), json.dumps(record, indent=1, allow_nan=False)

    page.parent.mkdir(parents=True, exist_ok=True)
    with replacing(str(page)) as first, replacing(str(page.with_suffix(".json"))) as second:
        first.write(html.encode())
        second.write(text.encode() + b"\n")
