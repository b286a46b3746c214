"""The items that the model got most wrong, and a segmenter's best, in pictures."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from octvox.io import PointCloud
from octvox.models.figures import Evaluation
from octvox.models.report.markup import percent, section, text
from octvox.models.report.pictures import item_picture, part_colors, part_pictures

# Every class with a mistake gets a picture, up to the most. Further mistakes fill up to the usual.
_USUAL_ITEMS, _MOST_ITEMS = 20, 200
_PAIRS = 5


def mistakes(result: Evaluation) -> str:
    return _segmentations(result) if result.per_point else _wrong_items(result)


def chosen_mistakes(result: Evaluation) -> list[int]:
    """The most confident mistake of each class, then the second of each, and so on."""
    wrong = np.flatnonzero(result.predicted != result.truth)
    seen, turns = Counter[int](), {}
    for item in wrong[np.argsort(-result.confidence[wrong], kind="stable")].tolist():
        seen[result.truth[item]] += 1
        turns[item] = seen[result.truth[item]]
    return sorted(turns, key=turns.__getitem__)[: min(max(len(seen), _USUAL_ITEMS), _MOST_ITEMS)]


def _wrong_items(result: Evaluation) -> str:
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


def _segmentations(result: Evaluation) -> str:
    """No shape is shown twice, and one with every point right is never among the worst."""
    accuracy = result.item_accuracy
    ranked = [item for item in np.argsort(accuracy, kind="stable").tolist() if accuracy[item] >= 0]
    worst = [item for item in ranked[: min(_PAIRS, (len(ranked) + 1) // 2)] if accuracy[item] < 1]
    best = ranked[len(worst) :][::-1][:_PAIRS]
    keys = "".join(
        f' <span class="key"><i style="background:{color}"></i>{text(name)}</span>'
        for name, color in zip(result.classes, part_colors(len(result.classes)), strict=True)
    )
    note = f"The truth on the left, the answer on the right.<br>{keys}"
    return "".join(
        section(title, note, _gallery([_pair(result, item, accuracy[item]) for item in items]))
        for title, items in {"The worst shapes": worst, "The best shapes": best}.items()
        if items
    )


def _pair(result: Evaluation, item: int, accuracy: float) -> str:
    cloud, rows = result.split.items[item], result.rows(item)
    assert isinstance(cloud, PointCloud)
    labellings = [result.truth[rows], result.predicted[rows]]
    truth, answer = part_pictures(cloud, labellings, len(result.classes))
    caption = f"<b>{percent(accuracy)}</b> of points right"
    return _figure({"truth": truth, "answer": answer}, caption, result.split.names[item])


def _figure(pictures: dict[str, str], caption: str, name: str) -> str:
    images = "".join(f'<img alt="{alt}" src="{address}">' for alt, address in pictures.items())
    breakable = text(name).replace("/", "/<wbr>")
    return (
        f'<figure class="{"pair" if len(pictures) > 1 else "one"}">{images}'
        f"<figcaption>{caption}<small>{breakable}</small></figcaption></figure>"
    )


def _gallery(figures: Sequence[str]) -> str:
    return '<div class="gallery">' + "\n".join(figures) + "</div>"
