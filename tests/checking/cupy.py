"""Stands in for CuPy, so that octvox's Python for GPU arrays runs with no GPU.

NumPy does the arithmetic. As in CuPy, an array never turns into NumPy's by itself, and the two
kinds do not mix.
"""

import contextlib
from types import SimpleNamespace

import numpy as np


class ndarray(np.lib.mixins.NDArrayOperatorsMixin):
    device = SimpleNamespace(id=0)

    def __init__(self, shape, dtype, memory):
        self.held = np.ndarray(shape, dtype, memory)

    def get(self):
        return self.held.copy()

    def __array__(self, *_, **__):
        raise TypeError("a device array does not turn into a NumPy array by itself")

    def __array_ufunc__(self, ufunc, method, *arguments, **options):
        return _on_device(getattr(ufunc, method))(*arguments, **options)

    def __getattr__(self, name):
        if name.startswith("_") or name == "held":
            raise AttributeError(name)
        found = getattr(self.held, name)
        if name in ("item", "tolist"):
            return found
        return _on_device(found) if callable(found) else _wrapped(found)

    def __getitem__(self, index):
        return _wrapped(self.held[_held(index)])

    def __setitem__(self, index, values):
        self.held[_held(index)] = _held(values)

    def __iter__(self):
        return map(self.__getitem__, range(len(self)))

    def __len__(self):
        return len(self.held)

    def __bool__(self):
        return bool(self.held)

    def __int__(self):
        return int(self.held)

    def __float__(self):
        return float(self.held)


def _wrapped(value):
    if not isinstance(value, np.ndarray | np.generic):
        return value
    array = object.__new__(ndarray)
    array.held = np.asarray(value)
    return array


def _held(value):
    if isinstance(value, np.ndarray):
        raise TypeError("a NumPy array cannot be used on the device")
    if type(value) in (list, tuple):
        return type(value)(map(_held, value))
    return value.held if isinstance(value, ndarray) else value


def _on_device(function):
    def call(*arguments, **options):
        options = {name: _held(value) for name, value in options.items()}
        return _wrapped(function(*_held(arguments), **options))

    if isinstance(function, np.ufunc):
        call.at = _on_device(function.at)
    return call


def asarray(values, dtype=None):
    if isinstance(values, ndarray):
        return values if dtype is None else values.astype(dtype, copy=False)
    return _wrapped(np.array(values, dtype))


class _Device(contextlib.nullcontext):
    mem_info = (1 << 32, 1 << 32)


cuda = SimpleNamespace(
    Device=_Device,
    alloc=lambda size: np.empty(size, np.uint8),
    get_current_stream=lambda: SimpleNamespace(ptr=0),
    runtime=SimpleNamespace(getDevice=lambda: 0),
)


def __getattr__(name):
    if name.startswith("_"):
        raise AttributeError(name)
    return _on_device(getattr(np, name))
