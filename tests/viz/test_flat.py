import numpy as np
import pytest
from PIL import Image, ImageSequence

import octvox
from octvox.viz import plot, view
from tests.viz.looking import BLUE, RED, grid_of, images_in, is_hue, middle_of, words_in

GRID = grid_of([[0, 0, 0], [3, 1, 1]], [RED, BLUE], bounds=(0, (4, 3, 2)))


def filled(figure):
    """Slice, row and column."""
    return np.argwhere(np.array(images_in(figure)).min(axis=-1) < 230).tolist()


def bars(data, **options):
    [axes] = plot(data, "histogram", **options).axes
    return [(bar.get_x(), bar.get_width(), bar.get_height()) for bar in axes.patches]


def holding(counts):
    return octvox.VoxelGrid.from_dense(np.reshape(counts, (-1, 1, 1)))


@pytest.mark.parametrize(
    ("axis", "shape", "blue"),
    [("x", (4, 2, 3), [3, 1, 1]), ("y", (3, 2, 4), [1, 1, 3]), ("z", (2, 3, 4), [1, 1, 3])],
)
def test_slices_along_each_axis(axis, shape, blue):
    figure = plot(GRID, "slices", axis=axis)
    images = np.array(images_in(figure))
    assert images.shape == (*shape, 3)
    assert np.argwhere(is_hue(images, BLUE)).tolist() == [blue]
    assert [axes.get_title() for axes in figure.axes] == [f"{axis} = {i}" for i in range(shape[0])]


def test_slices_have_their_origin_at_the_bottom_left_and_true_proportions():
    grid = octvox.voxelize([[0, 0, 0]], voxel_size=(1, 2, 1), bounds=(0, (2, 4, 1)))
    figure = plot(grid, "slices")
    figure.canvas.draw()
    is_cell = np.asarray(figure.canvas.buffer_rgba())[..., :3].astype(int) @ [-1, 0, 1] > 80
    assert np.sign(middle_of(is_cell)).tolist() == [-1, -1]
    assert is_cell.any(axis=1).sum() / is_cell.any(axis=0).sum() == pytest.approx(2, rel=0.02)


def test_free_space_shows_only_in_its_own_channels():
    grid = octvox.trace_rays([[2.5, 0.5, 0.5]], (0.5, 0.5, 0.5), voxel_size=1)
    assert filled(plot(grid, "slices")) == [[0, 0, 2]]
    for channel in ("passes", "voxnet_binary"):
        assert len(filled(plot(grid, "slices", color=channel))) == 3


def test_a_huge_grid_is_sliced_in_blocks():
    figure = plot(grid_of([[0, 0, 0], [2**30 - 1, 511, 127]]), "slices")
    assert filled(figure) == [[0, 0, 0], [63, 255, 255]]
    assert figure.axes[63].get_title() == "z = 126\N{EN DASH}127"
    notes = " ".join(words_in(figure))
    assert "blocks of 4,194,304 \xd7 2 \xd7 2" in notes
    assert "stretched" in notes


@pytest.mark.parametrize(
    ("axis", "expected"), [(None, "r..b" + "rb." + "rb"), ("y", "rb.")], ids=["all", "y"]
)
def test_a_gif_has_a_frame_for_each_slice(tmp_path, axis, expected):
    view(GRID, tmp_path / "a.gif", axis=axis)
    with Image.open(tmp_path / "a.gif") as gif:
        frames = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    seen = ["r" * int(is_hue(f, RED).any()) + "b" * int(is_hue(f, BLUE).any()) for f in frames]
    assert "".join(letter or "." for letter in seen) == expected


def test_histogram_has_a_bar_for_each_count():
    assert bars(holding([1, 1, 0, 3, 1])) == [(0.5, 1, 3), (1.5, 1, 0), (2.5, 1, 1)]
    traced = octvox.trace_rays([[2.5, 0.5, 0.5]] * 2, (0.5, 0.5, 0.5), voxel_size=1)
    assert bars(traced) == [(1.5, 1, 1)]
    assert bars([[0, 0, 0], [0, 0, 0], [1, 1, 1]], depth=1) == [(0.5, 1, 1), (1.5, 1, 1)]


def test_wide_histograms_lose_no_voxel():
    assert bars(holding(np.arange(1, 101))) == [(0.5 + 2 * i, 2, 2) for i in range(50)]
    tailed = bars(holding([1, 1, 2, 3, 128]))
    assert [bar for bar in tailed if bar[2]] == [(1, 1, 2), (2, 2, 2), (128, 128, 1)]
