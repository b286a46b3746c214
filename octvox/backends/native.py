"""The C++ kernels."""

from octvox.backends.arrays import to_host
from octvox.backends.compiled import CompiledBackend, import_compiled
from octvox.backends.threads import get_num_threads

_native = import_compiled("_native")


class NativeBackend(CompiledBackend):
    name = "native"
    adopt = staticmethod(to_host)
    _context = staticmethod(get_num_threads)

    def __init__(self) -> None:
        super().__init__(_native)


def simd_level() -> str:
    return str(_native.level())
