import json
from pathlib import Path

import numpy as np
import pytest

from tests.support import run_python

pytest.importorskip("equinox")

from octvox import models
from octvox.models import checkpoint
from octvox.models.stepping import Stepper

# Tiny runs on generated shapes, as the first release wrote them. Never write them again.
STORED = Path(__file__).parent / "checkpoints"
ANGLES = np.linspace(0, 200, 3000)
SPIRAL = np.stack([np.cos(ANGLES), np.sin(ANGLES), ANGLES / 70], 1)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("voxnet", [0.3536, 0.3618, 0.2846]),
        ("resnet3d", [0.4813, 0.4986, 0.0201]),
        ("slicenet", [0.7456, 0.2544, 0]),
        ("cnn2d", [0.3829, 0.3215, 0.2956]),
        ("logistic", [0.8384, 0.0567, 0.1049]),
        ("tree", [1, 0, 0]),
        ("forest", [0.8, 0.2, 0]),
        ("knn", [0.4, 0.2, 0.4]),
        ("octnet", [0.302, 0.428, 0.27]),
        ("ocnn", [0.3143, 0.3584, 0.3273]),
        ("pointnet", [0.2556, 0.537, 0.2074]),
        ("pointnet2", [0.3648, 0.3788, 0.2564]),
    ],
)
def test_version_1_gives_the_answers_that_it_gave(name, expected):
    trained = models.load(STORED / f"{name}_v1.npz")
    assert (trained.name, trained.classes) == (name, ("box", "cylinder", "torus"))
    np.testing.assert_allclose(models.predict(trained, SPIRAL).probabilities, expected, atol=2e-3)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("octnet-unet", [0.26, 0.269, 0.2405, 0.2304]),
        ("pointnet-seg", [0.2285, 0.2507, 0.3946, 0.1262]),
        ("pointnet2-seg", [0.3055, 0.3708, 0.184, 0.1397]),
    ],
)
def test_version_1_of_a_segmenter_gives_the_answers_that_it_gave(name, expected):
    found = models.predict(STORED / f"{name}_v1.npz", SPIRAL).probabilities
    np.testing.assert_allclose(found.mean(0), expected, atol=2e-3)


def test_version_1_holds_what_resuming_needs(rng):
    trained, state = checkpoint.read(str(STORED / "resnet3d_v1.npz"))
    assert not trained.finished
    stepper = Stepper(trained.model.network(3, rng), trained.recipe, np.ones(3), 0)
    stepper.restore(state)
    np.testing.assert_equal(stepper.export(), state)
    with pytest.raises(ValueError, match="is absent"):
        stepper.restore({})


def edited(path, record=(), arrays=()):
    with np.load(STORED / "voxnet_v1.npz") as stored:
        text = json.dumps(json.loads(stored["octvox_checkpoint"].tobytes()) | dict(record))
        changed = {"octvox_checkpoint": np.frombuffer(text.encode(), np.uint8), **dict(arrays)}
        np.savez(path, **{**stored, **changed})


@pytest.mark.parametrize(
    ("record", "arrays", "message"),
    [
        ({"format_version": 2}, {}, "format version 2.*upgrade"),
        ({"name": "future"}, {}, "no model 'future'"),
        ({"seed": "one"}, {}, "record is damaged"),
        ({"history": [1]}, {}, "record is damaged"),
        ({"classes": ["a"]}, {}, r"'logits/bias' is float32 \(3,\), and should be float32 \(1,\)"),
        ({}, {"octvox_checkpoint": np.arange(9)}, "record is damaged"),
        ({}, {"weights/logits/bias": np.array([None] * 3)}, "'logits/bias' is absent"),
    ],
)
def test_an_edited_file_is_refused(tmp_path, record, arrays, message):
    edited(tmp_path / "run.npz", record, arrays)
    with pytest.raises(ValueError, match=rf"run\.npz cannot be read as a checkpoint: .*{message}"):
        models.load(tmp_path / "run.npz")


def test_a_foreign_or_damaged_file_is_refused(tmp_path):
    whole, path = (STORED / "voxnet_v1.npz").read_bytes(), tmp_path / "run.npz"
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1
    for contents in b"", b"ply\n", whole[:-30], flipped:
        path.write_bytes(contents)
        with pytest.raises(ValueError, match="cut short, damaged"):
            models.load(path)
    np.savez(path, points=SPIRAL)
    with pytest.raises(ValueError, match="not written by octvox's training"):
        models.load(path)


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['jax'] = None; import octvox.datasets, octvox.models"
    assert "install octvox's models extra" in run_python(code, check=False).stderr
