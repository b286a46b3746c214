import base64
import io
import itertools
import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest

pytest.importorskip("equinox")

from matplotlib.image import imread

import octvox
from octvox.datasets import Split, generated_parts, generated_shapes
from octvox.models import Epoch, Evaluation, Trained
from octvox.models.report import write_report
from octvox.models.report.mistakes import chosen_mistakes
from octvox.models.report.pictures import item_picture, part_colors, part_pictures
from octvox.models.settings import configure

HISTORY = tuple(Epoch(n, 0.1, 1 / n, 0.3 * n, 2 / n, 0.2 * n, 0.2, 0.0, 1.0) for n in (1, 2))
CLOUD = octvox.PointCloud(np.random.default_rng(0).random((30, 3)))


def trained(classes, history=HISTORY, data=None):
    model, recipe = configure("voxnet", {})
    parts = {"name": "voxnet", "seed": 0, "checksum": 0, "weights": {}, "best_epoch": 2}
    return Trained(model=model, recipe=recipe, classes=classes, data=data, history=history, **parts)


def classified(classes, truth, probabilities, items=None, names=()):
    split = Split(items or [CLOUD] * len(truth), np.array(truth), names)
    rows = np.array(probabilities, np.float32)[:, None]
    return Evaluation.of_items(classes, split, np.array(truth)[:, None], rows)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.words, self.images = set(), [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.images += [value for name, value in attributes if name == "src"]

    def handle_data(self, data):
        self.words += [data.strip()] * bool(data.strip())

    @property
    def text(self):
        return "|".join(self.words)


def written(folder, model, result):
    write_report(folder / "new/r.html", model, result)
    return Page(folder / "new/r.html"), json.loads((folder / "new/r.json").read_text())


def pixels(address):
    data = base64.b64decode(address.removeprefix("data:image/png;base64,"))
    return (imread(io.BytesIO(data))[..., :3] * 255).round()


def test_a_classifiers_report_worked_by_hand(tmp_path):
    classes = "ant", "bee", "cow"
    answers = [[1, 0, 0], [0.25, 0.75, 0], [1, 0, 0], [0, 1, 0]]
    page, record = written(tmp_path, trained(classes), classified(classes, [0, 0, 0, 1], answers))
    assert (record["accuracy"], record["mean_class_accuracy"]) == (0.75, pytest.approx(5 / 6))
    assert record["confusion"] == [[2, 1, 0], [0, 1, 0], [0, 0, 0]]
    unknown = dict.fromkeys(["accuracy", "iou", "trained_on", "weight"])
    assert record["by_class"]["cow"] == {"count": 0} | unknown
    wrong = {"name": "1", "truth": "ant", "predicted": "bee", "confidence": 0.75}
    assert record["by_item"][1] == wrong
    assert [epoch["loss"] for epoch in record["history"]] == [1, 0.5]
    for words in ["75.0%|accuracy|83.3%", "ant|3|66.7%|bee|1|100.0%", "ant|2|1|bee|1|cow"]:
        assert words in page.text
    assert "ant|taken for|bee|confidence 75%|1" in page.text
    curves, mistake = map(pixels, page.images)
    for color in [0x3D, 0x7D, 0xD8], [0xF2, 0x8A, 0x30]:  # Training and validation.
        assert (curves == color).all(axis=2).sum() > 500
    assert np.array_equal(mistake, pixels(item_picture(CLOUD)))


def test_a_segmenters_report_shows_the_worst_first(tmp_path):
    data = generated_parts(0, 4, points=20)
    truths = [data.test.truth(row) for row in range(4)]
    answers = [np.eye(4, dtype="f4")[truth] for truth in truths]
    answers[0][:2], answers[2][:5] = np.roll(answers[0][:2], 1, axis=1), 0
    truths[3][:] = -1
    result = Evaluation.of_items(data.classes, data.test, truths, answers)
    page, record = written(tmp_path, trained(data.classes, ()), result)
    assert [item["accuracy"] for item in record["by_item"]] == [0.9, 1, 0.75, None]
    assert shown(page) == {"worst": [(75, 2), (90, 0)], "best": [(100, 1)]}
    assert len(set(page.images)) == 5  # A perfect answer looks like its truth.
    assert "mean IoU" in page.words


@pytest.mark.parametrize(
    ("wrong", "worst", "best"),
    [([3, 0, 11, 5, 1, 9, 7, 2, 10, 4, 8, 6], [2, 8, 5, 10, 6], [1, 4, 7, 0, 9]), ([0], [], [0])],
)
def test_the_five_worst_and_the_five_best_segmentations(tmp_path, wrong, worst, best):
    data = generated_parts(0, len(wrong), points=20)
    truths = [data.test.truth(row) for row in range(len(wrong))]
    answers = [
        np.eye(4, dtype="f4")[(truth + (np.arange(20) < count)) % 4]
        for truth, count in zip(truths, wrong, strict=True)
    ]
    result = Evaluation.of_items(data.classes, data.test, truths, answers)
    page, _ = written(tmp_path, trained(data.classes, ()), result)
    assert shown(page) == {
        title: [(100 - 5 * wrong[item], item) for item in items]
        for title, items in {"worst": worst, "best": best}.items()
        if items
    }


def shown(page):
    """The percentage and the number of each chair, under each heading."""
    pair = r"(\d+).0%\|of points right\|test chair (\d+)"
    _, *parts = re.split(r"The (worst|best) shapes", page.text)
    return {
        title: [tuple(map(int, found)) for found in re.findall(pair, words)]
        for title, words in itertools.batched(parts, 2, strict=True)
    }


def test_names_stay_text(tmp_path):
    names = '<script>"$x$ & ${y}', "caf\udce9"
    result = classified(names, [0, 1], [[0, 1], [1, 0]], names=names)
    page, record = written(tmp_path, trained(names, (), names[0]), result)
    assert "script" not in page.tags
    assert page.words.count(names[0]) == 6
    assert record["classes"] == list(names)
    assert all(image.startswith("data:image/png") for image in page.images)


def test_a_perfect_run_of_many_classes_with_no_validation(tmp_path):
    classes = tuple(map(str, range(101)))
    history = (Epoch(1, 0.1, 1, 1, None, None, None, 0, 1),)
    result = classified(classes, range(101), np.eye(101))
    page, record = written(tmp_path, trained(classes, history), result)
    assert {"There were none.", "With over 100 classes, it is only in the JSON."} <= set(page.words)
    assert record["confusion"] == np.eye(101).tolist()
    with pytest.raises(ValueError, match=r"end in \.html"):
        write_report(tmp_path / "r.json", trained(classes), result)


def test_each_class_gets_a_picture_before_any_gets_two():
    answers = [[0.4, 0.6], [0.1, 0.9], [0.2, 0.8], [0.55, 0.45], [0, 1]]
    result = classified(("a", "b"), [0, 0, 0, 1, 1], answers)
    assert chosen_mistakes(result) == [1, 3, 2, 0]


@pytest.mark.parametrize(("classes", "pictures"), [(3, 20), (40, 40), (250, 200)])
def test_every_class_that_fails_is_shown_within_reason(classes, pictures):
    truth = np.repeat(range(classes), 8)
    result = classified(tuple(map(str, range(classes))), truth, np.eye(classes)[truth - 1])
    chosen = chosen_mistakes(result)
    assert (len(chosen), len(set(truth[chosen]))) == (pictures, min(classes, pictures))


def test_every_kind_of_item_is_drawn_upright():
    cone = generated_shapes(1, 0, classes=["cone"]).train.items[0]
    points, _ = octvox.sample_mesh(cone.points, cone.faces, 2000)
    cube = octvox.voxelize(points, 16).dense("density")
    for item in cone, octvox.PointCloud(points), cube, cube > 0, (cube > 0).astype("u1"):
        ink = (pixels(item_picture(item)) < 250).any(axis=2).sum(axis=1)
        ink = ink[ink > 0]
        assert 2 * ink[len(ink) // 5] < ink[-len(ink) // 4]
    assert (pixels(item_picture(np.zeros((16, 16, 16)))) == 255).all()


def test_a_part_has_the_colour_of_its_key_even_after_a_row_that_is_no_point():
    cloud = octvox.PointCloud(np.vstack([[np.nan] * 3, CLOUD.points]))
    labellings = [np.array([0] + [part] * 30) for part in (1, 2)]
    for picture, key in zip(part_pictures(cloud, labellings, 3), part_colors(3)[1:], strict=True):
        ink = pixels(picture).reshape(-1, 3)
        seen = np.median(ink[(ink < 250).any(axis=1)], axis=0)
        assert seen.argsort().tolist() == np.argsort(list(bytes.fromhex(key[1:]))).tolist()
