"""Calling octvox's back ends for a benchmark."""

import functools
import time

import numpy as np
import pytest

from octvox.backends import missing_backends
from tests.support import compiled

# A machine's speed drifts, so the contenders of one case take turns and their rounds are pooled.
in_turns = pytest.mark.parametrize("turn", range(3))


def seconds(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def fastest(settings, function):
    """The setting that a function is quickest with, by the better of two calls."""
    calls = {setting: functools.partial(function, setting) for setting in settings}
    return min(calls, key=lambda setting: min(seconds(calls[setting]), seconds(calls[setting])))


def ours(contender, function, points, **options):
    """A call that returns once the work is done."""
    backend = contender.split()[0]
    if backend != "numba":
        compiled(f"_{backend}")
    if reason := missing_backends().get(backend):
        pytest.skip(reason)
    if contender != "cuda":
        return functools.partial(function, points, backend=backend, **options)

    import cupy

    points = cupy.asarray(points)
    options = {k: cupy.asarray(v) if isinstance(v, np.ndarray) else v for k, v in options.items()}

    def call():
        result = function(points, **options)
        cupy.cuda.get_current_stream().synchronize()
        return result

    return call
