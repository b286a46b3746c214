"""Normals and other features, as the extra bytes of LAS."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.io.casting import cast_exactly
from octvox.io.writing.columns import named, split, unused_name

_LONGEST_NAME = 32
_MOST_EXTRAS = 341  # Their descriptions must fit one record of 65,535 bytes.
_HAS_RANGE = 0b110


class Extra(NamedTuple):
    stored: NDArray[Any]
    description: Any = None  # The source's, with its scale and no-data value, where it still holds.


def gather(
    normals: NDArray[Any] | None,
    features: Mapping[str, NDArray[Any]],
    point_format: Any,
    source: Any,
) -> dict[str, Extra]:
    from laspy.point.dims import OLD_LASPY_NAMES

    records = [] if source is None else source.vlrs.get("ExtraBytesVlr")
    known = {each.format_name(): each for record in records for each in record.extra_bytes_structs}
    taken = {*"xyz", *point_format.dimension_names, *point_format.dtype().names, *OLD_LASPY_NAMES}
    extras = {}
    for name, values in [*named([f"Normal{x}" for x in "XYZ"], normals).items(), *features.items()]:
        for label, extra in _as_extras(name, values, known.get(name)).items():
            label = unused_name(label, taken)
            if not 0 < len(label.encode()) <= _LONGEST_NAME or "\0" in label:
                raise ValueError(f"a name in LAS has 1 to {_LONGEST_NAME} bytes, unlike {label!r}")
            taken.add(label)
            extras[label] = extra
    if len(extras) > _MOST_EXTRAS:
        raise ValueError(f"LAS holds up to {_MOST_EXTRAS} extra columns, not {len(extras):,}")
    return extras


def declare(extras: Mapping[str, Extra], header: Any) -> None:
    from laspy import ExtraBytesParams

    types = {name: np.dtype((each.dtype, each.shape[1:])) for name, (each, _) in extras.items()}
    header.add_extra_dims([ExtraBytesParams(name, dtype) for name, dtype in types.items()])
    for record in header.vlrs.get("ExtraBytesVlr"):
        for i, (name, extra) in enumerate(extras.items()):
            description = copy.deepcopy(extra.description or record.extra_bytes_structs[i])
            description.name = name.encode()
            # An old range is stale, and laspy 2.7 takes a new one from the first row alone.
            if description.data_type != 0:
                description.options &= ~_HAS_RANGE
            record.extra_bytes_structs[i] = description


def _as_extras(name: str, values: NDArray[Any], description: Any) -> dict[str, Extra]:
    if description is not None and (stored := _as_described(values, description)) is not None:
        return {name: Extra(stored, description)}
    if values.dtype == bool:
        values = values.astype(np.uint8)
    elif values.dtype.kind == "f":
        values = values.astype(np.float32 if values.dtype.itemsize <= 4 else np.float64, copy=False)
    if values.shape[1:] in ((2,), (3,)):
        return {name: Extra(values)}
    return {label: Extra(column) for label, column in split(name, values).items()}


def _as_described(values: NDArray[Any], description: Any) -> NDArray[Any] | None:
    """What the source would store for these values, unless that would change them."""
    dtype = description.dtype()
    if dtype.shape != values.shape[1:]:
        return None
    if description.data_type == 0 or (description.scale is None and description.offset is None):
        return cast_exactly(values, dtype.base)
    width = description.num_elements()
    scale = np.array(1.0 if description.scale is None else description.scale[:width])
    offset = np.array(0.0 if description.offset is None else description.offset[:width])
    with np.errstate(all="ignore"):
        steps = (values - offset) / scale
        stored = (steps if dtype.base.kind == "f" else np.rint(steps)).astype(dtype.base)
        return stored if np.array_equal(stored * scale + offset, values) else None
