"""Choosing a back end. Each is imported when first used."""

import functools
import importlib
import importlib.util
import os
import warnings
from collections.abc import Callable
from types import ModuleType

from octvox.backends.compiled import import_compiled
from octvox.backends.cuda import CudaBackend
from octvox.backends.kernels import Backend


def _native() -> Backend:
    try:
        from octvox.backends.native import NativeBackend
    except ImportError as error:
        raise ImportError(
            f"the native back end is missing ({error}); reinstall octvox with GCC or Clang and "
            "Python's headers on the machine"
        ) from error
    return NativeBackend()


def _numba() -> Backend:
    try:
        from octvox.backends.jit import NumbaBackend
    except ImportError as error:
        raise ImportError(f"the numba back end is missing ({error}); pip install numba") from error
    return NumbaBackend()


def _cuda_kernels() -> ModuleType:
    """The compiled module, once all that it needs is known to be there. Leaves CuPy unimported."""
    try:
        kernels = import_compiled("_cuda")
    except ImportError as error:
        raise ImportError(
            f"the cuda back end is missing ({error}); reinstall octvox with nvcc on the PATH"
        ) from error
    if kernels.device_count() == 0:
        raise RuntimeError("the cuda back end found no GPU; it needs an NVIDIA card and driver")
    if importlib.util.find_spec("cupy") is None:
        raise ImportError("the cuda back end needs CuPy; install octvox's cuda13 or cuda12 extra")
    return kernels


def _cuda() -> Backend:
    return CudaBackend(_cuda_kernels(), importlib.import_module("cupy"))


_LOADERS: dict[str, Callable[[], Backend]] = {"native": _native, "numba": _numba, "cuda": _cuda}
_loaded: dict[str, Backend] = {}


def _load(name: str, source: str = "backend") -> Backend:
    if not isinstance(name, str) or name not in _LOADERS:
        raise ValueError(f"{source} must be 'native', 'numba' or 'cuda', not {name!r}")
    if name not in _loaded:
        _loaded[name] = _LOADERS[name]()
    return _loaded[name]


@functools.cache
def _host_default() -> Backend:
    try:
        return _load("native")
    except ImportError as error:
        warnings.warn(f"octvox is using its slower numba back end: {error}", RuntimeWarning, 2)
        return _load("numba")


def choose_backend(name: str | None, on_device: bool = False) -> Backend:
    if name is not None:
        return _load(name)
    if on_device:
        return _load("cuda")
    if name := os.environ.get("OCTVOX_BACKEND"):
        return _load(name.strip().lower(), "OCTVOX_BACKEND")
    return _host_default()


def missing_backends() -> dict[str, str]:
    """Each back end that cannot run here, with the reason."""
    missing = {}
    for name, probe in (_LOADERS | {"cuda": _cuda_kernels}).items():
        try:
            probe()
        except (ImportError, RuntimeError) as error:
            missing[name] = str(error)
    return missing


def available_backends() -> list[str]:
    """The back ends that can run here, out of "native", "numba" and "cuda"."""
    missing = missing_backends()
    return [name for name in _LOADERS if name not in missing]
