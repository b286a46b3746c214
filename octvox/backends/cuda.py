"""The CUDA kernels, with CuPy's memory, current device and current stream."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

from octvox.backends.compiled import CompiledBackend
from octvox.backends.kernels import Array


class Context(NamedTuple):
    device: int
    stream: int
    # Gives that many bytes as a uint8 array. CuPy's pool reuses freed memory only on the same
    # stream, so scratch may be let go while kernels that use it are still queued.
    allocate: Callable[[int], Array]
    # Such memory as an array of a shape and a dtype.
    view: Callable[[Array, tuple[int, ...], Any], Array]


class CudaBackend(CompiledBackend):
    name = "cuda"

    def __init__(self, kernels: ModuleType, cupy: ModuleType) -> None:
        super().__init__(kernels)
        self._cupy = cupy

    def adopt(self, array: Array) -> Array:
        return self._cupy.asarray(array)

    def _context(self) -> Context:
        cupy = self._cupy
        return Context(
            cupy.cuda.Device().id,
            cupy.cuda.get_current_stream().ptr,
            lambda size: cupy.empty(size, "uint8"),
            lambda memory, shape, dtype: cupy.ndarray(shape, dtype, memory.data),
        )
