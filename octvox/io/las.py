"""LAS and LAZ, through laspy."""

import os
import struct
from typing import Any

import numpy as np

from octvox.backends.threads import get_num_threads
from octvox.io.cloud import PointCloud, cloud_from_columns

# A compressed file's count cannot be checked against its size, so it is read in steps.
_STEP_BYTES = 1 << 27

# The decompressor's thread pool hangs in a forked child.
_FIRST_PROCESS = os.getpid()


def read_las(path: str) -> PointCloud:
    import laspy
    import lazrs

    _check_record_count(path)
    threaded = os.getpid() == _FIRST_PROCESS and get_num_threads() > 1
    decoder = laspy.LazBackend.LazrsParallel if threaded else laspy.LazBackend.Lazrs
    try:
        with laspy.open(path, laz_backend=decoder, read_evlrs=False) as reader:
            header = reader.header
            if not header.are_points_compressed:
                _check_point_count(header, os.path.getsize(path))
            try:
                steps = reader.chunk_iterator(max(1, _STEP_BYTES // header.point_format.size))
                parts = [step.array for step in steps] or [reader.read_points(0).array]
            except lazrs.LazrsError as error:
                raise ValueError(
                    f"its header promises {header.point_count} points, but its compressed data "
                    f"is cut short or damaged ({error})"
                ) from error
    except (laspy.LaspyException, struct.error, OverflowError) as error:
        raise ValueError(f"it is not a sound LAS file ({type(error).__name__}: {error})") from error

    packed = parts[0] if len(parts) == 1 else np.concatenate(parts)
    del parts
    record = laspy.ScaleAwarePointRecord(packed, header.point_format, header.scales, header.offsets)
    points = np.empty((len(packed), 3), order="F")
    for axis, name in enumerate("XYZ"):
        np.multiply(packed[name], header.scales[axis], out=points[:, axis])
        points[:, axis] += header.offsets[axis]
    names = [name for name in header.point_format.dimension_names if name not in ("X", "Y", "Z")]
    return cloud_from_columns({name: np.asarray(record[name]) for name in names}, points=points)


def _check_record_count(path: str) -> None:
    """laspy would go on making as many variable-length records as the header says."""
    with open(path, "rb") as file:
        start = file.read(104)
    if len(start) == 104 and start.startswith(b"LASF"):
        data_offset, records = struct.unpack_from("<II", start, 96)
        if not 54 * records <= data_offset <= os.path.getsize(path):
            raise ValueError(
                f"its header promises {records} records in the {data_offset} bytes before the "
                f"points, but the file has {os.path.getsize(path)} bytes"
            )


def _check_point_count(header: Any, file_size: int) -> None:
    later_sections = [header.start_of_waveform_data_packet_record]
    later_sections += [header.start_of_first_evlr] if header.number_of_evlrs else []
    end = min([file_size, *filter(None, later_sections)])
    held, left_over = divmod(max(0, end - header.offset_to_point_data), header.point_format.size)
    # Whole records past the count are points that a writer failed to count. Anything else pads.
    if held < header.point_count or (held > header.point_count and not left_over):
        raise ValueError(f"its header promises {header.point_count} points, but it holds {held}")
