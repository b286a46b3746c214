"""The items that the model got most wrong, in pictures."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from octvox.io import PointCloud
from octvox.models.figures import Evaluation
from octvox.models.report.markup import percent, section, text
from octvox.models.report.pictures import item_picture, part_colors, part_pictures

_MOST_ITEMS = 20
_MOST_PAIRS = 6


def chosen_mistakes(result: Evaluation, most: int = _MOST_ITEMS) -> list[int]:
    """The most confident mistake of each class, then the second of each, and so on."""
    wrong = np.flatnonzero(result.predicted != result.truth)
    seen, turns = Counter[int](), {}
    for item in wrong[np.argsort(-result.confidence[wrong], kind="stable")].tolist():
        seen[result.truth[item]] += 1
        turns[item] = seen[result.truth[item]]
    return sorted(turns, key=turns.__getitem__)[:most]


def wrong_items(result: Evaluation) -> str:
    if not (items := chosen_mistakes(result)):
        return section("Mistakes", "There were none.")
    names, figures = [*result.classes, "nothing"], []
    for item in items:
        truth, answer = text(names[result.truth[item]]), text(names[result.predicted[item]])
        caption = f"<b>{truth}</b> taken for <b>{answer}</b>"
        caption += f"<small>confidence {result.confidence[item]:.0%}</small>"
        picture = item_picture(result.split.items[item])
        figures.append(_figure({truth: picture}, caption, result.split.names[item]))
    wrong = np.count_nonzero(result.predicted != result.truth)
    note = f"Showing {len(items)} of {wrong:,}, the most confident of each class first."
    return section("Mistakes", note, _gallery(figures))


def worst_segmentations(result: Evaluation) -> str:
    accuracy, figures = result.item_accuracy, []
    for item in np.argsort(accuracy, kind="stable")[:_MOST_PAIRS].tolist():
        if not accuracy[item] < 1:  # All right, or NaN for no labels.
            break
        cloud, rows = result.split.items[item], result.rows(item)
        assert isinstance(cloud, PointCloud)
        labellings = [result.truth[rows], result.predicted[rows]]
        truth, answer = part_pictures(cloud, labellings, len(result.classes))
        caption = f"<b>{percent(accuracy[item])}</b> of points right"
        pictures = {"truth": truth, "answer": answer}
        figures.append(_figure(pictures, caption, result.split.names[item]))
    if not figures:
        return section("Mistakes", "There were none.")
    keys = "".join(
        f' <span class="key"><i style="background:{color}"></i>{text(name)}</span>'
        for name, color in zip(result.classes, part_colors(len(result.classes)), strict=True)
    )
    note = f"The worst shapes: the truth on the left, the answer on the right.<br>{keys}"
    return section("Mistakes", note, _gallery(figures))


def _figure(pictures: dict[str, str], caption: str, name: str) -> str:
    images = "".join(f'<img alt="{alt}" src="{address}">' for alt, address in pictures.items())
    breakable = text(name).replace("/", "/<wbr>")
    return (
        f'<figure class="{"pair" if len(pictures) > 1 else "one"}">{images}'
        f"<figcaption>{caption}<small>{breakable}</small></figcaption></figure>"
    )


def _gallery(figures: Sequence[str]) -> str:
    return '<div class="gallery">' + "\n".join(figures) + "</div>"
