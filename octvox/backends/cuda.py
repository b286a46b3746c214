"""The CUDA kernels, with CuPy's memory, current device and current stream."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

from octvox.backends.compiled import CompiledBackend
from octvox.backends.kernels import Array


class Context(NamedTuple):
    device: int
    stream: int
    # Gives that many bytes. CuPy's pool reuses freed memory only on the same stream, so scratch
    # may be let go while kernels that use it are still queued.
    allocate: Callable[[int], Any]
    # An array of a shape and a dtype, over such memory.
    view: Callable[[tuple[int, ...], Any, Any], Array]


class CudaBackend(CompiledBackend):
    name = "cuda"

    def __init__(self, kernels: ModuleType, cupy: ModuleType) -> None:
        super().__init__(kernels)
        self._cupy = cupy
        self.adopt = cupy.asarray

    def _context(self) -> Context:
        cuda = self._cupy.cuda
        stream = cuda.get_current_stream().ptr
        return Context(cuda.runtime.getDevice(), stream, cuda.alloc, self._cupy.ndarray)
