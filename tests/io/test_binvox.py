import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from octvox.io.reading import pieces_of

HEADER = b"#binvox 1\ndim 2 3 4\ntranslate 5400000.01 -1 0.5\nscale 2\ndata\n"
RUNS = bytes([0, 1, 1, 1, 0, 2, 1, 1, 1, 0, 0, 18, 1, 1])


def test_y_changes_fastest_and_then_z(read):
    grid = read("a.binvox", HEADER + RUNS)
    assert grid.shape == (2, 4, 3)
    assert grid.coords.tolist() == [[0, 0, 1], [0, 1, 0], [1, 3, 2]]
    assert grid.origin.tolist() == [5400000.01, -1, 0.5]
    assert grid.voxel_size.tolist() == [0.5] * 3
    assert grid.locate(grid.centers).tolist() == [0, 1, 2]
    assert not grid.features


def test_values_other_than_one_are_kept(read, rng):
    volume = rng.choice([0, 0, 1, 7], (2, 4, 3)).astype(np.uint8)
    runs = itertools.groupby(volume.transpose(0, 2, 1).ravel())
    grid = read("a.binvox", HEADER + bytes(x for v, run in runs for x in (v, len([*run]))))
    assert_array_equal(grid.dense("value"), volume)


def test_comments_blanks_and_a_last_newline(read):
    header = b"#binvox 1\r\n# a\r\n\r\n  scale 2 # b\r\ndim 2 3 4\t\r\ndata\r\n"
    assert len(read("a.binvox", header + RUNS + b"\n")) == 3


def test_memory_follows_the_occupied_cells(read, little_memory):
    runs = bytes([0, 255]) * (512**3 // 255) + bytes([1, 512**3 % 255])
    grid = read("a.binvox", HEADER.replace(b"2 3 4", b"512 512 512") + runs)
    assert grid.coords.tolist() == [[511, y, 511] for y in range(504, 512)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"2 3 4", b"2000 2000 1000", "promises 4000000000 cells, but it holds 24"),
        (b"2 3 4", b"2 3 3", "promises 18 cells, but it holds 24"),
        (RUNS, RUNS[:-2], "promises 24 cells, but it holds 23"),
        (RUNS, RUNS[:-1], "middle of a run"),
        (b"2 3 4", b"-2 -3 4", "whole numbers of at least 1"),
        (b"dim 2 3 4\n", b"", "no dim"),
        (b"scale 2", b"scale nan", "scale is not finite"),
        (b"scale 2", b"scale 0", "above zero"),
        (b"scale 2", b"size 2", "'size 2' is not understood"),
        (b"#binvox", b"ply", "does not start with"),
    ],
)
def test_damage_is_named(read, old, new, message):
    with pytest.raises(ValueError, match=rf"a\.binvox: .*{message}"):
        read("a.binvox", (HEADER + RUNS).replace(old, new))


def test_random_damage_gives_a_grid_or_a_value_error(refusals, little_memory):
    assert refusals("a.binvox", HEADER + RUNS, 300) > 150


def test_a_grid_has_no_pieces(tmp_path):
    (tmp_path / "a.binvox").write_bytes(HEADER + RUNS)
    assert isinstance(octvox.read(tmp_path / "a.binvox"), octvox.VoxelGrid)
    with pytest.raises(ValueError, match="holds a grid"):
        pieces_of(tmp_path / "a.binvox")
