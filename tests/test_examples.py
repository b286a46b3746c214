"""The scripts in examples/, run as a user would."""

import subprocess
import sys

import numpy as np
import pytest

import octvox
from octvox import datasets
from tests.support import ROOT


def run(script, *arguments):
    command = [sys.executable, ROOT / "examples" / script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_thin_survey(tmp_path):
    points = np.array([[0.1, 0, 0], [0.5, 0, 0], [0.8, 0, 0], [3.5, 0, 0]]) + np.array(
        [5e5, 4e6, 9]
    )
    features = {"classification": np.uint8([2, 5, 2, 6]), "gps_time": np.array([1.0, 2, 3, 4])}
    octvox.write(tmp_path / "in.laz", octvox.PointCloud(points, features=features))
    printed = run("thin_survey.py", tmp_path / "in.laz", tmp_path / "out.laz", 1)
    assert printed == ["4 points became 2"]
    thin = octvox.read(tmp_path / "out.laz")
    np.testing.assert_allclose(thin.points, points[[1, 3]], rtol=0, atol=1e-6)
    found = [thin.features[name].tolist() for name in ("classification", "gps_time", "merged")]
    assert found == [[2, 6], [2, 4], [3, 1]]


def test_detector_batches(tmp_path):
    pytest.importorskip("torch")
    sweep = np.float32([[1, 0, 0, 0.5], [1.01, 0, 0, 0.5], [9, 0, 0, 0.5], [-5, 0, 0, 0.5]])
    paths = [tmp_path / f"{number}.bin" for number in range(3)]
    for path in paths:
        sweep.tofile(path)
    expected = ["2 sweeps: 4 pillars of 6 points", "1 sweeps: 2 pillars of 3 points"]
    assert run("detector_batches.py", *paths) == expected


def test_name_a_mesh(tmp_path):
    models = pytest.importorskip("octvox.models", exc_type=ImportError)
    data = datasets.generated_shapes(24, 1, classes=["table", "sphere"])
    models.train("knn", data, checkpoint=tmp_path / "model.npz")
    octvox.write(tmp_path / "mesh.off", data.test.items[0])
    _, answer = run("name_a_mesh.py", tmp_path / "mesh.off", tmp_path / "model.npz")
    assert answer.startswith("table")


def test_view_normals(tmp_path):
    x, y = np.mgrid[:64, :64].reshape(2, -1)
    octvox.write(tmp_path / "floor.ply", np.column_stack([x, y, 0.0 * x]))
    printed = run("view_normals.py", tmp_path / "floor.ply", tmp_path / "normals.html")
    assert printed == ["4,096 normals became 1,024"]
    assert (tmp_path / "normals.html").stat().st_size > 10_000
