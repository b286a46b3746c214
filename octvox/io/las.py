"""LAS and LAZ, through laspy."""

import os
import struct
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from octvox.backends.threads import get_num_threads
from octvox.io import las_checks
from octvox.io.cloud import PointCloud, cloud_from_columns

# Compressed points are read in steps, so memory follows what is there, not what is promised.
_STEP_BYTES = 1 << 27

# The decompressor's thread pool hangs in a forked child.
_FIRST_PROCESS = os.getpid()


def read_las(path: str) -> PointCloud:
    import laspy

    try:
        with open(path, "rb") as file:
            las_checks.check_preamble(file)
            header = laspy.LasHeader.read_from(file)
            if header.are_points_compressed:
                packed = _decompress(file, header)
            else:
                las_checks.check_point_count(file, header)
                file.seek(header.offset_to_point_data)
                packed = np.fromfile(file, header.point_format.dtype(), header.point_count)
    except (laspy.LaspyException, struct.error, ArithmeticError) as error:
        raise ValueError(f"it is not a sound LAS file ({type(error).__name__}: {error})") from error

    points = np.empty((len(packed), 3), order="F")
    for axis, name in enumerate("XYZ"):
        np.multiply(packed[name], header.scales[axis], out=points[:, axis])
        points[:, axis] += header.offsets[axis]
    record = laspy.ScaleAwarePointRecord(packed, header.point_format, header.scales, header.offsets)
    names = [name for name in header.point_format.dimension_names if name not in ("X", "Y", "Z")]
    return cloud_from_columns({name: np.asarray(record[name]) for name in names}, points=points)


def _decompress(file: BinaryIO, header: Any) -> NDArray[Any]:
    import lazrs

    layout = header.point_format.dtype()
    step = max(1, _STEP_BYTES // layout.itemsize)
    parts = []
    try:
        description, largest_chunk = las_checks.check_chunks(file, header)
        if header.point_count == 0:
            return np.empty(0, layout)
        # The threaded decompressor sets aside room for whole chunks.
        threaded = (
            0 < largest_chunk <= step and os.getpid() == _FIRST_PROCESS and get_num_threads() > 1
        )
        file.seek(header.offset_to_point_data)
        kind = lazrs.ParLasZipDecompressor if threaded else lazrs.LasZipDecompressor
        decompressor = kind(file, description)
        for done in range(0, header.point_count, step):
            parts.append(np.empty(min(step, header.point_count - done), layout))
            decompressor.decompress_many(parts[-1].view(np.uint8))
    except BaseException as error:
        # A panic in the decompressor has no class that can be imported.
        if not isinstance(error, lazrs.LazrsError) and type(error).__name__ != "PanicException":
            raise
        raise las_checks.damaged(header, str(error)) from error
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
