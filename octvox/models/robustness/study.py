"""Scoring a model at every level, in one pass over the items."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

from octvox.checks import as_count
from octvox.datasets.dataset import LABEL, Dataset
from octvox.io.cloud import PointCloud
from octvox.models.checkpoint import FilePath, as_trained
from octvox.models.evaluation import evaluate, probabilities
from octvox.models.figures import Evaluation, likeliest
from octvox.models.model import Model
from octvox.models.robustness.changes import Original
from octvox.models.robustness.levels import ANGLES, NOISE, POINTS, Axis, Level, checked_levels
from octvox.models.robustness.scores import Robustness, Tally
from octvox.models.trained import Trained
from octvox.progress import progress_bar

# More than one, so that encoding can run ahead of the network.
_BATCHES_HELD = 4


class _Case(NamedTuple):
    """A changed item as its model prepared it, and where its answers are to be counted."""

    prepared: Any
    truth: NDArray[Any]
    tally: Tally


def robustness(
    model: Trained | FilePath,
    data: Dataset | FilePath | None = None,
    *,
    points: Iterable[int] = POINTS,
    angles: Iterable[float] = ANGLES,
    noise: Iterable[float] = NOISE,
    axis: Axis = "z",
    split: Literal["test", "validation", "train"] = "test",
    views: int | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Robustness:
    """Score a 3D model on its items as they are, and then thinned, turned and made noisy.

    Args:
        model, data, split, views: As for `evaluate`.
        points: Counts to thin each cloud to, at random. A smaller cloud is left as it is.
        angles, axis: Degrees to turn each item by, about that axis through its centroid.
        noise: Deviations of Gaussian noise, as shares of the distance from an item's centroid to
            its farthest point.
        seed: With an item's row, it decides which points are kept and how they move.
    """
    levels, seed = checked_levels(points, angles, noise), as_count(seed, "seed")
    if axis not in ("x", "y", "z"):
        raise ValueError(f"axis must be x, y or z, not {axis!r}")
    trained = as_trained(model)
    check_is_3d(trained)
    views = trained.model.views if views is None else as_count(views, "views", least=1)

    plain = evaluate(trained, data, split=split, views=views, progress=progress)
    unchanged = Tally(plain.classes, plain.per_point)
    unchanged.add(plain.truth, plain.predicted, changed=False)

    tallies, items = {level: Tally(plain.classes, plain.per_point) for level in levels}, plain.split
    held = _BATCHES_HELD * trained.batch_size(len(items) * len(levels))
    with progress_bar("Changing", len(items), progress) as advance:

        def cases() -> Iterator[_Case]:
            for row in range(len(items)):
                yield from _cases_of(trained.model, plain, row, tallies, axis, seed)
                advance(1)

        for some in itertools.batched(cases(), held, strict=False):
            found = probabilities(trained, [case.prepared for case in some], views)
            for case, chances in zip(some, found, strict=True):
                case.tally.add(case.truth, likeliest(chances), changed=True)

    sweeps: dict[str, Any] = {"points": {}, "angles": {}, "noise": {}, "skipped_points": ()}
    for (sweep, value), tally in tallies.items():
        if (score := tally.score()).changed:
            sweeps[sweep][value] = score
        elif sweep == "points":
            sweeps["skipped_points"] += (value,)
    return Robustness(
        evaluation=plain, unchanged=unchanged.score(), axis=axis, views=views, seed=seed, **sweeps
    )


def check_is_3d(trained: Trained) -> None:
    if trained.model.reads_drawings:
        raise ValueError("the robustness study is for 3D models, and sketch takes flat drawings")


def _cases_of(
    model: Model, plain: Evaluation, row: int, tallies: Mapping[Level, Tally], axis: Axis, seed: int
) -> Iterator[_Case]:
    """Reads the item once. A level that leaves it alone counts its unchanged answers instead."""
    item, truth = plain.split.items[row], plain.truth[plain.rows(row)]
    if plain.per_point:
        assert isinstance(item, PointCloud)
        # With no faces, since the labels belong to a mesh's vertices and not to its samples.
        item = PointCloud(item.points, item.normals, item.features | {LABEL: truth})
    try:
        original = Original.of(item, seed, row)
        for level, tally in tallies.items():
            if (changed := original.at(level, axis)) is None:
                tally.add(truth, plain.predicted[plain.rows(row)], changed=False)
            else:
                labels = changed.features[LABEL] if plain.per_point else truth
                yield _Case(model.prepare(changed), labels, tally)
    except ValueError as error:
        raise ValueError(f"{plain.split.names[row]} cannot be changed: {error}") from error
