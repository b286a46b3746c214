"""Names and numbers as the page spells them."""

import html

from octvox.viz.words import legible

FIGURES = {
    "accuracy": "accuracy",
    "mean_class_accuracy": "mean class accuracy",
    "mean_iou": "mean IoU",
}


def text(name: object) -> str:
    """Names come from the user's files, and must stay text."""
    return html.escape(legible(name))


def percent(share: float | None) -> str:
    return "\N{EN DASH}" if share is None else f"{share:.1%}"


def section(title: str, note: str, body: str = "") -> str:
    return f"<h2>{title}</h2>\n<p>{note}</p>\n<section>{body}</section>\n"
