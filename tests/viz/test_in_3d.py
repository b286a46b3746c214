import numpy as np
import pytest

import octvox
from octvox.viz import plot
from octvox.viz.subject import Subject
from tests.viz.looking import (
    BLUE,
    FROM_ABOVE,
    GREEN,
    RED,
    grid_of,
    images_in,
    is_drawn,
    is_hue,
    middle_of,
    sides_of,
    words_in,
)

CORNER = [[0, 0, 0], [4, 0, 0], [0, 4, 0]]


def drawn(data, show=None, **options):
    [image] = images_in(plot(data, show, **options))
    return image


@pytest.mark.parametrize("show", ["points", "voxels", "cells"])
def test_axes_run_the_right_way_even_at_survey_coordinates(show):
    points = np.multiply(CORNER, 0.01) + np.array([500_000, 5_400_000, 100])
    cloud = octvox.PointCloud(points, features={"rgb": np.array([RED, GREEN, BLUE])})
    image = drawn(cloud, show, depth=3, **FROM_ABOVE)
    signs = [np.sign(middle_of(is_hue(image, color))).tolist() for color in (RED, GREEN, BLUE)]
    assert signs == [[-1, -1], [1, -1], [-1, 1]]


@pytest.mark.parametrize("show", ["points", "voxels"])
@pytest.mark.parametrize(("elevation", "near", "far"), [(90, BLUE, RED), (-90, RED, BLUE)])
def test_the_near_hides_the_far(show, elevation, near, far):
    image = drawn(grid_of([[0, 0, 0], [0, 0, 3]], [RED, BLUE]), show, elevation=elevation)
    assert is_hue(image, near).any()
    assert not is_hue(image, far).any()


def test_up_turns_the_picture():
    image = drawn(grid_of([[0, 0, 0], [0, 3, 0]], [RED, BLUE]), up="y", elevation=0)
    assert middle_of(is_hue(image, BLUE))[1] > 100 > -100 > middle_of(is_hue(image, RED))[1]


def test_a_voxel_keeps_its_proportions():
    grid = octvox.voxelize([[0.5, 0.5, 0.5]], voxel_size=(4, 1, 2))
    for elevation, ratio in [(90, 4), (0, 2)]:
        width, height = sides_of(is_drawn(drawn(grid, azimuth=-90, elevation=elevation)))
        assert width / height == pytest.approx(ratio, rel=0.02)


def test_a_cube_has_three_shades_and_a_block_no_cracks():
    reds = drawn(grid_of([[0, 0, 0]], [RED]))
    shades = np.bincount(reds[is_hue(reds, RED)][:, 0] // 8)
    assert (shades > shades.sum() / 10).sum() == 3
    block = is_drawn(drawn(octvox.VoxelGrid.from_dense(np.ones((23, 23, 1), int)), **FROM_ABOVE))
    assert block.sum() == np.prod(sides_of(block))


@pytest.mark.parametrize(
    "rgb", [np.uint8([255, 0, 0]), np.uint16([65535, 0, 0]), np.uint16([255, 0, 0]), [1.0, 0, 0]]
)
def test_every_range_of_rgb_is_the_same_red(rgb):
    cloud = octvox.PointCloud(np.zeros((1, 3)), features={"rgb": np.array([rgb])})
    for image in images_in(plot(cloud, resolution=1, **FROM_ABOVE)):
        assert image[is_hue(image, RED)][:, 0].max() > 220


def test_labels_get_a_legend_whose_colours_are_those_drawn():
    labels = {"$class$": np.array([7, 1000, 2])}
    grid = octvox.voxelize(CORNER, voxel_size=1, features=labels, reduce="mode")
    figure = plot(grid, color="$class$", title=r"$\oops$", **FROM_ABOVE)
    assert figure._repr_png_().startswith(b"\x89PNG")  # Which parsing the title would prevent.
    [legend], [image] = figure.legends, images_in(figure)
    assert [text.get_text() for text in legend.get_texts()] == ["2", "7", "1000"]
    spots = image[[60, -60, -60], [60, 60, -60]]
    keyed = np.array([patch.get_facecolor()[:3] for patch in legend.get_patches()])
    assert spots / spots.max(1)[:, None] == pytest.approx(keyed / keyed.max(1)[:, None], abs=0.02)


def test_a_colour_bar_spans_the_values_but_not_a_stray():
    heat = np.append(np.linspace(10, 20, 1000), [1e9, np.nan])
    cloud = octvox.PointCloud(np.zeros((1002, 3)), features={"heat": heat})
    [bar] = [axes for axes in plot(cloud, "points", color="heat").axes if axes.collections]
    assert bar.get_xlim() == pytest.approx((10, 20), abs=0.1)


def test_normals_point_their_way():
    def reach(normal):
        image = drawn(octvox.PointCloud(np.zeros((1, 3)), [normal]), "normals", **FROM_ABOVE)
        return np.subtract(middle_of(np.ptp(image, axis=2) > 40), middle_of(is_drawn(image)))

    assert reach([5, 0, 0])[0] > 1
    assert reach([0, -1, 0])[1] < -1


def test_a_large_leaf_with_few_points_is_an_outline():
    points = np.vstack([np.indices((2, 2, 2)).reshape(3, -1).T + 0.5, [[7, 7, 7]]])
    tree = octvox.build_octree(points, leaf_size=1, bounds=(0, 8))
    image = is_drawn(drawn(tree, **FROM_ABOVE))
    assert image[-190:-20, 20:190].all()
    assert image[:380, 420:].any()
    assert not image[30:370, 430:770].any()


def test_free_space_is_not_drawn():
    grid = octvox.trace_rays([[5.5, 0.5, 0.5]], (0.5, 0.5, 0.5), voxel_size=1)
    for show in ("voxels", "cells"):
        width, height = sides_of(is_drawn(drawn(grid, show, depth=3, **FROM_ABOVE)))
        assert width == pytest.approx(height, abs=2)


def test_a_mesh_is_drawn_by_its_faces():
    square = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    mesh = octvox.PointCloud(square, faces=np.array([[0, 1, 2], [0, 2, 3]]))
    for image in images_in(plot(mesh, **FROM_ABOVE)):
        assert is_drawn(image).mean() > 0.9


def test_thinned_points_are_seeded_and_counted(rng):
    points = np.vstack([rng.random((250_100, 3)), [[np.nan, 0, 0]]])
    note = "Showing 250,000 of 250,100 points, chosen at random."
    assert note in words_in(plot(points, "points"))
    first, second = (Subject(points).layer("points", 50).centers for _ in range(2))
    assert first.tolist() == second.tolist()


def test_a_large_grid_is_merged_with_no_holes():
    layer = Subject(octvox.VoxelGrid.from_dense(np.ones((8, 8, 1), int))).layer("voxels", 16)
    assert layer.note == "Showing 64 voxels merged into 16 blocks of 2 \xd7 2 \xd7 1."
    assert layer.centers.tolist() == [[x, y, 0.5] for x in (1, 3, 5, 7) for y in (1, 3, 5, 7)]
    assert layer.side.tolist() == [2, 2, 1]
    assert layer.channels["counts"].tolist() == [4] * 16


def test_a_large_tree_is_cut_at_a_level():
    tree = octvox.build_octree(np.indices((4, 4, 4)).reshape(3, -1).T, 2)
    layer = Subject(tree).layer("cells", 20).finest()
    assert layer.note == "Showing 64 leaves as 8 cells, down to level 1 of 2."
    assert layer.channels["counts"].tolist() == [8] * 8


@pytest.mark.parametrize("library", ["torch", "jax.numpy"])
def test_other_libraries_give_the_same_picture(library):
    points = np.float32(CORNER)
    foreign = pytest.importorskip(library).asarray(points)
    pictures = [
        images_in(plot([each, octvox.voxelize(each, 4), octvox.build_octree(each, 2)]))
        for each in (points, foreign)
    ]
    np.testing.assert_array_equal(*pictures)
