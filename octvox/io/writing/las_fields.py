"""Choosing a point format, and filling its standard dimensions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io.colours import CHANNELS, colour_of, white_of
from octvox.io.writing.columns import Column, named, unused_name
from octvox.io.writing.las_header import FIRST_WIDE_FORMAT, has_geotiff_keys

_FORMATS = (0, 1, 2, 3, 6, 7, 8)  # Those with no waveforms.
_FORMAT_COUNT = 11


def place(
    features: Mapping[str, NDArray[Any]], source: Any
) -> tuple[Any, dict[str, Column], dict[str, NDArray[Any]]]:
    """The point format, the values of its dimensions, and the features that it has no place for."""
    columns = _with_channels(features, source)
    extras = set() if source is None else set(source.point_format.extra_dimension_names)
    offered = {name for name, values in columns.items() if values.ndim == 1} - extras - set("XYZ")
    errors = []
    for point_format in _candidates(offered, source):
        dimensions = [each for each in point_format.dimensions if each.name in offered]
        try:
            fields = {each.name: _fitted(columns[each.name], each) for each in dimensions}
        except ValueError as error:
            errors.append(error)
            continue
        others = {name: values for name, values in columns.items() if name not in fields}
        return point_format, fields, others
    raise errors[-1]


def _candidates(offered: set[str], source: Any) -> list[Any]:
    """The best format, and then those that could stand in for it if a value does not fit."""
    from laspy import PointFormat

    is_narrow = source is not None and source.point_format.id < FIRST_WIDE_FORMAT
    if source is None:
        formats = [PointFormat(number) for number in _FORMATS]
    else:
        # The wide formats do not allow GeoTIFF's keys.
        count = FIRST_WIDE_FORMAT if is_narrow and has_geotiff_keys(source) else _FORMAT_COUNT
        kept = set(source.point_format.standard_dimension_names)
        formats = [each for each in map(PointFormat, range(count)) if _holds(each, kept)]

    def cost(each: Any) -> tuple[bool, int, int]:
        widens = is_narrow and each.id >= FIRST_WIDE_FORMAT
        return widens, len(offered - set(each.dimension_names)), each.size

    formats.sort(key=cost)
    return [each for each in formats if _holds(each, offered & set(formats[0].dimension_names))]


def _holds(point_format: Any, names: set[str]) -> bool:
    """The wide formats have an angle of their own, and keep the narrow one as extra bytes."""
    return names <= {*point_format.dimension_names, "scan_angle_rank"}


def _with_channels(features: Mapping[str, NDArray[Any]], source: Any) -> dict[str, NDArray[Any]]:
    """The features, with colour as three of them. It and intensity run to 65,535 in LAS."""
    columns: dict[str, NDArray[Any]] = {}
    if (rgb := colour_of(features)) is not None:
        white = white_of(rgb)
        # Colour that came from LAS stays in its file's range, even if that file held bytes.
        from_las = source is not None and "red" in source.point_format.dimension_names
        is_as_stored = rgb.dtype == np.uint16 or (from_las and rgb.dtype != np.uint8 and white > 1)
        columns |= named(CHANNELS, rgb if is_as_stored else rgb * np.full(3, 65535 / white))
    for name, values in features.items():
        if name == "intensity" and values.ndim == 1 and white_of(values) == 1:
            values = values.astype(np.float64) * 65535
        if name != "rgb" or rgb is None:
            columns[unused_name(name, columns)] = values
    return columns


def _fitted(values: Column, dimension: Any) -> Column:
    """The values in the dimension's type, rounded if they are means."""
    name, dtype = dimension.name, dimension.dtype or np.dtype(np.uint8)  # A few bits have no type.
    if dtype.kind == "f" or len(values) == 0:
        return values.astype(dtype, copy=False)
    whole = np.rint(values) if values.dtype.kind == "f" else values
    for end in (whole.min().item(), whole.max().item()):
        if not dimension.min <= end <= dimension.max:
            raise ValueError(
                f"{name!r} holds {end}, but runs from {dimension.min} to {dimension.max} in this "
                "LAS file; under another name it would be kept as it is"
            )
    if name == "classification" and (whole != values).any():
        raise ValueError("'classification' holds fractions; reduce classes by 'mode', not 'mean'")
    return whole.astype(dtype, copy=False)
