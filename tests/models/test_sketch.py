from pathlib import Path

import numpy as np
import pytest

from tests.support import run_python

pytest.importorskip("equinox")

from octvox import PointCloud, datasets, models
from octvox.datasets import Drawing
from octvox.models.sketch import Sketch
from octvox.models.sketch.distortions import distorted
from octvox.models.sketch.pen import drawn

STORED = Path(__file__).parent / "checkpoints"
CHECKPOINT = STORED / "sketch_v1.npz"
FLAG = Drawing.of([[[0, 0], [0, 10]], [[0, 6, 0], [0, 2, 4]]])


def image_of(strokes, size=25, pen=1):
    drawing = Drawing.of(strokes)
    return drawn(drawing.points, drawing.starts, size, pen)


def test_a_line_is_centred_and_as_wide_as_the_pen():
    image = image_of([[[300, 900], [40, 40]]], pen=3)
    np.testing.assert_allclose(image[10:15, 12] / 255, [0, 1, 1, 1, 0], atol=0.26)
    assert image[:, 12].sum() == pytest.approx(3 * 255, abs=2)
    assert (image[12, 2:23] == 255).all()


def test_the_pen_lifts_between_strokes_and_a_dot_leaves_a_mark():
    image = image_of([[[0, 10], [0, 0]], [[0], [10]]])
    assert image[1, 12] > 127 < image[23, 1]
    assert not image[3:22].any()
    assert not image[12:, 3:].any()


@pytest.mark.parametrize("mirror", [True, False])
def test_only_mirroring_turns_a_flag_round(rng, mirror):
    def flies_right(image):
        top, bottom = (np.average(range(48), weights=half.sum(0)) for half in np.split(image, 2))
        return bool(top > bottom)

    model = Sketch(mirror=mirror, jitter=0)
    views = [flies_right(model.encode([FLAG], None, view).inputs[0]) for view in range(4)]
    assert views == [True, not mirror] * 2
    assert set(map(flies_right, model.encode([FLAG] * 20, rng, 0).inputs)) == {True, not mirror}


def test_distortion_loses_strokes_but_never_the_longest(rng):
    points, starts = distorted(FLAG, rng, jitter=0, mirror=False)
    np.testing.assert_allclose(points * 255, FLAG.points)
    assert starts.tolist() == [0, 2]
    found = (distorted(FLAG, rng, jitter=5, mirror=False) for _ in range(30))
    assert {(len(points), *starts) for points, starts in found} == {(5, 0, 2), (3, 0)}


def test_it_learns():
    settings = {"size": 24, "widths": (16, 32, 64), "epochs": 10, "batch": 16, "rate": 0.01}
    trained = models.train("sketch", datasets.generated_sketches(180, 60), settings=settings)
    assert trained.test.accuracy > 0.8


def test_version_1_gives_the_answers_that_it_gave():
    found = models.predict(CHECKPOINT, FLAG)
    assert found.classes == ("face", "fish", "house", "ladder", "star", "sun")
    expected = [0.0262, 0.1969, 0.0915, 0.6302, 0.015, 0.0402]
    np.testing.assert_allclose(found.probabilities, expected, atol=5e-3)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"size": 4}, "size must be"),
        ({"widths": ()}, "widths must have"),
        ({"pen": 0}, "pen must be"),
        ({"jitter": -1}, "jitter must be"),
    ],
)
def test_bad_settings(setting, message):
    with pytest.raises(ValueError, match=message):
        Sketch(**setting)


@pytest.mark.parametrize(
    ("name", "item", "message"),
    [
        ("sketch", PointCloud(np.eye(3)), "not a cloud or a mesh"),
        ("sketch", np.ones((100, 3)), "not a cloud or a mesh"),
        ("sketch", np.ones((16, 16, 16)), r"an image must be .* not \(16, 16, 16\)"),
        ("sketch", np.ones(4096), "an image must be"),
        ("voxnet", FLAG, "only the sketch model takes"),
        ("slicenet", FLAG, "only the sketch model takes"),
    ],
)
def test_an_item_of_the_wrong_kind(name, item, message):
    with pytest.raises(ValueError, match=message):
        models.predict(STORED / f"{name}_v1.npz", item)


def test_a_missing_imaging_library_names_the_extra():
    code = "import sys; sys.modules['skimage'] = None; import octvox.models as m; m.train('sketch')"
    assert "install octvox's models extra" in run_python(code, check=False).stderr
