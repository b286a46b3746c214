import base64
import io
import json
import re

import numpy as np
import pytest

from tests.support import ROOT

pytest.importorskip("equinox")

from PIL import Image

from octvox import datasets, models
from octvox.cli import main
from octvox.models.prediction import predict_each
from tests.models.sketch_photos import page

SKETCH, VOXNET = (str(ROOT / f"tests/models/checkpoints/{n}_v1.npz") for n in ("sketch", "voxnet"))
FACE, FISH, HOUSE = datasets.generated_sketches(0, 3).test.items


def save(name, drawings, **fields):
    records = ({"drawing": [s.tolist() for s in d.strokes], **fields} for d in drawings)
    with open(name, "w") as file:
        file.write("\n\n".join(map(json.dumps, records)))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page(HOUSE).convert("RGB").save("house.JPG")
    Image.new("L", (300, 200), 240).save("blank.png")
    np.savetxt("cloud.xyz", np.eye(3))
    save("two.ndjson", [FACE, FISH])


def test_predict_names_a_photo_and_each_drawing_of_a_file(capsys):
    assert main(["predict", SKETCH, "house.JPG", "two.ndjson"]) == 0
    answers = re.findall(r"^(.*) \([0-9.]+%\)$", capsys.readouterr().out, re.MULTILINE)
    assert answers == ["house.JPG: house", "two.ndjson:1: face", "two.ndjson:3: fish"]


def test_python_takes_the_same_files():
    save("one.ndjson", [FISH])
    assert [models.predict(SKETCH, f).name for f in ("house.JPG", "one.ndjson")] == [
        "house",
        "fish",
    ]
    assert [found.name for found in predict_each(SKETCH, "two.ndjson")] == ["face", "fish"]
    with pytest.raises(ValueError, match="holds 2 drawings"):
        models.predict(SKETCH, "two.ndjson")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([SKETCH, "blank.png"], "blank.png: found no drawing"),
        ([SKETCH, "absent.png"], "absent.png: No such file"),
        ([SKETCH, "cloud.xyz"], "no clouds or meshes"),
        ([SKETCH, "house.JPG", "--scene"], "cannot label a scene"),
        ([VOXNET, "house.JPG"], "house.JPG: it is an image, which only the sketch model takes"),
        ([VOXNET, "two.ndjson"], "two.ndjson:1: it is a drawing"),
        ([VOXNET, "two.ndjson", "--window", "1"], "not a drawing"),
    ],
)
def test_a_mistake_gets_one_line(capsys, arguments, message):
    assert main(["predict", *arguments]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_the_report_draws_the_mistakes(tmp_path, summary):
    (tmp_path / "data").mkdir()
    save("data/fish.ndjson", [FISH, FISH], word="fish")
    save("data/house.ndjson", [HOUSE, FACE], word="house")
    found = summary("evaluate", SKETCH, "--data", "data", "--report", "page.html")
    assert found["test_accuracy"] == 0.5
    html = (tmp_path / "page.html").read_text("utf-8")
    assert "<b>house</b> taken for <b>face</b>" in html
    [png] = re.findall(r'<img alt="house" src="data:image/png;base64,(.*?)"', html)
    picture = np.asarray(Image.open(io.BytesIO(base64.b64decode(png))).convert("L"))
    x, y = ((FACE.points - FACE.points.max(0) / 2) * (0.88 * 220 / 255) + 110).astype(int).T
    assert picture[y, x].mean() < 64 < 200 < picture.mean()
