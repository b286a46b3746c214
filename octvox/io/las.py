"""LAS and LAZ, through laspy."""

import contextlib
import dataclasses
import io
import struct
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from octvox.io import las_checks, laz
from octvox.io.cloud import Columns, PointCloud
from octvox.io.pieces import Piece, split_rows
from octvox.io.records import Records, block_spans, cloud_from_blocks

# Waveforms and spatial indexes describe the file's own bytes, and may be larger than its points.
_WAVEFORMS, _INDEX_OWNERS = (b"LASF_Spec", 65535), (b"copc", b"LAStools")
_MOST_RECORD_BYTES = 1 << 24


def las_pieces(path: str, rows: int) -> list[Piece]:
    """Each piece reads the header again, which with its records is too large to carry."""
    with _opened(path) as (file, header):
        if header.are_points_compressed:
            stretches = laz.stretches(file, header, rows)
            return [Piece(partial(_read_laz, path, each), each.share) for each in stretches]
        las_checks.check_point_count(file, header)
    size = header.point_count * header.point_format.size
    return split_rows(partial(_read_las, path), header.point_count, size, rows)


def _read_las(path: str, start: int, stop: int) -> PointCloud:
    with _opened(path) as (_, header):
        layout = header.point_format.dtype()
        records = Records(path, header.offset_to_point_data, layout, header.point_count)
        return _cloud(header, records.read, start, stop)


def _read_laz(path: str, stretch: laz.Stretch) -> PointCloud:
    with _opened(path) as (file, header):
        packed = laz.decompress(file, header, stretch)
        return _cloud(header, lambda start, stop: packed[start:stop], 0, len(packed))


@contextlib.contextmanager
def _opened(path: str) -> Iterator[tuple[BinaryIO, Any]]:
    import laspy

    try:
        with open(path, "rb") as file:
            las_checks.check_preamble(file)
            header = laspy.LasHeader.read_from(file)
            if header.version.minor >= 4:
                header.evlrs = _extended_records(file, header)
            yield file, header
    except (laspy.LaspyException, struct.error, ArithmeticError) as error:
        raise ValueError(f"it is not a sound LAS file ({type(error).__name__}: {error})") from error


def _extended_records(file: BinaryIO, header: Any) -> Any:
    """Those that describe the cloud, such as its coordinate system."""
    from laspy.vlrs.vlrlist import VLRList

    kept, room = [], _MOST_RECORD_BYTES
    for owner, kind, offset, size in las_checks.extended_records(file, header):
        if size <= room and (owner, kind) != _WAVEFORMS and owner not in _INDEX_OWNERS:
            file.seek(offset)
            kept.append(file.read(size))
            room -= size
    return VLRList.read_from(io.BytesIO(b"".join(kept)), len(kept), extended=True)


def _cloud(
    header: Any, read: Callable[[int, int], NDArray[Any]], start: int, stop: int
) -> PointCloud:
    spans = block_spans(start, stop, header.point_format.dtype())
    cloud = cloud_from_blocks((_unpack(header, read(*span)) for span in spans), stop - start)
    return dataclasses.replace(cloud, las_header=header)


def _unpack(header: Any, packed: NDArray[Any]) -> Columns:
    import laspy

    record = laspy.ScaleAwarePointRecord(packed, header.point_format, header.scales, header.offsets)
    columns = {name: np.asarray(record[name]) for name in header.point_format.dimension_names}
    for name, scale, offset in zip("XYZ", header.scales, header.offsets, strict=True):
        columns[name] = columns[name] * scale + offset
    return columns
