"""Manners that only a real GPU can show: streams, memory and devices."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests.clouds import make
from tests.support import gpu_library

HALF_A_SECOND = 10**9  # In clock cycles, roughly.


@pytest.fixture
def cupy():
    return gpu_library("cupy")


def every_operation(points):
    grid = octvox.voxelize(points, voxel_size=0.3, centroids=True, normals=points, inverse=True)
    stack = points[:20_000].reshape(4, -1, 3)
    return [
        *(grid.coords, grid.centroids, grid.normals, grid.inverse),
        octvox.voxelize_batch(stack, 8).dense(),
        octvox.build_octree(points, leaf_size=16).leaves.centroids,
        octvox.farthest_point_sample(points, 200),
        octvox.farthest_point_sample(stack, 20),
        *octvox.knn(points, points, 8),
        octvox.estimate_normals(stack),
    ]


def test_every_run_gives_the_same_bits_on_any_thread_and_stream(cupy):
    points = cupy.asarray(make("blob", 200_000, np.float32))
    expected = [array.get() for array in every_operation(points)]

    def on_own_stream(_):
        with cupy.cuda.Stream(non_blocking=True):
            return [array.get() for array in every_operation(points)]

    with ThreadPoolExecutor(4) as pool:
        for results in pool.map(on_own_stream, range(8)):
            for found, first in zip(results, expected, strict=True):
                assert_array_equal(found, first)


def test_only_sizes_cross_to_the_host(cupy, tmp_path):
    torch = gpu_library("torch")
    points = torch.from_numpy(make("blob", 200_000, np.float32)).cuda()
    every_operation(points)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        every_operation(points)
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    copied = [e["args"]["bytes"] for e in events if e.get("name", "").startswith("Memcpy DtoH")]
    assert 0 < sum(copied) < 4096


def test_a_tensor_still_being_written_on_another_stream():
    torch = gpu_library("torch")
    points = torch.zeros((1000, 3), device="cuda")
    octvox.voxelize(points, voxel_size=1, centroids=True)  # Loading a kernel waits for the device.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(HALF_A_SECOND)
        points += 1.5
        grid = octvox.voxelize(points, voxel_size=1, centroids=True)
        assert grid.centroids.tolist() == [[1.5, 1.5, 1.5]]


def test_a_freed_result_is_not_reused_while_pytorch_reads_it(cupy):
    torch = gpu_library("torch")
    clouds = torch.from_numpy(make("blob", 64 * 500, np.float32)).cuda().reshape(64, -1, 3)
    expected = octvox.farthest_point_sample(clouds, 100).clone()
    cupy.full(expected.shape, -7, "int32")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        rows = octvox.farthest_point_sample(clouds, 100)
        copy = torch.empty_like(rows)
        torch.cuda._sleep(HALF_A_SECOND)
        copy.copy_(rows)
        del rows
    overwriting = [cupy.full(expected.shape, -7, "int32") for _ in range(50)]
    torch.cuda.synchronize()
    assert (overwriting[0] == -7).all()
    assert torch.equal(copy, expected)


def test_sampling_a_stack_does_not_wait_for_the_device():
    torch = gpu_library("torch")
    clouds = torch.rand((8, 500, 3), device="cuda")
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        clouds.record_stream(stream)
        stream.wait_stream(torch.cuda.default_stream())
        expected = octvox.farthest_point_sample(clouds, 9).tolist()
        torch.cuda._sleep(4 * HALF_A_SECOND)
        rows = octvox.farthest_point_sample(clouds, 9)
        assert not stream.query()
        assert rows.tolist() == expected


def test_jax_can_compute_with_slices_of_a_batch():
    jax = gpu_library("jax")
    clouds = [make("blob", n, np.float32) for n in (7, 301, 55)]
    on_gpu = [jax.device_put(cloud, jax.devices("cuda")[0]) for cloud in clouds]
    for found, expected in zip(
        *(octvox.voxelize_batch(c, 5) for c in (on_gpu, clouds)), strict=True
    ):
        assert_array_equal(found.coords + 1, expected.coords + 1)


def test_out_of_memory_at_any_step_leaks_nothing_and_does_no_harm(cupy):
    points = cupy.asarray(make("blob", 100_000, np.float32))
    expected = octvox.build_octree(points, 7).leaves.centroids.get()
    pool, refusals = cupy.cuda.MemoryPool(), 0
    with cupy.cuda.using_allocator(pool.malloc):
        for limit in range(1 << 18, 1 << 26, 1 << 18):
            pool.set_limit(limit)
            try:
                found = octvox.build_octree(points, 7).leaves.centroids.get()
                break
            except MemoryError:
                refusals += 1
    assert refusals > 5
    assert pool.used_bytes() == 0
    assert_array_equal(found, expected)


def test_a_signal_is_handled_while_sampling(cupy):
    handled = []

    def note(*_):
        # A handler that had to wait for the kernel's end would run just once.
        handled.append(None)
        if len(handled) == 5:
            raise TimeoutError
        signal.setitimer(signal.ITIMER_REAL, 0.1)

    points = cupy.random.random((20_000_000, 3), "float32")
    earlier = signal.signal(signal.SIGALRM, note)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(TimeoutError):
            octvox.farthest_point_sample(points, len(points))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
    assert octvox.farthest_point_sample(points[:9], 1).tolist() == [0]


def test_work_and_results_stay_on_the_points_own_gpu(cupy):
    if cupy.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("needs two GPUs")
    with cupy.cuda.Device(1):
        points = cupy.asarray(make("blob", 20_000, np.float32))
    assert {array.device.id for array in every_operation(points)} == {1}
    assert cupy.cuda.runtime.getDevice() == 0
