import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import octvox
from tests.support import compiled, run_python
from tests.voxels.reference import assert_same_grid


def everything(points, **options):
    features = {"x": points[:, 0], "label": (points[:, 1] * 3).astype(int)}
    extras = {"normals": points, "features": features, "reduce": {"label": "mode"}}
    return octvox.voxelize(points, centroids=True, inverse=True, **extras, **options)


@pytest.mark.parametrize("size", [{"resolution": 8}, {"voxel_size": 0.1}, {"voxel_size": 1e-7}])
def test_no_bit_depends_on_threads_or_instruction_set(rng, size):
    native = compiled("_native")
    points = rng.normal(size=(300_000, 3))
    octvox.set_num_threads(1)
    expected = everything(points, backend="native", **size)
    for level in native.supported_levels():
        native.set_level(level)
        for threads in [2, 3, 16]:
            octvox.set_num_threads(threads)
            assert_same_grid(everything(points, backend="native", **size), expected)


def test_concurrent_callers(cpu_backend, rng):
    def work(case):
        return everything(case[0], backend=cpu_backend, **case[1])

    sizes = [{"resolution": 16}, {"voxel_size": 0.05}] * 8
    cases = [(rng.normal(size=(40_000, 3)), size) for size in sizes]
    with ThreadPoolExecutor(4) as pool:
        for grid, case in zip(list(pool.map(work, cases)), cases, strict=True):
            assert_same_grid(grid, work(case))


def test_forked_workers(cpu_backend):
    code = """
        import multiprocessing, numpy as np, octvox
        points = np.random.default_rng(0).random((1_000_000, 3), np.float32)
        def work(_):
            return octvox.voxelize(points, voxel_size=0.005, centroids=True)
        expected = work(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            for grid in pool.map_async(work, range(2)).get(120):
                print(np.array_equal(grid.centroids, expected.centroids))
    """
    done = run_python(code, OCTVOX_BACKEND=cpu_backend, OCTVOX_NUM_THREADS="4")
    assert done.stdout.split() == ["True", "True"]


def test_a_signal_is_handled_while_a_kernel_runs(cpu_backend):
    """The timer repeats. Handled only once the kernel is over, its signals would merge into one."""
    code = """
        import signal, numpy as np, octvox
        from octvox.backends import choose_backend
        from octvox.backends.kernels import Axis, VoxelJob

        endless = np.broadcast_to(np.zeros(3), (2**31 - 1, 3))
        job = VoxelJob(endless, (Axis(0.0, 1.0, 0, 0.0, 1.0, 1),) * 3)
        backend = choose_backend(None)
        backend.voxelize([job._replace(points=endless[:9])])

        seen = []
        def handler(*_):
            seen.append(1)
            if len(seen) == 3:
                raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
        try:
            backend.voxelize([job])
        except KeyboardInterrupt:
            print("interrupted")
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(octvox.voxelize(endless[:100_000], 1).counts)
    """
    done = run_python(code, OCTVOX_BACKEND=cpu_backend, OCTVOX_NUM_THREADS="2")
    assert done.stdout.split() == ["interrupted", "[100000]"]


@pytest.mark.parametrize("rows", [50_000, 300_000_000])
def test_python_exits_cleanly_while_a_daemon_thread_is_in_a_kernel(rows):
    compiled("_native")
    code = f"""
        import threading, time, numpy as np, octvox
        points = np.broadcast_to(np.zeros(3), ({rows}, 3))
        def work():
            while True:
                octvox.voxelize(points, 16, backend="native")
        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)
        keeps_python_exiting = SlowToGo()
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
    """
    assert run_python(code).stderr == ""


def test_the_thread_count(monkeypatch):
    monkeypatch.delenv("OCTVOX_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 2, 5}, raising=False)
    assert octvox.get_num_threads() == 3
    monkeypatch.setenv("OCTVOX_NUM_THREADS", "5")
    assert octvox.get_num_threads() == 5
    octvox.set_num_threads(7)
    assert octvox.get_num_threads() == 7
    for bad in [0, -1, 1.5, "2"]:
        with pytest.raises(ValueError, match="whole number"):
            octvox.set_num_threads(bad)
    octvox.set_num_threads(None)
    monkeypatch.setenv("OCTVOX_NUM_THREADS", "many")
    with pytest.raises(ValueError, match="OCTVOX_NUM_THREADS"):
        octvox.get_num_threads()
