"""A lattice as attributes. All of it is kept, so that other points get the very same cells."""

import math
from typing import Any

import numpy as np

from octvox.backends.kernels import INDEX_LIMIT, Axis
from octvox.io.stored.record import Record
from octvox.voxels.placement import Lattice

# The fields of an Axis, in order.
_FIELDS = {
    "start": np.float64,
    "voxel_size": np.float64,
    "offset": np.int64,
    "low": np.float64,
    "high": np.float64,
    "shape": np.int64,
}


def attributes_of(lattice: Lattice) -> dict[str, Any]:
    fields = zip(_FIELDS.items(), zip(*lattice.axes, strict=True), strict=True)
    attributes = {name: np.array(values, dtype) for (name, dtype), values in fields}
    origin = np.array([axis.corner for axis in lattice.axes])
    return {"origin": origin, **attributes, "world": np.uint8(lattice.world)}


def from_record(record: Record) -> Lattice:
    fields = [record.numbers(name, dtype, (3,)) for name, dtype in _FIELDS.items()]
    lattice = Lattice(
        tuple(map(Axis, *fields, strict=True)), bool(record.numbers("world", np.int64))
    )
    for name, axis in zip("xyz", lattice.axes, strict=True):
        if not _is_sound(axis, lattice.world):
            raise ValueError(f"its cells along {name} make no sense: {axis}")
    if record.numbers("origin", np.float64, (3,)) != [axis.corner for axis in lattice.axes]:
        raise ValueError("its origin is not start + offset * voxel_size")
    return lattice


def _is_sound(axis: Axis, world: bool) -> bool:
    """Kernels give a cell to whatever lies from low to high, so it must be finite and have one."""
    start, size, offset, low, high, cells = axis
    admits_finite = math.isfinite(low) and math.isfinite(high) and (cells > 0 or world)
    return (
        (start == 0 if world else math.isfinite(start))
        and 0 < size < math.inf
        and 0 <= cells <= INDEX_LIMIT
        and offset + cells <= 2**63
        and (admits_finite or low > high)
    )
