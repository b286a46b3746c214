"""The cells that triangles touch, and the values of their faces."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import octvox
from tests.meshes import shapes
from tests.meshes.reference import assert_right_cells
from tests.voxels.reference import assert_same_grid


def soup(kind, rng, count=40):
    """Corners of triangles, in a box of about 8."""
    anywhere, steps = rng.random((count, 3, 3)) * 8, rng.integers(0, 17, (count, 3, 3)) / 2
    if kind == "small":
        return anywhere[:, :1] + rng.normal(0, 0.4, anywhere.shape)
    if kind == "on corners":
        return steps
    if kind == "a hair off corners":
        return steps * (1 + rng.integers(-2, 3, steps.shape) * 2.0**-52)
    if kind == "in walls":
        anywhere[np.arange(count), :, rng.integers(0, 3, count)] = rng.integers(0, 9, (count, 1))
    if kind == "lines":
        steps[:, 2] = steps[:, 0] + (steps[:, 1] - steps[:, 0]) * rng.choice(
            [0, 0.25, 1], (count, 1)
        )
        return steps
    if kind == "points":
        return steps[:, [0, 0, 0]]
    if kind == "slivers":
        anywhere[:, 2] = (2 * anywhere[:, 0] + anywhere[:, 1]) / 3
    return anywhere


KINDS = [
    "large",
    "small",
    "on corners",
    "a hair off corners",
    "in walls",
    "lines",
    "points",
    "slivers",
]
PLACEMENTS = [
    {"voxel_size": 1},
    {"voxel_size": (0.7, 1.1, 2)},
    {"resolution": 8},
    {"resolution": (4, 3, 8), "bounds": (2, 6)},
]


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_cells_are_those_of_the_separating_axis_test(backend, rng, kind, placement):
    mesh = shapes.loose(soup(kind, rng))
    grid = octvox.voxelize_mesh(*mesh, **placement)
    assert_right_cells(grid, *mesh)
    assert (grid.coords.dtype, grid.counts.dtype) == (np.int32, np.int64)


def test_a_cube_between_walls(backend):
    grid = octvox.voxelize_mesh(*shapes.box(0.25, 3.75), voxel_size=1)
    assert (len(grid), grid.shape, grid.origin.tolist()) == (56, (4, 4, 4), [0, 0, 0])
    assert not grid.dense()[1:3, 1:3, 1:3].any()


def test_a_face_in_a_wall_touches_both_sides(backend):
    grid = octvox.voxelize_mesh(*shapes.box(0, 4), voxel_size=1)
    assert (len(grid), grid.shape, grid.offset.tolist()) == (6**3 - 2**3, (6, 6, 6), [-1, -1, -1])


@pytest.mark.parametrize("resolution", [1, 3, 7, 10])
def test_rounding_loses_no_face_on_the_outer_walls(backend, rng, resolution):
    for low in rng.normal(size=8) * 100:
        grid = octvox.voxelize_mesh(*shapes.box(low, low + 0.7), resolution)
        assert len(grid) == resolution**3 - max(resolution - 2, 0) ** 3


def test_huge_and_tiny_faces_together(backend, rng):
    huge = [[[-3.3, 0.1, 0.2], [70.1, 9.7, 3.9], [20.6, 66.2, -2.5]]]
    needle = [[[0.1, 0.2, 0.3], [300.7, 4.4, 5.5], [300.7, 4.5, 5.5]]]
    mesh = shapes.loose(np.concatenate([soup("small", rng), huge, needle, soup("points", rng)]))
    assert_right_cells(octvox.voxelize_mesh(*mesh, voxel_size=1), *mesh)


def test_a_face_far_larger_than_the_bounds(backend):
    mesh = shapes.loose([[-1e9, -1e9, -1e9 + 1], [1e9, -1e9, 1e9 + 1], [0, 1e9, 1]])
    grid = octvox.voxelize_mesh(*mesh, voxel_size=1, bounds=(0, 6))
    assert len(assert_right_cells(grid, *mesh)) == 6 * 15


@pytest.mark.parametrize("apart", [3e7, 2e9])
def test_memory_does_not_follow_the_volume(backend, apart):
    mesh = shapes.together(shapes.box(0.25, 3.75), shapes.box(apart + 0.25, apart + 3.75))
    grid = octvox.voxelize_mesh(*mesh, voxel_size=1)
    assert len(assert_right_cells(grid, *mesh)) == 112
    assert len(octvox.voxelize_mesh(*mesh, voxel_size=1, solid=True)) == 128


def test_tiles_line_up(backend, rng):
    vertices, faces = shapes.loose(soup("large", rng) + np.array([5e5, -4e6, -4]))

    def world_cells(part):
        grid = octvox.voxelize_mesh(vertices, part, voxel_size=0.9)
        assert grid.coords.min(axis=0).tolist() == [0, 0, 0]
        return set(map(tuple, (grid.coords + grid.offset).tolist()))

    assert world_cells(faces[:3]) | world_cells(faces[3:]) == world_cells(faces)


def test_values_too_small_to_multiply_keep_their_side_of_a_wall(backend):
    mesh = shapes.loose([[1e-310, 0.5, 0.5], [1e-300, 0.6, 0.5], [0.5, 0.5, -1e-320]])
    assert_right_cells(octvox.voxelize_mesh(*mesh, voxel_size=1), *mesh)


def test_a_face_so_small_that_its_area_underflows(backend):
    mesh = shapes.loose((1 - 2 * np.eye(3)) * 1e-200)
    assert len(assert_right_cells(octvox.voxelize_mesh(*mesh, voxel_size=1), *mesh)) == 7


def test_the_grid_is_that_of_the_vertices_in_use(backend):
    vertices, faces = shapes.torus()
    strays = np.concatenate([vertices, [[50, 0, 0], [np.nan, 0, 0], [0, np.inf, 0]]])
    broken = np.concatenate([faces, [[0, -3, -2], [0, 1, -1]]]) % len(strays)
    grid, of_points = octvox.voxelize_mesh(strays, broken, 9), octvox.voxelize(vertices, 9)
    assert (grid.dropped, grid.origin.tolist()) == (2, of_points.origin.tolist())
    assert_right_cells(grid, strays, broken)
    assert (grid.locate(vertices) >= 0).all()


def test_normals_and_features_are_those_of_the_touching_faces(backend, rng):
    vertices, faces = shapes.torus()
    faces = np.concatenate([[[0, 0, 1]], faces])
    labels, colours = rng.integers(0, 3, len(faces)), rng.random((len(faces), 3))
    features = {"label": labels, "earliest": labels, "rgb": colours}
    reduce = {"label": "mode", "earliest": "first"}
    grid = octvox.voxelize_mesh(
        vertices, faces, 10, features=features, reduce=reduce, oriented=True
    )
    p, q, r = vertices[faces].transpose(1, 0, 2)
    normals = np.cross(q - p, r - p)
    normals[1:] /= np.linalg.norm(normals[1:], axis=1, keepdims=True)
    for voxel, own in enumerate(assert_right_cells(grid, vertices, faces).values()):
        mean = normals[[face for face in own if face > 0]].mean(axis=0)
        assert_allclose(grid.normals[voxel] * grid.coherence[voxel], mean, atol=1e-12)
        assert_allclose(grid.features["rgb"][voxel], colours[own].mean(axis=0))
        assert grid.features["label"][voxel] == np.bincount(labels[own]).argmax()
        assert grid.features["earliest"][voxel] == labels[own[0]]


def test_normals_face_out_and_survive_a_face_given_both_ways(backend):
    vertices, faces = shapes.box(0.25, 3.75)
    outward = octvox.voxelize_mesh(vertices, faces, voxel_size=(1, 0.5, 1)).dense("normals")
    assert_array_equal(outward[[0, 3], 2, 1], [[-1, 0, 0], [1, 0, 0]])
    both = octvox.voxelize_mesh(vertices, np.concatenate([faces, faces[:, ::-1]]), voxel_size=1)
    assert_array_equal(both.dense("normals")[0, 1, 1], [1, 0, 0])
    assert octvox.voxelize_mesh(vertices, faces, 4, normals=False).normals is None


def test_any_layout_of_the_arrays(backend):
    vertices, faces = shapes.torus()
    vertices = vertices.astype(np.float32)
    expected = octvox.voxelize_mesh(vertices, faces, 12)
    assert expected.normals.dtype == expected.centers.dtype == np.float32
    assert_right_cells(expected, vertices, faces)
    for own_vertices, own_faces in [
        (np.asfortranarray(vertices), np.asfortranarray(faces, np.int32)),
        (np.pad(vertices, ((0, 0), (0, 1)))[:, :3], np.pad(faces.astype("i4"), 1)[1:-1, 1:-1]),
        (vertices.astype(">f4"), faces.astype(">u2")),
        (vertices, faces.tolist()),
    ]:
        assert_same_grid(octvox.voxelize_mesh(own_vertices, own_faces, 12), expected)


@pytest.mark.parametrize("solid", [False, True])
@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_nothing_to_voxelize(backend, placement, solid):
    for vertices, faces in [
        ([], []),
        (np.ones((5, 3)), []),
        (np.full((3, 3), np.nan), [[0, 1, 2]]),
    ]:
        grid = octvox.voxelize_mesh(vertices, faces, solid=solid, **placement)
        assert (grid.coords.shape, grid.normals.shape) == ((0, 3), (0, 3))
        assert grid.dropped == len(faces)
