"""Exchanging arrays with the caller's library. Inside octvox an array is NumPy's or CuPy's.

Work runs on CuPy's current stream, which for a PyTorch tensor is made PyTorch's own. DLPack makes
the receiving side's stream wait for the giving side's, both ways.
"""

import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Iterator
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from octvox.backends.kernels import Array

_DLPACK_CUDA = (2, 13)  # Device memory and managed memory.
_XLA_ALIGNMENT = 256


def to_host(array: Array) -> Array:
    return array if isinstance(array, np.ndarray) else array.get()


def namespace(array: Array) -> ModuleType:
    """numpy or cupy, whichever the array belongs to."""
    return np if isinstance(array, np.ndarray) else _cupy()


def join(parts: list[Array], dtype_of_none: type) -> Array:
    """The parts end to end, with no copy of a single one."""
    if len(parts) == 1:
        return parts[0]
    return namespace(parts[0]).concatenate(parts) if parts else np.empty(0, dtype_of_none)


def repeat_rows(rows: Array, lengths: Array) -> Array:
    """Each row as many times as its length, which may be zero."""
    if isinstance(rows, np.ndarray):
        return rows.repeat(lengths, axis=0)
    xp = namespace(rows)  # CuPy has no quick repeat by an array of counts.
    places = xp.searchsorted(xp.asarray(lengths.cumsum()), xp.arange(int(lengths.sum())), "right")
    return rows.take(places, axis=0)


def memory_beside(array: Array) -> int:
    """The bytes of memory, used or free, where the array lives."""
    if not isinstance(array, np.ndarray):
        return _memory_of_gpu(array.device.id)
    if hasattr(os, "sysconf"):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return sys.maxsize


@functools.cache  # Asking the driver takes longer than a small kernel.
def _memory_of_gpu(gpu: int) -> int:
    return int(_cupy().cuda.Device(gpu).mem_info[1])


def _cupy() -> ModuleType:
    try:
        return sys.modules.get("cupy") or importlib.import_module("cupy")
    except ImportError as error:
        raise ImportError(
            f"arrays on a GPU need CuPy ({error}); install octvox's cuda13 or cuda12 extra"
        ) from error


class Home:
    """Where the caller's arrays live, and so where results go. This one is NumPy's."""

    gpu: int | None = None

    def take(self, array: Any) -> Array:
        if hasattr(array, "mask") and isinstance(array, np.ma.MaskedArray) and array.mask.any():
            if array.dtype.kind != "f":
                raise ValueError("a masked array must hold floats, so that NaN can stand for a gap")
            return array.filled(np.nan)
        return np.asarray(array)

    def hold(self, array: Array) -> Array:
        """A result on the caller's device, still as NumPy's or CuPy's."""
        return to_host(array) if self.gpu is None else _cupy().asarray(array)

    give = hold

    def holds_as_is(self, array: Array) -> bool:
        """Whether giving this array, and its like, would change nothing."""
        return self is _NUMPY and type(array) is np.ndarray

    def token(self) -> Array:
        """An empty array whose home this is. Unlike a Home, it pickles."""
        return self.give(np.empty(0, np.int32))

    def narrows(self) -> bool:
        """Whether the library lacks 64-bit types."""
        return False

    def device(self) -> contextlib.AbstractContextManager[Any]:
        """Makes the caller's GPU and stream, if any, the current ones."""
        return _NO_DEVICE if self.gpu is None else _cupy().cuda.Device(self.gpu)


class _CuPy(Home):
    def __init__(self, array: Array) -> None:
        self.gpu = array.device.id

    def take(self, array: Any) -> Array:
        return array


class _DLPack(Home):
    def __init__(self, array: Array) -> None:
        kind, index = array.__dlpack_device__()
        self.gpu = index if kind in _DLPACK_CUDA else None

    def take(self, array: Any) -> Array:
        if str(array.dtype).endswith("bfloat16"):  # NumPy has no such type.
            array = array.float() if hasattr(array, "float") else array.astype("float32")
        return (np if self.gpu is None else _cupy()).from_dlpack(array)


class _Torch(_DLPack):
    def take(self, array: Any) -> Array:
        return super().take(array.detach())

    def give(self, array: Array) -> Array:
        torch = sys.modules["torch"]
        return (torch.from_numpy if self.gpu is None else torch.from_dlpack)(self.hold(array))

    def device(self) -> contextlib.AbstractContextManager[Any]:
        return _NO_DEVICE if self.gpu is None else self._on_own_stream()

    # On any other stream, CuPy could reuse a freed result while PyTorch's kernels still read it.
    @contextlib.contextmanager
    def _on_own_stream(self) -> Iterator[None]:
        handle = sys.modules["torch"].cuda.current_stream(self.gpu).cuda_stream
        with super().device(), _cupy_stream(handle):
            yield


class _Jax(_DLPack):
    def __init__(self, array: Array) -> None:
        if not hasattr(array, "__dlpack_device__"):
            raise ValueError("octvox cannot run on traced JAX arrays: call it outside jit and vmap")
        super().__init__(array)
        self._device = array.device

    def narrows(self) -> bool:
        return not sys.modules["jax"].config.jax_enable_x64

    def give(self, array: Array) -> Array:
        jax = sys.modules["jax"]
        array = self.hold(array)
        if array.dtype.itemsize == 8 and self.narrows():
            array = _narrowed(array)
        if self.gpu is None:
            return jax.device_put(array, self._device)
        if array.data.ptr % _XLA_ALIGNMENT or not array.flags.c_contiguous:
            array = array.copy()
        # JAX orders only a result's readers after octvox. It would reuse a freed input at once.
        _cupy().cuda.get_current_stream().synchronize()
        return jax.dlpack.from_dlpack(array)


def _cupy_stream(handle: int) -> Any:
    streams = _cupy().cuda.Stream
    foreign = SimpleNamespace(__cuda_stream__=lambda: (0, handle))
    return streams.from_external(foreign) if handle else streams.null


def _narrowed(array: Array) -> Array:
    with np.errstate(over="ignore"):
        narrow = array.astype(f"{array.dtype.kind}4")
    if ((narrow != array) & (array == array)).any():
        raise ValueError(
            f"a {array.dtype} result would change in JAX's 32 bits; call "
            "jax.config.update('jax_enable_x64', True), or pass float32 values or NumPy arrays"
        )
    return narrow


_NO_DEVICE = contextlib.nullcontext()
_NUMPY = Home()
_LIBRARIES = (("torch", "Tensor", _Torch), ("cupy", "ndarray", _CuPy), ("jax", "Array", _Jax))


def home_of(array: Any) -> Home:
    if not isinstance(array, np.ndarray):
        # A library that was never imported cannot have made the array.
        for library, type_name, home in _LIBRARIES:
            if isinstance(array, getattr(sys.modules.get(library), type_name, ())):
                return home(array)
    return _NUMPY


def on_host(array: Any) -> Any:
    """An array of any library as NumPy's. Anything else is left for the checks to judge."""
    home = home_of(array)
    if home.gpu is None and not hasattr(array, "__dlpack__"):
        return array
    with home.device():
        return to_host(unwrap(array))


def unwrap(array: Any) -> Array:
    """Anything array-like as a NumPy or CuPy array, without a copy where that is possible."""
    return array if type(array) is np.ndarray else home_of(array).take(array)
