import dataclasses
import os
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests import clouds
from tests.meshes.shapes import box
from tests.stored.samples import assert_same_tree, grids, trees
from tests.support import run_python
from tests.voxels.reference import assert_same_grid, line


@pytest.fixture
def stored(tmp_path):
    def stored(data):
        octvox.save(tmp_path / "stored.H5", data)
        return octvox.load(tmp_path / "stored.H5")

    return stored


@pytest.mark.parametrize("name", grids)
def test_a_grid_comes_back_whole(stored, name):
    grid, queries = grids[name](), clouds.make("gaps", 300)
    loaded = stored(grid)
    assert type(loaded) is type(grid)
    assert_same_grid(loaded, grid)
    assert_array_equal(loaded.centers, grid.centers, strict=True)
    assert_array_equal(loaded.locate(queries), grid.locate(queries))
    assert (loaded._lattice, repr(loaded)) == (grid._lattice, repr(grid))


@pytest.mark.parametrize("name", trees)
def test_a_tree_comes_back_whole(stored, name):
    tree = trees[name]()
    assert_same_tree(stored(tree), tree)
    assert_same_tree(pickle.loads(pickle.dumps(stored(tree))), tree)


@clouds.every_kind
def test_whatever_is_saved_can_be_loaded(stored, kind):
    points = clouds.make(kind, 300)
    grid, tree = octvox.voxelize(points, 1000), octvox.build_octree(points, leaf_size=3)
    assert_same_grid(stored(grid), grid)
    assert_same_tree(stored(tree), tree)


def test_results_of_any_back_end_and_library(stored, backend, rng):
    points = rng.normal(size=(200, 3)).astype(np.float32)
    assert_same_tree(stored(tree := octvox.build_octree(points, leaf_size=4)), tree)
    tensor = pytest.importorskip("torch").from_numpy(points)
    assert_same_tree(stored(octvox.build_octree(tensor, leaf_size=4)), tree)
    assert_same_grid(stored(octvox.voxelize(tensor, 8)), octvox.voxelize(points, 8))


def test_counts_that_jax_narrowed_are_widened(stored):
    points = pytest.importorskip("jax.numpy").asarray(line(0.5, 0.6, dtype=np.float32))
    assert_array_equal(stored(octvox.voxelize(points, 1)).counts, np.int64([2]), strict=True)


def test_features_keep_their_names_order_types_and_shapes(stored):
    names = ["z", "a/b", "..", "", "%41", "höhe\n", "counts", "\0"]
    values = [
        np.ones(2, bool),
        np.ones((2, 2, 3), np.uint8),
        np.ones((2, 0)),
        np.int64([-1, 2**62]),
    ]
    features = dict(zip(names, values * 2, strict=True))
    grid = octvox.voxelize(line(0, 5), voxel_size=1, features=features, reduce="max")
    assert_same_grid(stored(grid), grid)


def test_loaded_grids_go_on_working(stored):
    traced = grids["traced"]()
    assert_same_grid(stored(traced) + traced, traced + traced)
    solid = octvox.voxelize_mesh(*box(0.25, 3.75), voxel_size=1, solid=True)
    assert_same_tree(octvox.build_octree(stored(solid)), octvox.build_octree(solid))


def test_read_gives_what_was_saved(tmp_path):
    octvox.save(tmp_path / "grid.hdf5", grid := grids["world"]())
    assert_same_grid(octvox.read(tmp_path / "grid.hdf5"), grid)


def test_what_cannot_be_saved_leaves_the_earlier_file(tmp_path):
    path, grid = tmp_path / "grid.h5", grids["bounds"]()
    octvox.save(path, grid)
    refused = {
        "one grid or one tree": [np.zeros((4, 3)), octvox.PointCloud(line(1)), "a", None],
        "not VoxelBatch": [octvox.voxelize_batch([line(0, 1), line(0, 9)], 4)],
        "parts of one": [[grid, grid], [grid, grids["world"]()]],
        "no grid": [[]],
        "must be .* rows": [dataclasses.replace(grid, features={"short": np.zeros(1)})],
        "must be a string": [dataclasses.replace(grid, features={1: grid.counts})],
    }
    for message, things in refused.items():
        for thing in things:
            with pytest.raises(ValueError, match=message):
                octvox.save(path, thing)
    with pytest.raises(ValueError, match=r"end in \.h5"):
        octvox.save(tmp_path / "grid.ply", grid)
    with pytest.raises(FileNotFoundError, match=r"missing/grid\.h5"):
        octvox.save(tmp_path / "missing" / "grid.h5", grid)
    assert os.listdir(tmp_path) == ["grid.h5"]
    assert_same_grid(octvox.load(path), grid)


@pytest.mark.parametrize("limit", [100, 3000, 300_000])
def test_a_full_disk_leaves_the_earlier_file(tmp_path, limit):
    octvox.save(path := tmp_path / "grid.h5", grid := grids["bounds"]())
    code = f"""
        import resource, h5py, numpy as np, octvox
        grid = octvox.voxelize(np.random.default_rng(0).random((50_000, 3)), 1000)
        resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
        try:
            octvox.save({str(path)!r}, grid)
        except OSError as error:
            print(error.filename, error.strerror)
    """
    done = run_python(code, PYTHONWARNINGS="ignore:octvox is using")
    assert (done.stdout, done.stderr) == (f"{path} File too large\n", "")
    assert os.listdir(tmp_path) == ["grid.h5"]
    assert_same_grid(octvox.load(path), grid)


def test_so_does_an_interrupt_at_any_moment(tmp_path):
    code = f"""
        import signal, numpy as np, octvox
        grid = octvox.voxelize(np.random.default_rng(0).random((100_000, 3)), 1000)
        octvox.save(path := {str(tmp_path / "grid.h5")!r}, grid)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for delay in np.linspace(5e-4, 0.01, 60):
            try:
                signal.setitimer(signal.ITIMER_REAL, delay)
                octvox.save(path, grid)
                signal.setitimer(signal.ITIMER_REAL, 0)
            except KeyboardInterrupt:
                print("interrupted")
            assert len(octvox.load(path)) == len(grid)
    """
    done = run_python(code, PYTHONWARNINGS="ignore:octvox is using")
    assert "interrupted" in done.stdout
    assert "h5py" not in done.stderr


def test_so_does_a_kill(tmp_path):
    octvox.save(path := tmp_path / "grid.h5", grid := grids["bounds"]())
    code = f"""
        import os, numpy as np, octvox
        def parts():
            yield octvox.voxelize(np.random.default_rng(0).random((200_000, 3)), 1000)
            os.kill(os.getpid(), 9)
        octvox.save({str(path)!r}, parts())
    """
    assert run_python(code, check=False).returncode == -signal.SIGKILL
    assert_same_grid(octvox.load(path), grid)


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    target, link = tmp_path / "private.h5", tmp_path / "link.h5"
    target.touch(0o600)
    link.symlink_to(target)
    octvox.save(link, grids["bounds"]())
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o600)
    assert h5py.is_hdf5(target)


def test_saving_leaves_the_signal_handlers_and_works_on_any_thread(stored):
    grid, handler = grids["bounds"](), signal.getsignal(signal.SIGINT)
    with ThreadPoolExecutor(1) as thread:
        assert_same_grid(thread.submit(stored, grid).result(), stored(grid))
    assert signal.getsignal(signal.SIGINT) is handler
