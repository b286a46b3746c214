import functools
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests.clouds import make
from tests.meshes import shapes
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


def trees_and_searches(points, **options):
    trees = [
        octvox.build_octree(points, 8, normals=points, features={"x": points}, **rule, **options)
        for rule in ({}, {"leaf_size": 9}, {"max_plane_distance": 0.05})
    ]
    levels = [tree.level(depth) for tree in trees for depth in (0, 3, 8)]
    return [
        *(a for own in levels for a in (own.coords, own.centroids, own.normals, own.features["x"])),
        *octvox.farthest_point_sample_with_distances(points, 300, **options),
        *octvox.ball_query(points, points[::3], 0.1, 12, **options),
        *octvox.ball_query_all(points, points, 0.03, **options),
        octvox.estimate_normals(points, **options),
    ]


def assert_all_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert_array_equal(one, other, strict=True)


def assert_same_on_any_threads_and_level(work, points):
    native = compiled("_native")
    octvox.set_num_threads(1)
    expected = work(points, backend="native")
    for level in native.supported_levels():
        native.set_level(level)
        for threads in [2, 7]:
            octvox.set_num_threads(threads)
            assert_all_same(work(points, backend="native"), expected)


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_no_bit_of_a_tree_or_a_search_does_either(real):
    assert_same_on_any_threads_and_level(trees_and_searches, make("gaps", 60_000, real))


def meshes_and_scans(points, **options):
    mesh = shapes.torus(90, 60, (1, 0.3 + abs(points[0, 0]) % 0.3))
    solid = octvox.voxelize_mesh(*mesh, 70, solid=True, **options)
    traced = octvox.trace_rays(points, 0, 150, **options)
    hard = octvox.hard_voxelize(points, 0.1, (-2, 2), 3, 2000, **options)
    return [
        *(solid.coords, solid.normals, traced.coords, *traced.features.values()),
        *(hard.voxels, hard.coords, *octvox.sample_mesh(*mesh, 5000, **options)),
    ]


def test_no_bit_of_a_mesh_or_a_scan_does_either():
    assert_same_on_any_threads_and_level(meshes_and_scans, make("blob", 30_000))


def test_concurrent_meshes_and_scans(cpu_backend):
    work = functools.partial(meshes_and_scans, backend=cpu_backend)
    clouds = [make("blob", 8_000, seed=seed) for seed in range(6)]
    with ThreadPoolExecutor(4) as pool:
        for found, points in zip(list(pool.map(work, clouds)), clouds, strict=True):
            assert_all_same(found, work(points))


def test_concurrent_trees_and_searches(cpu_backend):
    clouds = [make("blob", 8_000, seed=seed) for seed in range(8)]
    shared = octvox.SearchTree(clouds[0].astype(np.float32), backend=cpu_backend)

    def work(points):
        return [*shared.knn(points, 5), *trees_and_searches(points, backend=cpu_backend)]

    with ThreadPoolExecutor(4) as pool:
        for found, points in zip(list(pool.map(work, clouds)), clouds, strict=True):
            assert_all_same(found, work(points))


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
            few = points[:30_000]
            return (
                octvox.voxelize(points, voxel_size=0.005, centroids=True).centroids,
                octvox.build_octree(few, leaf_size=8).leaves.centroids,
                octvox.farthest_point_sample(few, 100),
                octvox.estimate_normals(few),
                octvox.trace_rays(few, 0, 100).coords,
            )
        expected = work(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            for found in pool.map_async(work, range(2)).get(120):
                print(all(map(np.array_equal, found, expected)))
    """
    done = run_python(code, OCTVOX_BACKEND=cpu_backend, OCTVOX_NUM_THREADS="4")
    assert done.stdout.split() == ["True", "True"]


def interrupting(call, signals, first, every):
    """The timer repeats. Handled only once the kernel is over, its signals would merge into one."""
    return f"""
        seen = []
        def handler(*_):
            seen.append(1)
            if len(seen) == {signals}:
                raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, {first}, {every})
        try:
            {call}
        except KeyboardInterrupt:
            print("interrupted")
        signal.setitimer(signal.ITIMER_REAL, 0)
    """


def test_a_signal_is_handled_while_a_kernel_runs(cpu_backend):
    code = f"""
        import signal, numpy as np, octvox
        from octvox.backends import choose_backend
        from octvox.backends.kernels import Axis, VoxelJob

        endless = np.broadcast_to(np.zeros(3), (2**31 - 1, 3))
        job = VoxelJob(endless, (Axis(0.0, 1.0, 0, 0.0, 1.0, 1),) * 3)
        backend = choose_backend(None)
        backend.voxelize([job._replace(points=endless[:9])])

        {interrupting("backend.voxelize([job])", signals=3, first=0.02, every=0.02)}
        print(octvox.voxelize(endless[:100_000], 1).counts)
    """
    done = run_python(code, OCTVOX_BACKEND=cpu_backend, OCTVOX_NUM_THREADS="2")
    assert done.stdout.split() == ["interrupted", "[100000]"]


@pytest.mark.parametrize(
    "call",
    [
        "farthest_point_sample(points, len(points))",
        "estimate_normals(points, 200)",
        "trace_rays(points * (1, 0, 0), -1, (len(points) // 50, 1, 1))",
    ],
)
def test_a_signal_is_handled_during_a_long_call(cpu_backend, call):
    code = f"""
        import signal, numpy as np, octvox
        def work(points):
            octvox.{call}
        points = np.random.default_rng(0).random((1_500_000, 3), np.float32)
        work(points[:3000])

        {interrupting("work(points)", signals=6, first=0.1, every=0.01)}
    """
    done = run_python(code, OCTVOX_BACKEND=cpu_backend, OCTVOX_NUM_THREADS="2")
    assert done.stdout.split() == ["interrupted"]


def test_an_interrupt_while_numba_hands_back_arrays_stays_an_interrupt():
    """Numba runs a little Python for each array that it returns, and a signal may land there."""
    code = """
        import itertools, sys, numpy as np, octvox
        points = np.random.default_rng(0).random((300, 3))
        def work():
            octvox.voxelize(points, 1000, centroids=True)
            octvox.build_octree(points, 2).level(2).neighbours()
            octvox.farthest_point_sample(points, 9)
            octvox.ball_query_all(points, points[:9], 0.1)
            octvox.estimate_normals(points)
            octvox.voxelize_mesh(points, [[0, 1, 2]], 4, solid=True)
            octvox.trace_rays(points, 0, 4)
        work()

        def profile(frame, event, _):
            is_numbas = event == "call" and frame.f_code.co_name == "_numba_unpickle"
            if is_numbas and next(calls) == chosen:
                raise KeyboardInterrupt
        for chosen in itertools.count():
            calls = itertools.count()
            sys.setprofile(profile)
            try:
                work()
                break
            except KeyboardInterrupt:
                pass
        print(0 < chosen == next(calls))
    """
    assert run_python(code, OCTVOX_BACKEND="numba", OCTVOX_NUM_THREADS="1").stdout == "True\n"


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
