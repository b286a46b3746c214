"""Filling the inside of a mesh."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests.meshes import shapes
from tests.meshes.reference import all_centres, encloses
from tests.meshes.shapes import box, together


def assert_fills(mesh, is_inside, **placement):
    """The solid is the surface, and the cells whose centres are inside."""
    surface = octvox.voxelize_mesh(*mesh, **placement)
    solid = octvox.voxelize_mesh(*mesh, solid=True, **placement)
    added = is_inside(all_centres(surface)).reshape(surface.shape) & ~surface.dense()
    assert added.any()
    assert_array_equal(solid.dense("inside"), added)
    assert_array_equal(solid.coords, np.argwhere(added | surface.dense()))
    assert_array_equal(solid.dense("counts"), surface.dense("counts") + added)
    assert_array_equal(solid.dense("normals"), surface.dense("normals"))


def within(low, high):
    return lambda points: ((points > low) & (points < high)).all(axis=1)


def any_of(*tests):
    return lambda points: np.any([test(points) for test in tests], axis=0)


def scrambled(mesh, rng):
    """With random winding, in random order, and with no vertex shared."""
    return shapes.loose(mesh[0][rng.permuted(rng.permutation(mesh[1]), axis=1)])


def test_a_cube(backend):
    grid = octvox.voxelize_mesh(*box(0.25, 3.75), voxel_size=1, solid=True)
    assert (len(grid), int(grid.features["inside"].sum())) == (64, 8)
    assert grid.dense().all()


@pytest.mark.parametrize(
    "placement",
    [
        {"resolution": 20},
        {"voxel_size": (0.1, 0.15, 0.2)},
        {"voxel_size": 0.1, "bounds": (-0.3, 1)},
    ],
    ids=str,
)
def test_a_torus_whatever_its_winding(backend, rng, placement):
    torus = shapes.turned(shapes.torus(12, 8), rng)
    assert_fills(scrambled(torus, rng), lambda points: encloses(torus, points), **placement)


def test_lines_through_edges_and_corners(backend, rng):
    mesh = together(shapes.octahedron(0.5, 12), shapes.octahedron(0.5, 6))
    assert_fills(
        scrambled(mesh, rng),
        lambda points: abs(abs(points - 0.5).sum(axis=1) - 9) < 3,
        voxel_size=1,
    )


def test_bounds_that_lie_wholly_inside(backend):
    assert_fills(box(-50, 50), within(-50, 50), resolution=3, bounds=(0, 1))


@pytest.mark.parametrize("wall", [0.1, 3])
def test_a_cavity_stays_empty_and_an_island_in_it_is_filled(backend, rng, wall):
    mesh = together(box(0.2, 17.8), box(0.2 + wall, 17.8 - wall), box(6.5, 11.5))
    hollow, island = within(0.2 + wall, 17.8 - wall), within(6.5, 11.5)
    assert_fills(scrambled(mesh, rng), lambda p: ~hollow(p) | island(p), voxel_size=1)


@pytest.mark.parametrize(
    "corners",
    [
        [(0.2, 8.2), (3.4, 12.5)],
        [(0.2, (12, 5.5, 5.5)), (0.2, (5.5, 12, 5.5))],
        [(0.2, 10.5), (3.2, (7.5, 7.5, 10.5))],
        [(0.2, 10.5), (3.2, (11.7, 7.5, 7.5))],
        [(0.2, 6.5), (0.2, 6.5)],
    ],
    ids=["crossing", "sharing an edge", "flush", "barely out", "twice"],
)
def test_parts_that_overlap_add_up(backend, rng, corners):
    mesh = scrambled(together(*(box(*ends) for ends in corners)), rng)
    assert_fills(mesh, any_of(*(within(*ends) for ends in corners)), voxel_size=1)


@pytest.mark.parametrize("diagonals", ["alike", "mixed"])
@pytest.mark.parametrize("sides", [1, 2])
def test_rooms_that_share_walls(backend, rng, diagonals, sides):
    lows = np.array(list(itertools.product([0.5, 4.5, 8.5], repeat=3)))
    turns = rng.integers(0, 2, len(lows)) * (diagonals == "mixed")
    rooms = [box(low, low + 4, turn) for low, turn in zip(lows, turns, strict=True)]
    assert_fills(together(*rooms * sides), within(0.5, 12.5), voxel_size=1)


@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize("missing", [[0], [2, 3], [4, 5], [10, 11], [0, 1, 2, 3]], ids=str)
def test_holes_along_one_axis_are_outvoted(backend, missing, sides):
    vertices, faces = box(0.3, 7.7)
    faces = np.tile(np.delete(faces, missing, axis=0), (sides, 1))
    assert_fills((vertices, faces), within(0.3, 7.7), voxel_size=1, bounds=(-2, 10))


def test_panels_that_do_not_share_their_edges(backend, rng):
    vertices, faces = box(0.3, 7.7)
    corners = vertices[faces] + rng.normal(0, 1e-7, (12, 3, 3))
    assert_fills(shapes.loose(corners), within(0.3, 7.7), voxel_size=(1, 0.9, 0.7))


def test_a_cavity_in_a_shell_with_a_hole(backend):
    vertices, faces = together(box(0.2, 13.8), box(4.2, 9.8))
    hollow = within(4.2, 9.8)
    assert_fills((vertices, faces[1:]), lambda points: ~hollow(points), voxel_size=1)


def test_sheets_enclose_nothing_and_spoil_nothing(backend):
    sheets = shapes.loose([[[-9, -9, z], [30, -9, z], [-9, 30, z]] for z in (2.5, 9.5)])
    assert not octvox.voxelize_mesh(*sheets, voxel_size=1, solid=True).features["inside"].any()
    assert_fills(together(sheets, box(0.5, 6.5)), within(0.5, 6.5), voxel_size=1)


def test_inside_cells_have_no_faces_to_take_values_from(backend):
    features = {"label": np.full(12, 7), "rgb": np.ones((12, 3))}
    options = {"features": features, "reduce": {"label": "mode"}, "solid": True}
    grid = octvox.voxelize_mesh(*box(0.25, 3.75), voxel_size=1, **options)
    inside = grid.features["inside"]
    assert_array_equal(grid.features["label"], np.where(inside, 0, 7))
    assert_array_equal(grid.features["rgb"][:, 0], np.where(inside, np.nan, 1))
    assert_array_equal(grid.coherence > 0, ~inside)
