import pickle
import resource
import tempfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import octvox
from octvox.streaming import store, tally
from tests import clouds
from tests.streaming.surveys import assert_same_to_rounding, build, features_of_every_kind
from tests.voxels.reference import assert_same_grid, line

PLACEMENTS = [{"voxel_size": (0.5, 0.7, 1)}, {"resolution": 7, "bounds": (-1, 1.5)}]


def grid_of(*chunks, **arguments):
    """Of chunks given as their x values and their features."""
    builder = octvox.GridBuilder(voxel_size=1, **arguments)
    for xs, features in chunks:
        builder.add(line(*xs), features=features)
    return builder.grid()


@pytest.mark.parametrize("placement", PLACEMENTS, ids=["world", "bounds"])
def test_chunks_give_the_grid_of_one_call(backend, rng, placement):
    points, normals = clouds.make("gaps", 900, np.float32), clouds.make("gaps", 900, seed=1)
    features, reduce = features_of_every_kind(rng, 900)
    arguments = {"normals": normals, "features": features, "reduce": reduce, **placement}
    expected = octvox.voxelize(points, centroids=True, **arguments)
    found = build(points, [0, 1, 400, 400], centroids=True, **arguments).grid()
    assert_same_to_rounding(found, expected)
    assert_array_equal(found.structure(points), expected.structure(points))


@pytest.mark.parametrize("order", ["shuffled", "sorted"])
def test_so_they_do_by_way_of_the_disk(little_memory, rng, order):
    points = rng.normal(size=(6000, 3))
    points = points[points[:, 1].argsort()] if order == "sorted" else points
    features, reduce = features_of_every_kind(rng, len(points))
    arguments = {"features": features, "reduce": reduce, "voxel_size": 0.4, "centroids": True}
    builder = build(points, range(150, 6000, 150), points, **arguments)
    expected = octvox.voxelize(points, normals=points, **arguments)
    assert builder._store._disk_allowed > 16 * store.MEMORY_BYTES
    assert_same_to_rounding(builder.grid(), expected)
    assert_same_to_rounding(pickle.loads(pickle.dumps(builder)).grid(), expected)

    parts = list(builder.parts())
    assert len(parts) > 5
    assert {(part.shape, *part.origin) for part in parts} == {(expected.shape, *expected.origin)}
    assert_array_equal(np.concatenate([part.coords for part in parts]), expected.coords)


@settings(max_examples=60)
@given(clouds.small_clouds(), st.lists(st.integers(0, 120), max_size=4))
def test_any_cloud_in_any_chunks(points, cuts):
    size = max(np.abs(points[np.isfinite(points)]).max(initial=0) / 3, 1e-30)
    features, reduce = features_of_every_kind(np.random.default_rng(len(points)), len(points))
    arguments = {"features": features, "reduce": reduce, "voxel_size": float(size)}
    found = build(points, sorted(cuts), **arguments).grid()
    assert_same_to_rounding(found, octvox.voxelize(points, **arguments))


def test_the_mode_of_all_is_not_the_mode_of_the_modes():
    chunks = [([0.5] * 5, {"label": labels}) for labels in ([1, 1, 1, 9, 9], [2, 2, 2, 9, 9])]
    assert grid_of(*chunks, reduce="mode").features["label"].tolist() == [9]


def test_a_value_that_fills_a_chunk_counts_for_all_its_rows(backend):
    xs = [0.5] * 5000 + [1.5]
    chunks = [(xs, {"v": np.full(5001, 7, np.uint8)}), (xs[2000:], {"v": np.full(3001, 3.0)})]
    for reduce, values in {"mode": [7, 3], "min": [3, 3], "first": [7, 7]}.items():
        assert grid_of(*chunks, reduce=reduce).features["v"].tolist() == values


def test_the_mean_of_all_is_not_the_mean_of_the_means():
    grid = grid_of(([0.1, 0.2, 0.3], {"v": [1, 2, np.nan]}), ([0.8], {"v": [9.0]}), centroids=True)
    assert grid.features["v"].tolist() == [4]
    assert_allclose(grid.centroids, line(0.35))


def test_infinities_that_met_in_one_chunk_stay_nan():
    chunks = ([0.5, 0.5], {"v": [np.inf, -np.inf]}), ([0.5, 1.5], {"v": [1.0, 2.0]})
    assert_array_equal(grid_of(*chunks, reduce="sum").features["v"], [np.nan, 2])


def test_a_sum_may_overflow_on_the_way_but_not_in_the_end():
    up, down = ([0.5] * 3, {"v": [2**62] * 3}), ([0.5] * 2, {"v": [-(2**62)] * 2})
    assert grid_of(up, down, reduce="sum").features["v"].tolist() == [2**62]
    with pytest.raises(ValueError, match="overflows int64"):
        grid_of(up, reduce="sum")


@pytest.mark.parametrize("oriented", [None, True, False])
def test_normals_that_cancel_between_chunks(backend, oriented):
    points, normals = (
        line(0.5, 1.5, 0.5, 1.5),
        np.array([[0, 0, 1], [1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    )
    found = build(points, [2], normals, voxel_size=1, oriented=oriented).grid()
    assert_array_equal(found.normals[0], [0, 0, 0 if oriented else 1])
    expected = octvox.voxelize(points, voxel_size=1, normals=normals, oriented=oriented)
    assert_same_to_rounding(found, expected)


def test_what_a_chunk_lacks_counts_as_nan(little_memory, rng):
    points = np.sort(rng.normal(size=(1500, 3)), axis=0) + rng.normal(size=(1500, 3))
    features, reduce = features_of_every_kind(rng, 1500)
    builder = octvox.GridBuilder(voxel_size=0.5, reduce=reduce)
    builder.add(points[:500])
    middle = {name: values[500:1000] for name, values in features.items()}
    builder.add(points[500:1000], normals=points[500:1000], features=middle)
    builder.add(points[1000:])

    def padded(values):
        gap = np.full(values.shape, np.nan, values.dtype if values.dtype.kind == "f" else float)
        return np.concatenate([gap, values, gap])

    features = {name: padded(values) for name, values in middle.items()}
    arguments = {"normals": padded(points[500:1000]), "features": features, "reduce": reduce}
    assert_same_to_rounding(builder.grid(), octvox.voxelize(points, voxel_size=0.5, **arguments))


def test_chunks_of_different_types_are_widened_as_one_array_would_be():
    chunks = ([0.5] * 3, {"v": np.uint8([200, 200, 3])}), ([0.5] * 2, {"v": np.int16([3, -300])})
    for reduce, value in {"mode": 3, "min": -300, "max": 200, "first": 200}.items():
        found = grid_of(*chunks, reduce=reduce).features["v"]
        assert_array_equal(found, np.int16([value]), strict=True)


def test_far_cells_and_wide_extents():
    points = np.array([[2.0**40, 0, 0], [2.0**40 + 2**31 - 2, -(2**31) + 2, 2**31 - 2]] * 2)
    assert_same_grid(
        build(points, [1, 2], voxel_size=1).grid(), octvox.voxelize(points, voxel_size=1)
    )


def test_no_chunks_and_no_points():
    assert_same_grid(grid_of(), octvox.voxelize([], voxel_size=1))
    features = {"rgb": np.zeros((1, 3), np.uint8)}
    expected = octvox.voxelize(line(np.nan), voxel_size=1, features=features, centroids=True)
    assert_same_grid(grid_of(([], None), ([np.nan], features), centroids=True), expected)


def test_a_large_chunk_is_taken_in_slices(monkeypatch, rng):
    monkeypatch.setattr(tally, "ROWS", 100)
    points = rng.integers(-3, 3, (350, 3))
    arguments = {"voxel_size": 2, "features": {"row": np.arange(350)}, "reduce": "first"}
    builder = build(points, [], **arguments)
    assert len(builder._store.tally.partials) == 4
    assert_same_grid(builder.grid(), octvox.voxelize(points, **arguments))


def test_builders_merge_in_order_and_stay_usable():
    early, late = (octvox.GridBuilder(voxel_size=1, reduce="first") for _ in range(2))
    early.add(line(5.5), features={"v": [1]})
    late.add(line(-0.5, 5.5, np.nan), features={"v": [2, 3, 4]})
    before = early.grid()
    before.counts[:] = 99
    early.merge(late)
    grid = early.grid()
    assert (grid.features["v"].tolist(), grid.counts.tolist(), grid.dropped) == ([2, 1], [1, 2], 1)
    assert (grid.shape, late.grid().counts.tolist()) == ((7, 1, 1), [1, 1])
    with pytest.raises(ValueError, match="do not line up"):
        early.merge(octvox.GridBuilder(voxel_size=2))
    with pytest.raises(ValueError, match="same arguments"):
        early.merge(octvox.GridBuilder(voxel_size=1, centroids=True))


def test_a_cloud_brings_its_attributes():
    features = {"intensity": np.uint16([1, 1, 4]), "user": np.uint8([1, 1, 4]), "id": [5, 6, 7]}
    cloud = octvox.PointCloud(line(0.5, 0.5, 0.5), None, features | {"note": np.array(list("abc"))})
    with pytest.warns(UserWarning, match="note"):
        grid = octvox.voxelize_chunks([cloud, cloud], voxel_size=1, reduce={"id": "max"})
    assert {name: v.tolist() for name, v in grid.features.items()} == {
        "intensity": [2],
        "user": [1],
        "id": [7],
    }


def test_the_grid_is_in_the_library_of_the_chunks(checked_cupy, rng):
    points, labels = rng.normal(size=(200, 3)), rng.integers(0, 3, 200)
    arguments = {"voxel_size": 1, "centroids": True, "reduce": {"label": "mode"}}
    features = {"label": labels, "gappy": np.where(labels, points[:, 0], np.nan)}
    expected = octvox.voxelize(points, normals=points, features=features, **arguments)
    for convert in (checked_cupy.asarray, pytest.importorskip("torch").from_numpy):
        builder = octvox.GridBuilder(**arguments)
        for rows in (slice(100), slice(100, 200)):
            own = {name: convert(values[rows]) for name, values in features.items()}
            builder.add(convert(points[rows]), normals=convert(points[rows]), features=own)
        grid = builder.grid()
        assert type(grid.features["label"]) is type(convert(labels))
        found = grid.features["label"]
        assert_array_equal(
            found.get() if hasattr(found, "get") else found, expected.features["label"]
        )


@pytest.mark.parametrize(
    ("chunk", "message"),
    [
        ({"points": np.zeros((2, 4))}, r"shape \(N, 3\)"),
        ({"points": line(*[0.5] * 150, 1e12)}, "over the limit"),
        ({"points": line(0.5), "features": {"v": [[1.0, 2.0]]}}, "earlier ones had"),
        ({"points": line(0.5), "features": {"label": [1]}}, "mean of labels"),
        ({"points": line(0.5), "normals": line(1, 2)}, "a row for each"),
    ],
)
def test_a_bad_chunk_adds_nothing(monkeypatch, chunk, message):
    monkeypatch.setattr(tally, "ROWS", 100)
    builder = build(line(0.5), [], features={"v": np.ones(1)}, voxel_size=1)
    before = builder.grid()
    with pytest.raises(ValueError, match=message):
        builder.add(**chunk)
    assert_same_grid(builder.grid(), before)


def test_a_full_disk_adds_nothing_and_names_the_folder(little_memory, rng):
    points = rng.normal(size=(6000, 3))
    builder = build(points[:3000], [], voxel_size=0.01)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (70_000, limits[1]))
    try:
        with pytest.raises(OSError, match="TMPDIR") as caught:
            builder.add(points[3000:])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.filename == tempfile.gettempdir()
    builder.add(points[3000:])
    assert_same_grid(builder.grid(), octvox.voxelize(points, voxel_size=0.01))


def test_arguments_that_cannot_work():
    with pytest.raises(ValueError, match="add bounds="):
        octvox.GridBuilder(16)
    with pytest.raises(ValueError, match=r"reduce names \['lable'\]"):
        grid_of(([0.5], {"label": [1.0]}), reduce={"lable": "mode"})
