import json
import os
from pathlib import Path

import pytest

pytest.importorskip("equinox")

from octvox.cli import main, runs
from octvox.models.robustness import levels
from tests.cli.test_models import in_a_new_folder, models, refusal, shapes  # noqa: F401


@pytest.fixture
def command(shapes, summary):  # noqa: F811
    summary("train", "knn", *shapes)
    return ["robustness", *shapes]


def test_the_newest_run_is_studied_and_no_report_is_replaced(command, summary):
    scored = summary("evaluate", *command[1:])
    found = summary(*command)
    assert found["unchanged"]["accuracy"] == scored["test_accuracy"]
    assert [level["count"] for level in found["points"]] == [10_000, 1000, 100, 10, 1]
    assert [level["degrees"] for level in found["angles"]] == [30, 60, 90, 180]
    assert [level["share"] for level in found["noise"]] == [0, 0.01, 0.05, 0.1, 0.5]
    assert found["report"] == "runs/knn-1-test-robustness.html"
    assert json.loads(Path("runs/knn-1-test-robustness.json").read_text()).items() < found.items()

    options = ["--points", "--angles", -45, "--noise", "--axis", "x", "--seed", 3, "--views", 2]
    again = summary(*command, *options, "--split", "all", "--classes", "cone")
    assert (again["points"], again["noise"], again["angles"][0]["degrees"]) == ([], [], -45)
    assert (again["axis"], again["seed"], again["views"], again["items"]) == ("x", 3, 2, 5)
    assert summary(*command, *options)["report"] == "runs/knn-1-test-robustness-2.html"


def test_the_terminal_shows_a_table(command, capsys):
    assert main([*command, "--no-report", "--points", "1", "--angles", "--noise", "0.1"]) == 0
    _, top, thinned, noisy, note = capsys.readouterr().out.split("\n\n")
    assert top.startswith("level      items changed  accuracy  mean class accuracy  commonest")
    # One point gets one answer, which is right for one of the three.
    assert thinned.startswith("1 point                3     33.3%                33.3%  ")
    assert thinned.endswith("(100%)")
    assert [row.split()[1] for row in noisy.splitlines()] == ["0", "0.1"]
    assert "noise 0 shows that alone" in note
    assert os.listdir("runs") == ["knn-1.npz"]


def test_mistakes_are_refused_before_the_data_is_read(command, refusal, monkeypatch):  # noqa: F811
    monkeypatch.setattr(runs, "data_of", lambda *_, **__: pytest.fail("it was read"))
    for option, value in {
        "points": 0,
        "angles": "nan",
        "noise": -1,
        "seed": -1,
        "views": 0,
    }.items():
        assert f"{option} must be" in refusal(*command, f"--{option}", value)
    assert "ends in .html" in refusal(*command, "-o", "study.png")
    assert "--data" in refusal("robustness")


def test_the_help_gives_the_true_defaults(capsys):
    with pytest.raises(SystemExit):
        main(["robustness", "--help"])
    words = " ".join(capsys.readouterr().out.split())
    for defaults in levels.POINTS, levels.ANGLES, levels.NOISE:
        assert f"default: {' '.join(map(str, defaults))}" in words
