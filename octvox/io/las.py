"""LAS and LAZ, through laspy."""

import contextlib
import dataclasses
import io
import struct
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from octvox.io import las_checks, laz
from octvox.io.blocks import block_spans, cloud_from_blocks
from octvox.io.cloud import Columns, PointCloud
from octvox.io.pieces import Piece, split_rows
from octvox.io.records import Records

# Waveforms and spatial indexes describe the file's own bytes, and may be larger than its points.
_WAVEFORMS, _INDEX_OWNERS = (b"LASF_Spec", 65535), (b"copc", b"LAStools")
_MOST_RECORD_BYTES = 1 << 24


def read_las(path: str) -> PointCloud:
    with _opened(path) as (file, header):
        if header.are_points_compressed:
            return _compressed_rows(file, header, *laz.stretches(file, header, sys.maxsize))
        return _plain_rows(file, header, 0, las_checks.point_count(file, header))


def las_pieces(path: str, rows: int) -> list[Piece]:
    with _opened(path) as (file, header):
        if header.are_points_compressed:
            read = partial(_reopened, path, _compressed_rows)
            return [Piece(partial(read, s), s.share) for s in laz.stretches(file, header, rows)]
        count = las_checks.point_count(file, header)
    size = count * header.point_format.size
    return split_rows(partial(_reopened, path, _plain_rows), count, size, rows)


def _reopened(path: str, read: Callable[..., PointCloud], *place: Any) -> PointCloud:
    """A piece reads the header again, which with its records is too large to carry."""
    with _opened(path) as (file, header):
        return read(file, header, *place)


def _plain_rows(file: BinaryIO, header: Any, start: int, stop: int) -> PointCloud:
    records = Records(file.name, header.offset_to_point_data, header.point_format.dtype(), stop)
    return _cloud(header, records.read, start, stop)


def _compressed_rows(file: BinaryIO, header: Any, stretch: laz.Stretch) -> PointCloud:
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
    features = _with_flags(cloud.features, header.point_format.id)
    return dataclasses.replace(cloud, features=features, las_header=header)


def _with_flags(columns: Columns, point_format: int) -> Columns:
    from laspy.point.dims import COMPOSED_FIELDS, SubFieldView

    features: Columns = {}
    for name, values in columns.items():
        flags = COMPOSED_FIELDS[point_format].get(name, ())
        unpacked = {flag: np.asarray(SubFieldView(values, mask)) for flag, mask in flags}
        features |= unpacked or {name: values}
    return features


def _unpack(header: Any, packed: NDArray[Any]) -> Columns:
    """Flags stay in their bytes, which are quicker to take apart once they lie together."""
    import laspy

    record = laspy.ScaleAwarePointRecord(packed, header.point_format, header.scales, header.offsets)
    columns = {name: np.asarray(record[name]) for name in packed.dtype.names or ()}
    for name, scale, offset in zip("XYZ", header.scales, header.offsets, strict=True):
        columns[name] = columns[name] * scale
        columns[name] += offset
    return columns
