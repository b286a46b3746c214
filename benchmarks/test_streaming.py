"""Larger than memory: the cost of taking points in chunks, and the memory that 200M need."""

import json

import numpy as np
import pytest

import octvox
from benchmarks.timing import in_turns
from tests.support import run_python

TILE_ROWS, TILE_SIDE, TILES_A_ROW = 2_000_000, 250.0, 10


def tile(number, rows=TILE_ROWS):
    """An aerial survey's tile in scan lines: rolling ground, and trees on a third of it."""
    rng = np.random.default_rng(number)
    corner = np.array(divmod(number, TILES_A_ROW)) * TILE_SIDE + (5e5, 5.4e6)
    along = np.arange(rows) / rows
    x, y = corner[:, None] + TILE_SIDE * np.array(
        [along, (along * 1400 + rng.random(rows) / 1e3) % 1]
    )
    is_tree = (np.sin(x / 17) * np.sin(y / 23) > 0.2) & (rng.random(rows) < 0.7)
    z = 300 + 20 * np.sin(x / 90) * np.cos(y / 140) + rng.random(rows) * np.where(is_tree, 15, 0.1)
    features = {
        "intensity": rng.integers(0, 4096, rows, np.uint16),
        "classification": np.where(is_tree, 5, 2).astype(np.uint8),
        "return_number": np.where(is_tree, rng.integers(1, 4, rows), 1).astype(np.uint8),
        "gps_time": number * 100 + along * 100,
    }
    return octvox.PointCloud(np.column_stack([x, y, z]).round(2), features=features)


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """200M points in 100 LAZ files, which take about a gigabyte."""
    folder = tmp_path_factory.mktemp("survey")
    for number in range(100):
        octvox.write(folder / f"{number:02}.laz", tile(number))
    yield folder
    for path in folder.iterdir():
        path.unlink()


_MEASURED = """
    import json, time, numpy as np, octvox
    if __name__ == "__main__":
        tiles = {tiles!r}
        rng = np.random.default_rng(0)
        shuffled = (rng.random((1_000_000, 3), np.float32) for _ in range(200))
        started = time.perf_counter()
        grid = octvox.{call}
        seconds = time.perf_counter() - started
        peak = 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        arrays = [grid.coords, grid.counts, grid.centroids, *grid.features.values()]
        result = sum(array.nbytes for array in arrays if array is not None)
        print(json.dumps([int(grid.counts.sum()), len(grid), seconds, result, peak]))
"""
CALLS = {
    "tiles at 2, cells alone": "voxelize_files(tiles, voxel_size=2, features=False)",
    "tiles at 2": "voxelize_files(tiles, voxel_size=2, centroids=True)",
    "tiles at 0.5": "voxelize_files(tiles, voxel_size=0.5, centroids=True)",
    "tiles at 2, on Dask": "voxelize_files(tiles, voxel_size=2, centroids=True, cluster=True)",
    "shuffled at 1/64": "voxelize_chunks(shuffled, voxel_size=1 / 64, centroids=True)",
    "shuffled at 1/256": "voxelize_chunks(shuffled, voxel_size=1 / 256, centroids=True)",
}


@pytest.mark.parametrize("case", CALLS)
def test_200_million_points(benchmark, request, capsys, case):
    if "Dask" in case:
        pytest.importorskip("distributed")
    tiles = str(request.getfixturevalue("survey") / "*.laz") if "tiles" in case else None
    code = _MEASURED.format(tiles=tiles, call=CALLS[case])
    done = benchmark.pedantic(run_python, [code], {"timeout": None})
    points, voxels, seconds, result, peak = json.loads(done.stdout)
    with capsys.disabled():
        print(
            f"\n{case}: {voxels:,} voxels in {seconds:.1f} s; the result takes {result / 1e6:,.0f} "
            f"MB, and the process {(peak - result) / 1e6:,.0f} MB more"
        )
    assert points == 200_000_000
    assert peak - result < 1e9


@pytest.mark.parametrize("contender", ["native", "one call"])
@in_turns
@pytest.mark.parametrize("contents", ["cells", "centroids", "centroids and attributes"])
@pytest.mark.parametrize(("chunks", "rows"), [(500, 2000), (5, 2_000_000)])
def test_chunks_beside_one_call(measure, chunks, rows, contents, turn, contender):
    whole = tile(0, chunks * rows)
    features = whole.features if "attributes" in contents else {}
    arguments = {"voxel_size": 1, "centroids": "centroids" in contents}
    reduce = {name: "mean" if name in ("intensity", "gps_time") else "mode" for name in features}
    clouds = [
        octvox.PointCloud(whole.points[run], features={n: v[run] for n, v in features.items()})
        for run in (slice(i * rows, (i + 1) * rows) for i in range(chunks))
    ]
    calls = {
        "native": lambda: octvox.voxelize_chunks(clouds, **arguments),
        "one call": lambda: octvox.voxelize(
            whole.points, features=features, reduce=reduce, **arguments
        ),
    }
    case = "chunks", f"{chunks} of {rows:,}, {contents}", len(whole), contender
    assert measure(*case, calls[contender]).counts.sum() == len(whole)
