import os
import sys
from types import SimpleNamespace

import hypothesis
import numpy as np
import pytest

import octvox
from octvox import backends
from octvox.backends.cuda import CudaBackend
from tests.checking import cupy as stand_in
from tests.support import compiled

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--backend", choices=["cuda"], help="leave out the CPU back ends' own tests")


def pytest_configure(config):
    if config.getoption("backend") and (reason := backends.missing_backends().get("cuda")):
        raise pytest.UsageError(reason)
    if os.environ.get("OCTVOX_TEST_UNPOOLED"):
        # Each buffer is then an allocation of its own, whose ends a sanitizer can see.
        import cupy

        cupy.cuda.set_allocator(None)


def pytest_collection_modifyitems(config, items):
    def is_for_the_cpu(item):
        chosen = getattr(item, "callspec", SimpleNamespace(params={})).params
        return chosen.get("backend", "cuda") != "cuda" or "cpu_backend" in chosen

    if config.getoption("backend"):
        config.hook.pytest_deselected(items=[item for item in items if is_for_the_cpu(item)])
        items[:] = [item for item in items if not is_for_the_cpu(item)]


def pytest_generate_tests(metafunc):
    """A test that takes `backend` runs on each one, at each level that this machine has."""
    if "backend" in metafunc.fixturenames:
        available = octvox.available_backends()
        levels = compiled("_native").supported_levels() if "native" in available else ["baseline"]
        variants = [*(f"native-{level}" for level in levels), "numba", "cuda-checked"]
        if "most_threads" in metafunc.fixturenames:
            variants = ["cuda-checked"]
        metafunc.parametrize("backend", variants + ["cuda"] * ("cuda" in available), indirect=True)


@pytest.fixture
def backend(request, monkeypatch):
    """Makes a back end the default for host arrays, and gives its name."""
    name, _, variant = request.param.partition("-")
    monkeypatch.setenv("OCTVOX_BACKEND", name)
    if name == "native":
        compiled("_native").set_level(variant)
    if variant == "checked":
        request.getfixturevalue("checked_cupy")
    return name


@pytest.fixture
def checked_cupy(monkeypatch):
    """Puts the checking device in the place of a GPU, and gives what stands in for CuPy."""
    monkeypatch.setitem(sys.modules, "cupy", stand_in)
    monkeypatch.setitem(backends._loaded, "cuda", CudaBackend(compiled("_checking"), stand_in))
    return stand_in


@pytest.fixture
def most_threads(backend):
    """For tests of the CUDA code alone: the size of a block, which all its thresholds follow."""
    return backends.choose_backend(backend)._kernels.most_threads


@pytest.fixture(params=["native", "numba"])
def cpu_backend(request):
    if request.param == "native":
        compiled("_native")
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(autouse=True)
def _restore_defaults():
    yield
    octvox.set_num_threads(None)
    if native := sys.modules.get("octvox._native"):
        native.set_level(native.supported_levels()[-1])
