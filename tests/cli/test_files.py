"""The commands, from many files and to every kind of output."""

import os
import pty
import subprocess
import sys

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import octvox
from octvox.cli import main
from tests.meshes import shapes
from tests.streaming.surveys import assert_same_to_rounding, write_tiles
from tests.support import ROOT, compiled, data_file


@pytest.fixture
def tiles(tmp_path, rng, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_tiles(tmp_path, rng, 3)


def test_grids_and_trees_are_stored_and_described(summary, scan):
    for command in (["voxelize", scan, "-s", 1], ["octree", scan, "-l", 2]):
        made, found = summary(*command, "-o", "out.h5"), summary("info", "out.h5")
        shared = (made.keys() & found.keys()) - {"file", "features"}
        assert {"points", "voxels", "dropped", "origin"} <= shared
        assert {key: found[key] for key in shared} == {key: made[key] for key in shared}
        assert list(found["features"]) == list(made["features"])
    assert octvox.load("out.h5").leaves.features["intensity"].tolist() == [1.5, 6, 9]
    assert summary("voxelize", "out.h5", "-s", 1)["points"] == 3


def test_the_tree_of_a_stored_grid_has_its_cells(summary, scan):
    summary("voxelize", scan, "-s", 1, "-o", "grid.h5")
    result = summary("octree", "grid.h5", "-d", 3, "-o", "tree.h5")
    assert (result["origin"], result["size"]) == ([0, 0, 0], [8, 8, 8])
    root = octvox.load("tree.h5").level(0).features
    assert [root[name].tolist() for name in ("grid_counts", "intensity")] == [[4], [6]]


def test_a_grid_as_cubes_points_and_binvox(summary, scan):
    for output in ("cubes.ply", "grid.binvox", "thin.csv"):
        summary("voxelize", scan, "-s", 1, "-o", output, "--attributes", "source")
    assert len(octvox.read("cubes.ply").faces) == 24
    assert octvox.read("grid.binvox").coords.tolist() == [[0, 0, 0], [5, 0, 0]]
    summary("voxelize", scan, "-s", 1, "-o", "thin.ply", "--as-points", "--attributes", "source")
    for thin in map(octvox.read, ["thin.ply", "thin.csv"]):
        assert_allclose(thin.points[:, 0], [0.2, 5.5])
        assert {name: v.tolist() for name, v in thin.features.items()} == {
            "source": [7, 1],
            "counts": [3, 1],
        }


def test_points_are_written_with_their_voxels(summary, scan):
    summary("voxelize", scan, "-s", 1, "--structure", "cells.ply")
    assert octvox.read("cells.ply").features["voxel_n"].tolist() == [0, 0, 0, 5, -1]


def test_samples_are_written_as_a_cloud(summary, scan):
    summary("sample", scan, "-k", 2, "-o", "few.ply")
    assert octvox.read("few.ply").features["source"].tolist() == [4, 1]


@pytest.mark.filterwarnings("default:left out")
def test_labels_in_a_table_get_their_mode_and_text_is_left_out(capsys, tmp_path):
    (path := tmp_path / "a.csv").write_text("x,y,z,part,note\n0,0,0,4,a\n0,0,0,4,b\n0,0,0,13,c\n")
    assert main(["voxelize", str(path), "-s", "1", "-o", str(tmp_path / "grid.h5")]) == 0
    assert "left out ['note']" in capsys.readouterr().err
    features = octvox.load(tmp_path / "grid.h5").features
    assert {name: values.tolist() for name, values in features.items()} == {"part": [4]}


def test_a_key_picks_one_cloud_of_many(summary, tmp_path):
    with h5py.File(path := tmp_path / "digits.h5", "w") as file:
        file["0/points"], file["1/points"] = np.zeros((5, 3)), np.eye(3)
    assert summary("voxelize", path, "-r", 2, "--key", 1)["voxels"] == 3
    assert summary("info", path, "--key", 0)["points"] == 5


@pytest.mark.parametrize("placement", [("voxel_size", 0.5), ("resolution", 9)])
def test_many_files(summary, tiles, placement):
    (paths, whole), (name, value) = tiles, placement
    expected = octvox.voxelize(**whole, centroids=True, **{name: value})
    arguments = "voxelize", *paths, f"--{name.replace('_', '-')}", value
    for result in (summary(*arguments), summary(*arguments, "-o", "grid.h5")):
        assert (result["files"], result["points"], result["voxels"]) == (3, 9000, len(expected))
    assert result["features"] == whole["reduce"]
    assert_same_to_rounding(octvox.load("grid.h5"), expected)
    summary(*arguments, "-o", "grid.npz", "--reduce", "intensity=max", "--attributes", "intensity")
    with np.load("grid.npz") as archive:
        assert_array_equal(archive["coords"], expected.coords)
        assert [key for key in archive if "feature" in key] == ["feature_intensity"]
        assert archive["feature_intensity"].dtype == np.uint16


def test_thinned_tiles_keep_their_scale_and_coordinate_system(summary, tmp_path):
    source = data_file("formats/pdal/epsg_4326.las")
    for inputs in ([source], [source, source]):
        summary("voxelize", *inputs, "-s", 1, "-o", tmp_path / "thin.laz")
        thin, header = (octvox.read(path).las_header for path in (tmp_path / "thin.laz", source))
        assert_array_equal(thin.scales, header.scales)
        keys = [each.vlrs.get("GeoKeyDirectoryVlr")[0] for each in (thin, header)]
        assert keys[0].record_data_bytes() == keys[1].record_data_bytes()


def command(*arguments, **options):
    arguments = [sys.executable, "-m", "octvox", "voxelize", *map(str, arguments)]
    return subprocess.run(arguments, cwd=ROOT, stdout=subprocess.PIPE, text=True, **options)


def test_a_terminal_gets_a_progress_bar(tiles):
    reader, terminal = pty.openpty()
    done = command(*tiles[0], "-s", 1, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    shown = os.read(reader, 1 << 16).decode()
    for end in (reader, terminal):
        os.close(end)
    assert "9,000" in done.stdout
    assert "Reading" in shown
    assert "100%" in shown


def test_a_local_cluster_is_quiet(tiles, tmp_path):
    pytest.importorskip("distributed")
    compiled("_native")
    paths, whole = tiles
    done = command(*paths, "-s", 1, "--dask", "-o", tmp_path / "grid.h5", stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, "")
    expected = octvox.voxelize(**whole, voxel_size=1, centroids=True)
    assert_same_to_rounding(octvox.load(tmp_path / "grid.h5"), expected)
    done = command(*paths, "-s", 1e-12, "--workers", 1, stderr=subprocess.PIPE)
    [line] = done.stderr.splitlines()
    assert "over the limit" in line


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("*.npy -o old.npz --structure a.ply", "--structure is for one file"),
        ("*.npy *.npz -o old.npz", "old.npz is one of the inputs"),
        ("*.npy --reduce colour=max", "the attributes are"),
        ("*.npy --attributes intensity --reduce classification=max -o a.h5", "reduce names"),
        ("*.npy cube.off", "cube.off is a mesh"),
        ("*.npy none.laz", "none.laz: No such file"),
        ("*.npy --workers 0", "number of workers"),
    ],
)
def test_mistakes_lose_nothing(tiles, capsys, tmp_path, arguments, message):
    np.savez("old.npz", points=np.zeros((1, 3)))
    vertices, faces = shapes.box(0, 1)
    octvox.write("cube.off", octvox.PointCloud(vertices, faces=faces))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["voxelize", *arguments.split(), "-s", "1"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
