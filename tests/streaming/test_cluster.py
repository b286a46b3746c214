"""On real worker processes, over loopback."""

import os
import signal

import numpy as np
import pytest

import octvox
from tests.streaming.surveys import assert_same_to_rounding, write_tiles
from tests.support import run_python
from tests.voxels.reference import assert_same_grid

distributed = pytest.importorskip("distributed")

from octvox.streaming.cluster import connected  # noqa: E402


@pytest.fixture(scope="module")
def client():
    with connected(2) as client:
        yield client


@pytest.fixture(scope="module")
def tiles(tmp_path_factory):
    return write_tiles(tmp_path_factory.mktemp("tiles"), np.random.default_rng(0), 66, 300)


@pytest.mark.parametrize("placement", [{"voxel_size": 1}, {"resolution": 40}], ids=str)
def test_a_cluster_gives_the_grid_of_one_call(client, tiles, placement):
    paths, whole = tiles
    found = octvox.voxelize_files(paths, centroids=True, cluster=client, **placement)
    assert_same_to_rounding(found, octvox.voxelize(**whole, centroids=True, **placement))


def test_no_task_holds_the_whole_result(client, tiles):
    paths, whole = tiles
    address = client.scheduler.address
    arguments = {"voxel_size": 1, "reduce": "first"}
    parts = list(octvox.voxelize_files_in_parts(paths, cluster=address, **arguments))
    expected = octvox.voxelize(**whole | arguments)
    assert max(map(len, parts)) < len(expected) / 6
    intensities = np.concatenate([part.features["intensity"] for part in parts])
    np.testing.assert_array_equal(intensities, expected.features["intensity"])


class KillOnce(distributed.WorkerPlugin):
    """Kills the first worker to finish a task of one kind, while it holds earlier results."""

    def __init__(self, task, mark):
        self.task, self.mark = task, mark

    def transition(self, key, start, finish, **_):
        if key.startswith(self.task) and finish == "memory":
            try:
                os.symlink(str(os.getpid()), self.mark)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("task", ["_report", "finish"])
def test_a_worker_killed_part_way_changes_no_bit(client, tiles, tmp_path, task):
    paths, whole = tiles
    arguments = {"voxel_size": 1, "centroids": True}
    client.wait_for_workers(2, timeout=120)
    workers = client.run(os.getpid).values()
    undisturbed = octvox.voxelize_files(paths, cluster=client, **arguments)
    client.register_plugin(KillOnce(task, str(tmp_path / "killed")), name=task)
    found = octvox.voxelize_files(paths, cluster=client, **arguments)
    assert int(os.readlink(tmp_path / "killed")) in workers
    assert_same_grid(found, undisturbed)
    assert_same_to_rounding(found, octvox.voxelize(**whole, **arguments))


def test_a_worker_that_is_slow_to_start_again_is_waited_for():
    import dask

    impatient = {"distributed.deploy.lost-worker-timeout": "1ms"}
    with dask.config.set(impatient), connected(1) as client:
        [first] = client.run(os.getpid).values()
        os.kill(first, signal.SIGKILL)
        assert client.submit(os.getpid).result(timeout=60) != first


def test_files_with_no_points_and_files_with_faults(client, tmp_path):
    np.save(tmp_path / "gaps.npy", np.full((4, 3), np.nan))
    grid = octvox.voxelize_files(tmp_path / "gaps.npy", voxel_size=1, cluster=client)
    assert (len(grid), grid.dropped) == (0, 4)
    np.save(tmp_path / "wide.npy", [[0, 0, 0], [1e15, 0, 0]])
    with pytest.raises(ValueError, match=r"wide\.npy: .* over the limit"):
        octvox.voxelize_files(tmp_path / "*.npy", voxel_size=1, cluster=client)
    with pytest.raises(ValueError, match="cluster must be"):
        octvox.voxelize_files(tmp_path / "*.npy", voxel_size=1, cluster=2.5)


def test_a_local_cluster_listens_on_loopback_alone(client):
    import psutil

    client.wait_for_workers(2, timeout=120)
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    sockets = [socket for process in processes for socket in process.net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_the_missing_extra_is_named():
    code = """
        import sys, octvox
        sys.modules["distributed"] = None
        octvox.voxelize_files("a.laz", voxel_size=1, cluster=True)
    """
    assert "install octvox's dask extra" in run_python(code, check=False).stderr
