import subprocess
import sys

import numpy as np
import pytest

from octvox.cli import main
from tests.meshes import shapes
from tests.support import ROOT, data_file


def test_voxelize(summary, scan):
    result = summary("voxelize", scan, "--voxel-size", "1")
    assert [result[key] for key in ["points", "voxels", "dropped", "shape"]] == [5, 2, 1, [6, 1, 1]]
    result = summary("voxelize", scan, "-r", 2, 3, 4, "--bounds", -1, -1, -1, 1, 2, 3)
    assert [result[key] for key in ["voxels", "dropped", "voxel_size"]] == [1, 2, [1, 1, 1]]
    assert summary("voxelize", scan, "-r", 2, "--bounds", -8, 8)["origin"] == [-8, -8, -8]


def test_attributes_get_fitting_reductions(summary, scan):
    summary("voxelize", scan, "-s", 1, "-o", "grid.npz")
    with np.load("grid.npz") as grid:
        assert grid["counts"].tolist() == [3, 1]
        assert grid["feature_intensity"].tolist() == [3, 9]
        assert grid["feature_scalar_Classification"].tolist() == [2, 6]
        assert grid["feature_source"].tolist() == [7, 1]
        assert grid["feature_..%2Fheight"].tolist() == grid["centroids"][:, 0].tolist()
    summary("voxelize", scan, "-s", 1, "-o", "grid.npz", "--reduce", "intensity=max")
    with np.load("grid.npz") as grid:
        assert grid["feature_intensity"].tolist() == [6, 9]


def test_octree(summary, scan):
    result = summary("octree", scan, "--depth", 3)
    assert [result[key] for key in ["points", "voxels", "dropped", "depth"]] == [5, 2, 1, 3]
    result = summary("octree", scan, "--leaf-size", 2, "--bounds", 0, 8, "-o", "tree.npz")
    assert result["nodes_by_level"] == [1, 2, 1, 1, 1, 2]
    with np.load("tree.npz") as tree:
        assert tree["depth"].tolist() == [5, 5, 1]
        assert tree["coords"][:, 0].tolist() == [0, 1, 1]
        assert tree["inverse"].tolist() == [0, 0, 1, 2, -1]
        assert tree["feature_intensity"].tolist() == [1.5, 6, 9]
        assert tree["feature_source"].tolist() == [4, 7, 1]
        assert tree["size"].tolist() == [8, 8, 8]


@pytest.mark.parametrize("rule", ["--max-normal-degrees", "--max-plane-distance"])
def test_an_octree_of_a_plane_stays_whole(summary, scan, rng, rule):
    np.save(scan, rng.random((300, 2)) @ [[1, 0, 1], [0, 1, 0]])
    assert summary("octree", scan, rule, 0.01)["voxels"] == 1
    np.save(scan, rng.random((300, 3)))
    assert summary("octree", scan, rule, 0.01)["voxels"] > 8


def test_sample(summary, scan):
    result = summary("sample", scan, "-k", 3, "--start", 1, "-o", "few.npz")
    assert (result["points"], result["samples"], result["spacing"]) == (5, 3, 0.1)
    with np.load("few.npz") as few:
        assert few["index"].tolist() == [1, 3, 0]
        assert few["points"][:, 0].tolist() == [0.2, 5.5, 0.1]
        assert few["distances"].tolist() == [np.inf, 5.3, 0.1]
        assert few["feature_source"].tolist() == [7, 1, 4]
    assert summary("sample", scan, "--min-distance", 1)["samples"] == 2
    assert summary("sample", scan, "-k", 1)["spacing"] is None


@pytest.fixture
def cube(tmp_path, monkeypatch):
    """Writes a cube from 0.25 to 3.75 in a format. In PLY, its top vertices have a label."""
    monkeypatch.chdir(tmp_path)
    vertices, faces = shapes.box(0.25, 3.75)

    def lines(form, rows):
        return "".join(form.format(*row) + "\n" for row in rows.tolist())

    def cube(suffix):
        labelled = np.column_stack([vertices, vertices[:, 2] > 1, vertices[:, 0]])
        columns = "".join(f"property float {name}\n" for name in ["x", "y", "z", "label", "heat"])
        facet = "facet normal 0 0 0\nouter loop\n" + "vertex {} {} {}\n" * 3 + "endloop\nendfacet"
        path = tmp_path / f"cube.{suffix}"
        path.write_text(
            {
                "off": "OFF\n8 12 0\n" + lines("{} {} {}", vertices) + lines("3 {} {} {}", faces),
                "obj": lines("v {} {} {}", vertices) + lines("f {} {} {}", faces + 1),
                "stl": f"solid\n{lines(facet, vertices[faces].reshape(-1, 9))}endsolid\n",
                "ply": f"ply\nformat ascii 1.0\nelement vertex 8\n{columns}element face 12\n"
                "property list uchar int vertex_indices\nend_header\n"
                + lines("{} {} {} {} {}", labelled)
                + lines("3 {} {} {}", faces),
            }[suffix]
        )
        return path.name

    return cube


@pytest.mark.parametrize("suffix", ["off", "obj", "stl", "ply"])
def test_a_mesh(summary, cube, suffix):
    result = summary("voxelize", cube(suffix), "-s", 1)
    assert (result["faces"], result["voxels"]) == (12, 56)
    assert summary("voxelize", cube(suffix), "-s", 1, "--solid")["voxels"] == 64
    assert summary("voxelize", cube(suffix), "-s", 1, "--points")["voxels"] == 8
    assert summary("octree", cube(suffix), "-d", 2)["nodes_by_level"] == [1, 8, 56]
    assert summary("octree", cube(suffix), "-l", 6, "--points")["voxels"] == 8


def test_the_attributes_of_vertices_reach_a_meshs_voxels(summary, cube):
    summary("voxelize", cube("ply"), "-s", 1, "--solid", "-o", "grid.npz")
    with np.load("grid.npz") as grid:
        assert grid["feature_inside"].sum() == 8
        assert grid["feature_label"].reshape(4, 4, 4)[1, 1, [0, 3]].tolist() == [0, 1]
        assert grid["feature_heat"].reshape(4, 4, 4)[[0, 3], 1, 1].tolist() == [0.25, 3.75]
        assert grid["normals"].reshape(4, 4, 4, 3)[1, 1, 3].tolist() == [0, 0, 1]
    summary("octree", cube("ply"), "-d", 3, "--max-normal-degrees", 5, "-o", "tree.npz")
    with np.load("tree.npz") as tree:
        assert set(tree["feature_label"].tolist()) == {0, 1}


def test_a_meshs_tree_needs_a_depth(cube, capsys):
    assert main(["octree", cube("off"), "-l", "4"]) == 1
    assert "--points for a tree of its vertices" in capsys.readouterr().err


def test_files_with_no_points(summary, scan):
    np.save(scan, np.zeros((0, 3)))
    assert summary("octree", scan, "-l", 4, "-o", "tree.npz")["voxels"] == 0
    assert summary("sample", scan, "--min-distance", 1, "-o", "few.npz")["samples"] == 0


def test_a_failed_write_leaves_the_earlier_file(scan, tmp_path, monkeypatch, capsys):
    def full_disk(file, **_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "grid.npz").write_text("earlier")
    monkeypatch.setattr(np, "savez", full_disk)
    assert main(["voxelize", scan, "-r", "4", "-o", "grid.npz"]) == 1
    assert capsys.readouterr().err == "octvox voxelize: grid.npz: No space left on device\n"
    assert (tmp_path / "grid.npz").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["grid.npz", scan]


def test_info(summary, scan):
    result = summary("info", scan)
    assert (result["points"], result["min"], result["max"]) == (5, [0.1, 0, 0], [5.5, 0, 0])
    np.save("empty.npy", np.zeros((0, 3)))
    assert summary("info", "empty.npy")["min"] is None
    assert "numba" in summary("info")["backends"]


def test_names_in_a_file_cannot_steer_the_terminal(scan, capsys):
    np.save(scan, np.zeros(1, [(name, float) for name in ["x", "y", "z", "\x1b[2J"]]))
    assert main(["info", scan]) == 0
    assert r"\x1b[2J (float64)" in capsys.readouterr().out


def test_demo(summary, capsys):
    assert main(["demo", "--points", "50000"]) == 0
    picture, _, table = capsys.readouterr().out.partition("\n\n")
    assert len(picture.splitlines()) > 20
    assert len(set(picture)) > 8
    assert "points per second" in table
    assert summary("demo", "--points", 100)["points"] == 100


def test_a_real_survey(summary):
    result = summary("voxelize", data_file("scans/bcts_3.laz"), "--voxel-size", 0.5)
    assert (result["points"], result["voxels"]) == (887_254, 637_211)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "required"),
        ("voxelize none.ply -r 4", "none.ply: No such file"),
        ("voxelize {} -r 4 -s 1", "not allowed with"),
        ("voxelize {} -r 0", "whole number"),
        ("voxelize {} -r 4 4", "three numbers"),
        ("voxelize {} -s 1e-12", "over the limit"),
        ("voxelize {} -r 4 --bounds 1 2 3", "LO HI"),
        ("voxelize {} -r 4 --reduce colour=max", "the attributes are"),
        ("voxelize {} -r 4 --reduce intensity=median", "is not NAME=mean"),
        ("voxelize {} -r 4 -o grid.doc", "must end in one of .h5"),
        ("voxelize {} -r 4 -o none/grid.npz", "none/grid.npz: No such file"),
        ("voxelize {} -r 4 --solid", "needs a mesh's faces"),
        ("octree {}", "give --depth"),
        ("octree {} -d 22", "21"),
        ("sample {} -k 2 -o few.h5", "must end in one of .asc"),
        ("sample {}", "give --count"),
        ("sample {} -k 5", "4 finite points"),
        ("sample {} -k 2 --start 9", "from 0 to 4"),
        ("demo --points 0", "at least 1"),
    ],
)
def test_a_mistake_gets_one_line(scan, tmp_path, arguments, message):
    command = [sys.executable, "-m", "octvox", *arguments.format(tmp_path / scan).split()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode > 0, done.stdout) == (True, "")
    [line] = done.stderr.splitlines()
    assert message in line
