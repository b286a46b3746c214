"""What the figures were measured on."""

import contextlib
import importlib.metadata
import platform

import octvox
from tests.gpu_stages.machine import cpu_name

_LIBRARIES = [
    *("numpy", "numba", "cupy-cuda12x", "cupy-cuda13x", "torch", "triton", "ocnn", "cupy-knn"),
    *("torch-fps", "torch-quickfps-cu130"),
]


def cpu():
    parts = [cpu_name(), f"{octvox.get_num_threads()} threads"]
    if "native" in octvox.available_backends():
        from octvox.backends.native import simd_level

        parts.append(simd_level())
    return ", ".join(parts)


def gpu():
    if "cuda" not in octvox.available_backends():
        return None
    import cupy

    return cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()


def versions():
    found = {"python": platform.python_version(), "octvox": octvox.__version__}
    for name in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found[name] = importlib.metadata.version(name)
    return found
