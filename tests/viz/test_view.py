import base64
import io
import json
import re

import numpy as np
import pytest
from PIL import Image

import octvox
from octvox.cli import main
from octvox.viz import notebook_html, view
from tests.support import data_file, run_python
from tests.viz.looking import RED, grid_of, is_drawn, is_hue

POINTS = np.array([[0, 0, 0], [0.1, 0, 0], [3, 2, 1], [np.nan, 0, 0]])
NONE = np.empty((0, 3))
ODD = {
    "empty": octvox.PointCloud(NONE, NONE, {"rgb": NONE, "label": np.empty(0, int)}),
    "no finite row": octvox.PointCloud(np.full((2, 3), np.inf)),
    "empty grid": octvox.voxelize(NONE, voxel_size=1),
    "empty tree": octvox.build_octree(NONE, 3),
    "sparse": octvox.voxelize([[0, 0, 0], [1e6, 1e6, 1e6]], voxel_size=0.125),
    "deep": octvox.build_octree(POINTS, 21),
    "text": octvox.PointCloud(POINTS, POINTS, {"name": np.array(list("abcd")), "wide": POINTS}),
}


@pytest.mark.parametrize("name", ODD)
def test_odd_inputs_give_pictures(tmp_path, name):
    thing, is_blank = ODD[name], name.startswith(("empty", "no "))
    view(thing, tmp_path / "a.html", ["points", "voxels", "normals", "cells"])
    [image] = octvox.viz.plot(thing, "normals").axes[0].images
    assert is_drawn(image.get_array()).any() != is_blank
    assert ("<img" in notebook_html(thing)) != is_blank
    assert "no picture" not in notebook_html(thing)


@pytest.mark.parametrize("show", ["slices", "histogram"])
@pytest.mark.parametrize("name", ["empty grid", "empty tree"])
def test_nothing_can_be_sliced_and_counted(tmp_path, name, show):
    view(ODD[name], tmp_path / "a.PNG", show)
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("data", "name", "options", "message"),
    [
        (POINTS, "a.jpg", {}, "must end in .png, .gif or .html"),
        (POINTS, "a.gif", {"show": "points"}, "a GIF shows slices"),
        (POINTS, "a.html", {"show": "slices"}, "to a .png"),
        (POINTS, "a.png", {"show": "cubes"}, "not 'cubes'"),
        (POINTS, "a.png", {"show": ["points", "slices"]}, "a picture each"),
        (POINTS, "a.gif", {"axis": "w"}, "axis must be"),
        (POINTS, "a.png", {"azimuth": np.nan}, "must be finite"),
        (POINTS[:, :2], "a.html", {}, r"shape \(N, 3\)"),
        (ODD["text"], "a.html", {"color": "name"}, r"\['height', 'normals', 'counts'\]"),
        (ODD["sparse"], "a.html", {"resolution": 4}, "its own cells"),
    ],
)
def test_a_mistake_leaves_the_earlier_file(tmp_path, data, name, options, message):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(ValueError, match=message):
        view(data, tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_only_figures_need_matplotlib(tmp_path):
    code = f"""
        import sys
        sys.modules["matplotlib"] = sys.modules["PIL"] = None
        import octvox.viz
        octvox.viz.view([[0, 0, 0]], {str(tmp_path / "a.html")!r})
        assert "<img" in octvox.voxelize([[0, 0, 0]], 2)._repr_html_()
        octvox.viz.view([[0, 0, 0]], {str(tmp_path / "a.png")!r})
    """
    last_line = run_python(code, check=False).stderr.splitlines()[-1]
    assert re.fullmatch(r"ImportError: .*; install octvox's viz extra", last_line)
    assert [path.name for path in tmp_path.iterdir()] == ["a.html"]


def test_a_notebook_gets_a_true_png():
    [data] = re.findall(r"base64,([^\"]+)", grid_of([[0, 0, 0]], [RED])._repr_html_())
    assert is_hue(np.asarray(Image.open(io.BytesIO(base64.b64decode(data)))), RED).mean() > 0.4


def test_a_notebook_stays_light_and_escapes_names(rng):
    features = {f"<script>{i}" + "x" * 999: np.zeros(50_000, np.uint8) for i in range(99)}
    features["rgb"] = rng.random((50_000, 3))
    html = notebook_html(octvox.PointCloud(rng.random((50_000, 3)), features=features))
    assert len(html) < 400_000
    assert "<script" not in html
    assert "&lt;script&gt;0" in html
    assert "40,000 of 50,000 points" in html


def test_a_notebook_says_what_is_wrong():
    assert "must have shape (N, 3)" in notebook_html(octvox.PointCloud(np.zeros((4, 2))))


@pytest.mark.parametrize(
    ("arguments", "voxels", "output"),
    [
        ("", 2, "scan.html"),
        ("-r 1 --show histogram", 1, "scan.png"),
        ("--voxel-size 0.05 1 1 -o a.html", 3, "a.html"),
        ("--leaf-size 1", 3, "scan.html"),
        ("-r 2 --axis y -o a.gif", 2, "a.gif"),
    ],
)
def test_command(tmp_path, monkeypatch, capsys, arguments, voxels, output):
    (tmp_path / "in").mkdir()
    np.save(tmp_path / "in/scan.npy", POINTS)
    monkeypatch.chdir(tmp_path)
    assert main(["view", "in/scan.npy", "--json", *arguments.split()]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["points"], summary["voxels"], summary["output"]) == (4, voxels, output)
    assert (tmp_path / output).stat().st_size > 1000


@pytest.mark.parametrize(
    ("name", "voxels"),
    [("formats/binvox-rw-py/chair.binvox", 1002), ("scans/autzen_trim.laz", 19021)],
)
def test_command_on_real_files(tmp_path, capsys, name, voxels):
    assert main(["view", str(data_file(name)), "--json", "-o", str(tmp_path / "a.html")]) == 0
    assert json.loads(capsys.readouterr().out)["voxels"] == voxels


@pytest.mark.parametrize(
    "cells",
    [octvox.build_octree(POINTS, 2), octvox.trace_rays(POINTS, (3, 0, 0), voxel_size=1)],
    ids=["tree", "traced"],
)
def test_command_on_stored_cells(tmp_path, capsys, cells):
    octvox.save(tmp_path / "a.h5", cells)
    assert main(["view", str(tmp_path / "a.h5"), "--json", "-o", str(tmp_path / "a.html")]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["points"], summary["voxels"]) == (3, 2)
