"""The CPU against the GPU and its peers, by size. A time counts once its answer is checked."""

import contextlib
import functools
import statistics
import sys

import numpy as np
import pytest

from benchmarks import OURS
from benchmarks.devices.jobs import CASES
from benchmarks.timing import ours, seconds
from octvox.backends import missing_backends
from octvox.backends.arrays import to_host

SECONDS_A_CASE = 0.1
MOST_POINTS_WITHOUT_GPU = 2**20
# Of a unit normal or a centroid, which back ends add up in different orders.
ROUNDING = 1e-5

_gists = {}


def _runs(contenders_of):
    return [
        pytest.param(case, contender, id=f"{case.job.name}-{case.size or case.scan}-{contender}")
        for case in CASES
        for contender in contenders_of(case)
    ]


@functools.lru_cache(maxsize=1)
def native_arrays(case):
    """These take gigabytes, so only their gist is kept for the peers."""
    points, options = case.arguments()
    result = ours("native", case.job.run, points, **options)()
    _gists[case] = case.job.gist(result)
    return case.job.arrays(result)


def native_gist(case):
    if case not in _gists:
        native_arrays(case)
    return _gists[case]


@pytest.fixture
def timed(benchmark, record, case, contender):
    """Gives what a call returns, and records its time unless the `with` block raises."""

    @contextlib.contextmanager
    def timed(make_call, least_rounds):
        benchmark.group = f"devices: {case.job.title}: {case.label}"
        try:
            call = make_call()
            call()  # It may compile, and it fills the memory pools.
            first = seconds(call)
            rounds = max(least_rounds, round(SECONDS_A_CASE / first))
            yield benchmark.pedantic(call, rounds=rounds - 1)
        except Exception:
            record.add(case, contender, None)
            raise
        if benchmark.stats is not None:
            record.add(case, contender, statistics.median([first, *benchmark.stats.stats.data]))

    yield timed
    # Neither library can use the memory that the other has pooled.
    if cupy := sys.modules.get("cupy"):
        cupy.get_default_memory_pool().free_all_blocks()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()


def agree(found, expected, job):
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        return False
    if np.array_equal(found, expected):
        return True
    may_differ = job.agrees_to_rounding and expected.dtype.kind == "f"
    return may_differ and np.allclose(found, expected, rtol=0, atol=ROUNDING)


def skip_without_gpu():
    if reason := missing_backends().get("cuda"):
        pytest.skip(reason)


@pytest.mark.parametrize(("case", "contender"), _runs(lambda _: OURS))
def test_ours(timed, case, contender):
    if case.generated_points > MOST_POINTS_WITHOUT_GPU:
        skip_without_gpu()
    if contender == "numba" and case.generated_points > case.job.most_for_numba:
        pytest.skip("this takes Numba over a second")
    points, options = case.arguments()
    if contender == "numba" and points.dtype != np.float32:
        pytest.skip("compiling Numba's kernels for a second type takes too long")
    with timed(lambda: ours(contender, case.job.run, points, **options), 3) as result:
        pairs = zip(case.job.arrays(result), native_arrays(case), strict=True)
        differing = [n for n, (a, b) in enumerate(pairs) if not agree(to_host(a), b, case.job)]
        assert not differing, "these arrays of the result are not native's"


# Peers come last, because a fault in one of their kernels spoils the device for the whole process.
@pytest.mark.parametrize(("case", "contender"), _runs(lambda case: case.job.peers))
def test_peers(timed, case, contender):
    skip_without_gpu()
    points, options = case.arguments()
    with timed(lambda: case.job.peers[contender](points, **options), 2) as answer:
        case.job.check_peer(answer, native_gist(case), points, **options)
