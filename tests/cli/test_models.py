import itertools
import json
import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import octvox
from octvox import datasets
from octvox.cli import main, runs, train
from octvox.datasets import generated_shapes
from tests.support import data_file, run_python

pytestmark = pytest.mark.filterwarnings("always:::octvox.cli")

TINY = ["--set", "filters=2", "kernels=5", "hidden=8", "turns=1", "views=1", "--batch-size", "8"]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def models():
    pytest.importorskip("equinox")
    return pytest.importorskip("octvox.models")


@pytest.fixture
def shapes(models):
    """Five meshes in each of three class folders."""
    data = generated_shapes(15, 0, classes=["cone", "table", "torus"])
    for row, (mesh, label) in enumerate(zip(data.train.items, data.train.labels, strict=True)):
        os.makedirs(f"shapes/{data.classes[label]}", exist_ok=True)
        octvox.write(f"shapes/{data.classes[label]}/{row}.off", mesh)
    return ["--data", "shapes"]


@pytest.fixture
def refusal(capsys):
    def refusal(*arguments):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == 1
        out, err = capsys.readouterr()
        assert (out, err.count("\n")) == ("", 1)
        return err

    return refusal


def test_train_evaluate_and_predict_need_no_more_words(models, summary, capsys, monkeypatch):
    monkeypatch.setattr(datasets, "generated_shapes", partial(generated_shapes, 60, 12))
    first = summary("train", "knn")
    before = Path(first["checkpoint"]).read_bytes()
    second = summary("train", "knn", "--seed", 1)
    assert sorted(os.listdir("runs")) == ["knn-1.npz", "knn-2.npz"]
    assert Path(first["checkpoint"]).read_bytes() == before
    assert (first["seed"], second["seed"], first["device"]) == (0, 1, "cpu")
    assert (first["test_items"], first["test_accuracy"] > 0.5) == (12, True)

    scored = summary("evaluate")
    assert scored["checkpoint"] == second["checkpoint"]
    assert scored["test_accuracy"] == second["test_accuracy"]
    assert scored["report"] == "runs/knn-2-test.html"
    assert summary("evaluate")["report"] == "runs/knn-2-test-2.html"

    for mesh, name in zip(generated_shapes(6, seed=9).train.items[4:], "ab", strict=True):
        octvox.write(f"{name}.obj", mesh)
    answers = summary("predict", "a.obj", "b.obj")["predictions"]
    assert [(a["file"], a["class"]) for a in answers] == [("a.obj", "table"), ("b.obj", "torus")]
    assert answers[0]["confidence"] == max(answers[0]["probabilities"].values())
    assert summary("predict", first["checkpoint"], "a.obj")["checkpoint"] == first["checkpoint"]
    assert main(["predict", "a.obj"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        f"a.obj: table ({answers[0]['confidence']:.1%})",
        "by runs/knn-2.npz, which learned generated data",
    ]


def test_a_model_of_some_classes_is_scored_on_those(shapes, summary, capsys):
    run = summary("train", "knn", *shapes, "--classes", "torus", "cone", "-o", "a/model")
    assert (run["classes"], run["test_items"]) == (["torus", "cone"], 2)
    score = ["evaluate", "a/model", *shapes, "--no-report", "--split"]
    for split, items in {"test": 2, "validation": 2, "train": 6, "all": 10}.items():
        assert summary(*score, split)[f"{split}_items"] == items
    assert summary(*score, "validation")["validation_loss"] == run["validation_loss"]
    assert main([*score, "test"]) == 0
    assert capsys.readouterr().err.endswith("never learned: table\n")
    assert os.listdir("a") == ["model"]


def test_a_bad_test_file_stops_the_run_before_it_starts(shapes, summary, refusal):
    name = datasets.load("shapes").test.names[0]
    Path("shapes", name).write_text("OFF\n")
    assert name in refusal("train", "knn", *shapes)
    assert not os.path.exists("runs")
    run = summary("train", "knn", *shapes, "--no-test", "--report")
    assert run["test_accuracy"] is None
    assert json.loads(Path("runs/knn-1-validation.json").read_text())["items"] == 3


def test_a_run_resumes_with_its_own_settings(shapes, summary, refusal, monkeypatch, capsys):
    command = ["train", "voxnet", *shapes, *TINY, "--epochs", "3", "--seed", "4"]
    whole = summary(*command)
    assert min(whole["encode_seconds"], whole["step_seconds"], whole["encode_to_step_ratio"]) > 0

    def interrupt(epoch):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(train, "_print_epoch", interrupt)
        assert main(command) == 130
    assert "--data" in refusal("train", "voxnet", "--resume")
    assert "seed=4" in refusal("train", "voxnet", "--resume", *shapes, "--seed", 0)
    assert "not of tree" in refusal("train", "tree", "--resume", "-o", "runs/voxnet-2.npz")
    assert main(["evaluate", *shapes, "--no-report"]) == 0
    assert "unfinished" in capsys.readouterr().err

    resumed = summary("train", "voxnet", "--resume", *shapes)
    assert resumed["checkpoint"] == "runs/voxnet-2.npz"
    for name in ("settings", "seed", "epochs", "test_loss"):
        assert resumed[name] == whole[name]


def test_a_search_keeps_its_best(shapes, summary, refusal, models, monkeypatch):
    from octvox.models.voxnet import search

    few = [{"filters": (2,), "kernels": (5,), "hidden": hidden} for hidden in (8, 9)]
    monkeypatch.setattr(search, "ARCHITECTURES", few)
    command = ["search", *shapes, "--trials", 2, "--epochs", 1, "--batch-size", 8]
    found = summary(*command, "--set", "turns=1", "views=1")
    best, other = found["trials"]
    assert best["validation_mean_class_accuracy"] >= other["validation_mean_class_accuracy"]
    assert models.load(found["checkpoint"]).parameters == best["parameters"] != other["parameters"]
    assert "exists" in refusal(*command, "-o", found["checkpoint"])


def test_a_scene_is_labelled_and_keeps_its_attributes(shapes, summary, models):
    path = summary("train", "knn", *shapes)["checkpoint"]
    points = np.vstack([np.random.default_rng(0).random((50, 3)) * 4, [[np.nan] * 3]])
    octvox.write("scene.ply", octvox.PointCloud(points, features={"label": np.full(51, 7, "u1")}))
    [answer] = summary("predict", "scene.ply", "--window", 4, "--stride", 2, "-o", "out/")[
        "predictions"
    ]
    expected = models.label_scene(path, points, window=4, stride=2)
    written = octvox.read("out/scene.ply").features
    assert written["label"].tolist() == expected.label.tolist()
    assert written["confidence"].tolist() == expected.confidence.tolist()
    assert written["original_label"].tolist() == [7] * 51
    assert answer["unlabelled"] == 1
    assert list(answer["counts"].values()) == np.bincount(written["label"][:50], None, 3).tolist()


def test_a_segmenter_writes_each_points_part(models, summary):
    data = datasets.generated_parts(2, 1, points=40)
    settings = {"resolution": 8, "widths": [4], "epochs": 1, "views": 1, "validation": 0}
    models.train("octnet-unet", data, settings=settings, checkpoint="parts.npz", test=False)
    np.savetxt("chair.xyz", points := data.test.items[0].points)
    summary("predict", "chair.xyz", "-c", "parts.npz", "-o", "parts.csv")
    expected = models.predict("parts.npz", points.astype(float)).label
    assert octvox.read("parts.csv").features["label"].tolist() == expected.tolist()


def test_a_mistake_gets_one_line_and_loses_nothing(shapes, summary, refusal):
    for command in ("evaluate", "predict a.off", "train voxnet --resume"):
        assert "no checkpoint" in refusal(*command.split())
    summary("train", "knn", *shapes, "-o", "runs/m.npz")
    Path("notes.json").write_text("mine")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    cone = "shapes/cone/0.off"
    for command, cause in {
        "train nothing": "voxnet",
        "train voxnet --set depth=3": "no setting 'depth'",
        "train voxnet --epochs 0": "epochs must",
        "train voxnet --seed -1": "seed must",
        "train voxnet --classes box": "needs --data",
        "train voxnet --data absent": "absent",
        "train voxnet --data shapes --classes box": "no class 'box'",
        "train voxnet --report a.pdf": ".html",
        "train octnet-unet --data shapes": "each point",
        "train knn -o runs/m.npz": "exists",
        "evaluate": "--data",
        "evaluate absent.npz": "absent.npz",
        f"evaluate {cone}": "checkpoint",
        "evaluate --data shapes --views 0": "views must",
        "evaluate --data shapes -o notes.html": "notes.json",
        "evaluate --data shapes --classes cone --split validation": "held out",
        "predict runs/m.npz": "name the files",
        "predict absent.off": "absent.off",
        f"predict {cone} -o a.ply": "--scene",
        f"predict {cone} --scene": "window",
        f"predict {cone} --window 1 -o a.obj": "could not hold",
        f"predict {cone} --window 1 -o runs/m.npz": "would be lost",
        f"predict {cone} {cone} --window 1 -o a.ply": "must be a folder",
        f"predict {cone} {cone} --window 1 -o a/": "2 of the files",
        "mnist shapes -o made": "idx3",
    }.items():
        assert cause in refusal(*command.split()), command
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_runs_at_once_get_different_names():
    with runs.new_checkpoint(None, "net") as first, runs.new_checkpoint(None, "net") as second:
        assert (first, second) == ("runs/net-1.npz", "runs/net-2.npz")
        Path(second).touch()
    with runs.new_checkpoint("runs", "net") as third:
        assert third == "runs/net-3.npz"
    assert os.listdir("runs") == ["net-2.npz"]


def test_mnist_makes_a_data_set(summary, refusal):
    command = ["mnist", data_file("mnist"), "-o", "made", "--train", 3, "--test", 2]
    assert len(summary(*command)["files"]) == 3
    data = datasets.load("made")
    assert (data.train.labels.tolist(), len(data.test)) == ([5, 5, 0, 0, 4, 4], 4)
    assert "exists" in refusal(*command)
    assert len(summary(*command, "--overwrite", "--no-clouds")["files"]) == 1


def test_only_the_commands_that_need_the_extra_import_it():
    done = run_python("""
        import contextlib, sys
        from octvox.cli import main
        for command in ["", "train", "evaluate", "predict", "search", "mnist"]:
            with contextlib.suppress(SystemExit):
                main([*command.split(), "--help"])
        main(["info"])
        assert not {"jax", "sklearn", "matplotlib", "octvox.datasets"} & set(sys.modules)
        sys.modules["equinox"] = None
        assert main(["train", "voxnet"]) == 1
    """)
    assert done.stderr.endswith("install octvox's models extra\n")


def test_pointnet_takes_its_task_from_the_data(models, summary, rng):
    clouds = rng.normal(size=(10, 40, 3)).astype(np.float32)
    labels = {"cls": np.arange(10) // 8, "seg": (clouds[..., 2] > 0).astype(int)}
    for task, split in itertools.product(labels, ["train", "test"]):
        os.makedirs(f"data/{task}", exist_ok=True)
        np.save(f"data/{task}/data_{split}.npy", clouds)
        np.save(f"data/{task}/label_{split}.npy", labels[task])
    tiny = "--set", "points=16", "widths=4", "hidden=4", "views=1", "epochs=1", "validation=0"

    whole = summary("train", "pointnet", "--data", "data", *tiny, "--report", "page.html")
    assert (whole["model"], whole["class_counts"]) == ("pointnet", [8, 2])
    assert whole["class_weights"] == [0.833, 1.667]
    assert "<td>2</td><td>1.667</td>" in Path("page.html").read_text("utf-8")

    parts = summary("train", "pointnet", "--data", "data/seg", *tiny)
    assert (parts["model"], sum(parts["class_counts"])) == ("pointnet-seg", 400)
    again = summary("train", "pointnet", "--data", "data", "--resume")
    assert (again["checkpoint"], again["test_loss"]) == (parts["checkpoint"], parts["test_loss"])
