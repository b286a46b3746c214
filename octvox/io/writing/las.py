"""LAS and LAZ, through laspy."""

import errno
from typing import Any, BinaryIO

import numpy as np

from octvox.backends.threads import may_use_foreign_pool
from octvox.io.cloud import PointCloud
from octvox.io.pieces import ROWS
from octvox.io.writing import las_extras, las_fields, las_header, las_scale
from octvox.io.writing.columns import check_numeric, named

_RETURNS = ("return_number", "number_of_returns")


def write_las(file: BinaryIO, cloud: PointCloud, compress: bool) -> None:
    import laspy
    import lazrs

    check_numeric(cloud.features, "LAS")
    source = las_header.header_of(cloud.las_header)
    scales, offsets, integers = las_scale.quantise(cloud.points, source)
    point_format, fields, others = las_fields.place(cloud.features, source)
    if fields.keys().isdisjoint(_RETURNS):  # They count from one.
        fields |= dict.fromkeys(_RETURNS, np.ones(len(cloud), np.uint8))
    extras = las_extras.gather(cloud.normals, others, point_format, source)
    header = las_header.make(point_format, bool(extras), source)
    header.scales, header.offsets = scales, offsets
    las_extras.declare(extras, header)
    try:
        with laspy.LasWriter(
            file, header, compress, _compressor(), closefd=False, encoding_errors="replace"
        ) as writer:
            for start in range(0, len(cloud), ROWS):
                rows = slice(start, start + ROWS)
                record = laspy.PackedPointRecord.zeros(len(integers[rows]), header.point_format)
                for name, values in (named("XYZ", integers) | fields).items():
                    record[name] = values[rows]
                for name, extra in extras.items():
                    record.array[name] = extra.stored[rows]
                writer.write_points(record)
            if header.evlrs:
                writer.write_evlrs(header.evlrs)
    except lazrs.LazrsError as error:  # It hides the OSError of a full disk.
        raise OSError(errno.EIO, f"the compressor could not write ({error})") from error
    except laspy.LaspyException as error:
        raise ValueError(str(error)) from error


def _compressor() -> Any:
    from laspy import LazBackend

    return LazBackend.LazrsParallel if may_use_foreign_pool() else LazBackend.Lazrs
