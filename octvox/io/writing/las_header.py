"""A new LAS header, with whatever still holds of an earlier one."""

import copy
from collections.abc import Iterable
from typing import Any

from octvox.io.cloud import PointCloud
from octvox.version import __version__

FIRST_WIDE_FORMAT = 6

_KEPT = ("file_source_id", "global_encoding", "uuid", "system_identifier", "gps_time_offset")
# These describe where the earlier file's bytes lay: compression, indexes, extras, waveforms.
_STALE_USERS = ("copc", "entwine", "laszip encoded")
_STALE_RECORDS = (("LASF_Spec", 4), ("LASF_Spec", 65535), ("LAStools", 30))


def header_of(like: Any) -> Any:
    """laspy's header, or None."""
    header = like.las_header if isinstance(like, PointCloud) else like
    if header is None:
        return None
    from laspy import LasHeader

    if not isinstance(header, LasHeader):
        found = type(header).__name__
        raise ValueError(f"like must be a cloud read from LAS, or laspy's header, not {found}")
    return header


def has_geotiff_keys(header: Any) -> bool:
    return bool(header.vlrs.get_by_id("LASF_Projection", (34735,)))


def make(point_format: Any, has_extras: bool, source: Any) -> Any:
    from laspy import LasHeader
    from laspy.vlrs.vlrlist import VLRList

    version = str(LasHeader(point_format=point_format.id).version)
    if source is not None:
        version = max(version, str(source.version))
    elif has_extras:
        version = "1.4"
    header = LasHeader(version=version, point_format=point_format)
    header.generating_software = f"octvox {__version__}"
    if source is not None:
        for name in _KEPT:
            if hasattr(source, name):
                setattr(header, name, copy.copy(getattr(source, name)))
        header.global_encoding.waveform_data_packets_internal = False
        header.vlrs.extend(_current(source.vlrs))
        header.evlrs = VLRList(_current(source.evlrs or []))
    if point_format.id >= FIRST_WIDE_FORMAT and not has_geotiff_keys(header):
        header.global_encoding.wkt = True
    return header


def _current(records: Iterable[Any]) -> list[Any]:
    return [
        record
        for record in records
        if record.user_id not in _STALE_USERS
        and (record.user_id, record.record_id) not in _STALE_RECORDS
    ]
