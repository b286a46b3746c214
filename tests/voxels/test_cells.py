"""Cells equal the documented formula, on every route through the kernels."""

import hypothesis.strategies as st
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays

import octvox
from tests.support import data_file
from tests.voxels.reference import cells, check_grid

pytestmark = pytest.mark.usefixtures("backend")

PLACEMENTS = {
    "small cube": {"resolution": 16},
    "odd cube": {"resolution": (5, 33, 12)},
    "one cell": {"resolution": 1},
    "fine cube": {"resolution": 1000},
    "widest cube": {"resolution": 2**31 - 1},
    "coarse lattice": {"voxel_size": 0.7},
    "fine lattice": {"voxel_size": (0.05, 0.02, 0.1)},
    "two-round lattice": {"voxel_size": 1e-5},
    "small bounds": {"resolution": 10, "bounds": (-1, (1, 2, 0.5))},
    "partial last cell": {"voxel_size": 0.3, "bounds": (-5, 5)},
    "fine bounds": {"voxel_size": 0.01, "bounds": (-1, 1)},
    "wide bounds": {"voxel_size": 2.0**-29, "bounds": (-1, 1)},
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("placement", PLACEMENTS.values(), ids=PLACEMENTS)
def test_random_clouds(rng, placement, dtype):
    for rows in [1, 2, 23, 257, 20_000]:
        points = rng.normal(size=(rows, 3)).astype(dtype)
        points[rng.integers(rows, size=rows // 4)] = points[0]
        check_grid(points, **placement)
        points[rng.integers(rows, size=rows // 9), rng.integers(3)] = np.nan
        points[rng.integers(rows, size=rows // 9), rng.integers(3)] = -np.inf
        check_grid(points, **placement)


def beside(walls, dtype, steps):
    """The values some steps of the dtype away from each wall."""
    values = walls.astype(dtype)
    return values + steps.astype(dtype) * np.spacing(np.abs(values))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("start", [0.0, -3.3, 1234.567])
@pytest.mark.parametrize("size", [0.1, 1 / 3, 0.125, 7.7])
def test_points_on_and_beside_walls(rng, dtype, start, size):
    walls = start + rng.integers(0, 17, (3000, 3)) * size
    points = beside(walls, dtype, rng.integers(-2, 3, walls.shape))
    check_grid(points, resolution=16)
    check_grid(points, voxel_size=size)
    check_grid(points, voxel_size=size / 64)
    check_grid(points, voxel_size=size, bounds=(start, start + 16 * size))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("resolution", [2, 7, 16, 200])
def test_one_point_near_a_wall_among_points_clear_of_them(rng, dtype, resolution):
    """A shortcut for easy points has to notice the lone hard one, at every distance."""
    shape = (resolution, 3, 2)
    for lo in rng.normal(size=6) * [0, 0.1, 1, 1, 10, 100]:
        hi = lo + rng.uniform(0.5, 9)
        position = rng.integers(0, shape, (40 * 4096, 3)) + 0.5
        near = rng.choice([-1, 1], 40) * 10 ** rng.uniform(-8.5, -4.5, 40) * resolution
        position[::4096, 0] = rng.integers(0, resolution + 1, 40) + near
        points = (lo + position * (hi - lo) / shape).astype(dtype)
        _, expected, _, _ = cells(points, shape, bounds=(lo, hi))
        flat = np.ravel_multi_index(expected.astype(int).T, shape)
        counts = octvox.voxelize(points, shape, bounds=(lo, hi)).dense("counts")
        assert counts.ravel().tolist() == np.bincount(flat, minlength=counts.size).tolist()


@pytest.mark.parametrize("stray", [1e3, 1e7])
def test_a_far_stray_point_and_many_duplicates(rng, stray):
    points = rng.random((200_000, 3))
    points[::2] = points[0]
    points[-1] = stray
    check_grid(points, voxel_size=0.01)


@pytest.mark.parametrize("voxel_size", [0.05, 2.0**-12, 2.0**-13, 1e-7])
@pytest.mark.parametrize("stray", [0.5, 3.9])
def test_rows_that_come_in_streaks(rng, voxel_size, stray):
    """As a scanner's do. The finer sizes fill every bit of a key, and then need two."""
    stops = rng.random((40_000, 3)) / 100
    points = stops.repeat(rng.geometric(0.2, len(stops)), axis=0)
    points[rng.integers(len(points), size=9)] = np.nan
    points[1000] = stray
    check_grid(points, voxel_size=voxel_size)


@pytest.mark.parametrize("scale", [1e-300, 1e-40, 1e-20, 1e25, 1e290])
def test_very_small_and_very_large_scales(rng, scale):
    points = rng.normal(size=(2000, 3)) * scale
    check_grid(points, resolution=16)
    check_grid(points, voxel_size=scale / 10)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_survey_coordinates(rng, dtype):
    points = (rng.integers(0, 3000, (30_000, 3)) * 0.01 + (885_000, 5_400_000, 300)).astype(dtype)
    for placement in [{"resolution": 16}, {"voxel_size": 0.1}, {"voxel_size": 3.0}]:
        check_grid(points, **placement)


@st.composite
def clouds(draw):
    width = draw(st.sampled_from([32, 64]))
    number = st.one_of(
        st.floats(-100, 100, width=width).filter(lambda x: x == 0 or abs(x) > 1e-200),
        st.integers(-40, 40).map(lambda tenths: tenths / 10),
        st.sampled_from([np.nan, np.inf, -np.inf]),
    )
    shape = (draw(st.integers(0, 40)), 3)
    return draw(arrays(np.float64, shape, elements=number)).astype(f"float{width}")


def one_or_three(values):
    return st.one_of(values, st.tuples(values, values, values))


@settings(max_examples=150)
@given(
    points=clouds(),
    size=st.one_of(
        st.fixed_dictionaries({"resolution": one_or_three(st.integers(1, 2**31 - 1))}),
        st.fixed_dictionaries({"resolution": one_or_three(st.integers(1, 20))}),
        st.fixed_dictionaries({"voxel_size": one_or_three(st.sampled_from([1e-6, 0.1, 0.3, 9.0]))}),
    ),
    bounds=st.sampled_from([None, None, (-2, 2), ((-1, 0, -0.3), (0.2, 3.5, 50))]),
)
def test_any_small_cloud(points, size, bounds):
    grid = check_grid(points, bounds=bounds, **size)
    assert grid.locate(points).tolist() == grid.inverse.tolist()
    kept = grid.coords[grid.inverse[grid.inverse >= 0]]
    assert np.array_equal(grid.coords, np.unique(kept, axis=0))


@pytest.mark.parametrize(
    ("name", "voxel_size"),
    [
        ("autzen_trim.laz", 1.0),
        ("bcts_2.laz", 0.1),
        ("bcts_3.laz", 0.5),
        ("bun000.ply", 0.001),
        ("bun_zipper.ply", 0.005),
        ("bunny_normals.ply", 0.002),
        ("fragment.pcd", 0.02),
        ("kitti_000000.bin", 0.05),
        ("kitti_000001.bin", 0.2),
        ("nuscenes_sweep.pcd.bin", 0.1),
    ],
)
def test_real_scans(name, voxel_size):
    path = data_file(f"scans/{name}")
    if name.endswith(".pcd"):  # Eight float32 fields a row, after a text header.
        body = path.read_bytes().partition(b"DATA binary\n")[2]
        points = np.frombuffer(body, "<f4", 113_662 * 8).reshape(-1, 8)[:, :3]
    else:
        points = octvox.read(path).points
    check_grid(points, resolution=16)
    check_grid(points, voxel_size=voxel_size)
    bounds = np.quantile(points.astype(float), [0.1, 0.9], axis=0)
    check_grid(points, resolution=100, bounds=bounds)
