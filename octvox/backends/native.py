"""The C++ kernels."""

from typing import TYPE_CHECKING

from octvox.backends.arrays import to_host
from octvox.backends.compiled import import_compiled
from octvox.backends.kernels import Array, Box, VoxelJob, Voxels
from octvox.backends.threads import get_num_threads

if TYPE_CHECKING:
    from octvox import _native
else:
    _native = import_compiled("_native")


class NativeBackend:
    name = "native"
    adopt = staticmethod(to_host)

    def bounding_boxes(self, clouds: list[Array]) -> list[Box]:
        return _native.bounding_boxes(get_num_threads(), clouds)

    def voxelize(self, jobs: list[VoxelJob]) -> list[Voxels]:
        return _native.voxelize(get_num_threads(), jobs)


def simd_level() -> str:
    return _native.level()
