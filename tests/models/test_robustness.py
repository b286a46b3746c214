import json
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("equinox")

from octvox import PointCloud, models
from octvox.datasets import Dataset, Split, generated_parts, generated_shapes
from octvox.datasets.dataset import Lazy
from octvox.models.model import Batch, FittedModel
from octvox.models.report import write_robustness_report
from octvox.models.robustness import Score
from tests.models.test_report import Page, pixels, trained

CHECKPOINTS = Path(__file__).parent / "checkpoints"


@dataclass(frozen=True, kw_only=True)
class LongestSide(FittedModel):
    """Says whether an item is longer in x or in y, and x if they are equal."""

    def encode(self, items, rng, view):
        return Batch(np.array([np.ptp(item.points, axis=0)[:2] for item in items]))

    def fit(self, inputs, labels, classes, seed):
        return {}

    def scores(self, weights, inputs):
        return inputs


@dataclass(frozen=True, kw_only=True)
class SignOfX(LongestSide):
    """Gives a point the second class if its x is above 0, and otherwise the first."""

    segments = True

    def encode(self, items, rng, view):
        x = np.concatenate([item.points[:, 0] for item in items])
        lookup = np.split(np.arange(len(x)), np.cumsum(list(map(len, items)))[:-1])
        return Batch(np.column_stack([-x, x]), lookup)


def by_rule(model, classes):
    return replace(trained(classes, ()), model=model)


def only_test(classes, items, labels=None):
    split = Split(items, labels)
    return Dataset("rods", classes, split.take([]), split)


def rod(axis, count, labels=None):
    points = np.outer(np.linspace(-1, 1, count), np.eye(3)[axis])
    return PointCloud(points, features={} if labels is None else {"label": np.array(labels)})


RODS = [rod(0, 4), rod(0, 4), rod(0, 20), rod(1, 20)]
LONGEST, DATA = by_rule(LongestSide(), ("x", "y")), only_test(("x", "y"), RODS, [0, 0, 0, 1])


def test_a_classifier_worked_by_hand():
    levels = {"points": [1, 20, 10, 10], "angles": [60, 30], "noise": [0.01]}
    # The data numbers its classes the other way round.
    study = models.robustness(LONGEST, only_test(("y", "x"), RODS, [1, 1, 1, 0]), **levels)
    right = Score(4, 1, 1, None, "x", 0.75)
    assert study.unchanged == replace(right, changed=0)
    assert study.points == {10: replace(right, changed=2), 1: Score(4, 0.75, 0.5, None, "x", 1)}
    assert study.skipped_points == (20,)
    assert study.angles == {30: right, 60: Score(4, 0, 0, None, "y", 0.75)}
    assert study.noise == {0.01: right}
    # Stood on end, the rods along x have no length in either, which counts as x.
    assert models.robustness(LONGEST, DATA, angles=[90], axis="y").angles[90] == right


def test_a_segmenter_worked_by_hand():
    model = by_rule(SignOfX(), ("left", "right"))
    rods = [rod(0, 4, [1, 1, 0, 0]), rod(0, 4, [1, 0, 0, -1])]
    study = models.robustness(model, only_test(("right", "left"), rods), angles=[180], noise=[])
    # Of 3 left and 4 right points, one right is taken for left.
    expected = [6 / 7, (1 + 3 / 4) / 2, (3 / 4 + 3 / 4) / 2]
    for figures in study.unchanged, study.evaluation:
        found = [figures.accuracy, figures.mean_class_accuracy, figures.mean_iou]
        assert found == pytest.approx(expected)
    assert study.angles == {180: Score(2, 1 / 7, 1 / 8, 1 / 14, "right", 4 / 7)}


def test_labels_follow_their_points():
    model, cloud = by_rule(SignOfX(), ("left", "right")), rod(0, 100, [0] * 50 + [1] * 50)
    mesh = replace(cloud, faces=np.array([[0, 1, 2]], np.int32))
    study = models.robustness(model, only_test(model.classes, [cloud, mesh] * 10))
    scores = {count: (score.changed, score.accuracy) for count, score in study.points.items()}
    assert scores == {10: (20, 1), 1: (20, 1)}
    assert study.noise[0.01].accuracy > 0.98 > study.noise[0.5].accuracy


def test_a_level_depends_on_the_seed_and_on_no_other_level():
    model = by_rule(SignOfX(), ("left", "right"))
    data = only_test(model.classes, [rod(0, 1000, [0] * 500 + [1] * 500)] * 3)
    alone = models.robustness(model, data, points=[], angles=[], noise=[0.5]).noise[0.5]
    assert models.robustness(model, data).noise[0.5] == alone
    assert models.robustness(model, data, seed=1).noise[0.5] != alone


def test_items_are_read_twice_however_many_levels_there_are():
    reads = []
    items = Lazy(lambda row: reads.append(row) or RODS[row], range(4))
    models.robustness(LONGEST, only_test(("x", "y"), items, [0, 0, 0, 1]))
    assert Counter(reads) == dict.fromkeys(range(4), 2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"points": [0]}, "each of points must be a whole number from 1"),
        ({"points": [2.5]}, "each of points"),
        ({"points": 100}, "points must be a list"),
        ({"angles": "90"}, "angles must be a list"),
        ({"angles": [np.nan]}, "from -360 to 360"),
        ({"noise": [-0.1]}, "zero or more"),
        ({"noise": [np.inf]}, "share of a radius"),
        ({"points": [], "angles": [], "noise": []}, "nothing to measure"),
        ({"axis": "xy"}, "axis must be"),
        ({"split": "all"}, "split must be"),
        ({"views": 0}, "views must be"),
        ({"seed": -1}, "seed must be"),
        ({"model": CHECKPOINTS / "sketch_v1.npz"}, "for 3D models"),
    ],
)
def test_bad_arguments_are_refused_before_any_item_is_read(arguments, words):
    data = only_test(("x", "y"), Lazy(pytest.fail, ["read"]), [0])
    with pytest.raises(ValueError, match=words):
        models.robustness(**{"model": LONGEST, "data": data} | arguments)


def test_an_item_that_cannot_be_changed_is_named():
    flat = replace(rod(0, 3), faces=np.array([[0, 1, 2]], np.int32))
    with pytest.raises(ValueError, match=r"^1 cannot be changed: .* no area"):
        models.robustness(LONGEST, only_test(("x", "y"), [RODS[0], flat], [0, 0]))


@pytest.mark.parametrize("path", sorted(CHECKPOINTS.glob("*.npz")), ids=lambda path: path.stem)
def test_every_3d_model_survives_ten_points_and_one(path):
    model = models.load(path)
    if model.model.reads_drawings:
        pytest.skip("it is not 3D")
    if model.model.segments:
        data = generated_parts(0, 1, points=50)
    else:
        data = only_test(model.classes, [generated_shapes(1, 0).train.items[0]], [0])
    study = models.robustness(model, data, points=[10, 1], angles=[], noise=[], views=1)
    assert list(study.points) == [10, 1]
    assert study.points[10].commonest in model.classes
    assert study.points[1].commonest_share == 1


def written(folder, model, study):
    write_robustness_report(folder / "r.html", model, study)
    return Page(folder / "r.html"), json.loads((folder / "r.json").read_text())


def test_the_report_has_the_table_three_plots_and_the_failures(tmp_path):
    classes = "<script>$x", "y"
    model, data = by_rule(LongestSide(), classes), only_test(classes, RODS, [0, 0, 1, 1])
    page, record = written(tmp_path, model, models.robustness(model, data))
    assert (record["format_version"], record["skipped_points"]) == (1, [10_000, 1000, 100])
    figures = {"changed": 4, "accuracy": 0.25, "mean_class_accuracy": 0.25}
    assert record["angles"][2] == figures | {
        "degrees": 90,
        "commonest": "y",
        "commonest_share": 0.75,
    }
    for words in [
        "unchanged|0|75.0%|75.0%|<script>$x (75%)|at most 10 points|2|75.0%",
        "|1 point|4|50.0%|50.0%|<script>$x (100%)",
        "90 degrees about z|4|25.0%|25.0%|y (75%)",
        "are left out: 10,000; 1,000; 100.",
        "y|taken for|<script>$x",
    ]:
        assert words in page.text
    assert "script" not in page.tags
    plots, _ = map(pixels, page.images)
    for plot in np.array_split(plots[:-60], 3, axis=1):
        assert (plot == [0x3D, 0x7D, 0xD8]).all(axis=2).sum() > 500


def test_a_level_with_no_labelled_point_is_reported_as_such(tmp_path):
    model = by_rule(SignOfX(), ("left", "right"))
    data = only_test(model.classes, [rod(0, 1000, [0] + [-1] * 999)])
    page, record = written(tmp_path, model, models.robustness(model, data, points=[1]))
    [level] = record["points"]
    assert (level["accuracy"], level["mean_iou"], level["commonest"]) == (None, None, None)
    assert "1 point|1" + "|\N{EN DASH}" * 4 in page.text


def test_a_study_that_changed_nothing_has_no_plots(tmp_path):
    study = models.robustness(LONGEST, DATA, points=[20], angles=[0], noise=[])
    page, record = written(tmp_path, LONGEST, study)
    assert (page.images, record["points"], record["angles"]) == ([], [], [])
