"""What is known of a grid, apart from its voxels, after some of its chunks."""

from typing import Any, NamedTuple

import numpy as np

from octvox.voxels.placement import Lattice, common_lattice


class Field(NamedTuple):
    """A feature as it would be in all the chunks end to end, with NaN where one lacks it."""

    reduction: str
    dtype: np.dtype[Any]
    row_shape: tuple[int, ...]


class Outline(NamedTuple):
    lattice: Lattice
    rows: int
    dropped: int
    real: np.dtype[Any]  # The precision of the points.
    normals: np.dtype[Any] | None
    fields: dict[str, Field]

    def then(self, later: Outline) -> Outline:
        lattice, _ = common_lattice([self.lattice, later.lattice])
        if self.rows == 0 or later.rows == 0:
            return later if self.rows == 0 else self
        normals = [dtype for dtype in (self.normals, later.normals) if dtype is not None]
        return Outline(
            lattice,
            self.rows + later.rows,
            self.dropped + later.dropped,
            np.result_type(self.real, later.real),
            np.result_type(*normals) if normals else None,
            {
                name: _joined(name, self.fields.get(name), later.fields.get(name))
                for name in self.fields | later.fields
            },
        )


def _joined(name: str, earlier: Field | None, later: Field | None) -> Field:
    if earlier is None or later is None:
        field = earlier or later
        assert field is not None
        return field if field.dtype.kind == "f" else field._replace(dtype=np.dtype(np.float64))
    if earlier.row_shape != later.row_shape:
        raise ValueError(
            f"feature {name!r} has rows of shape {later.row_shape}, "
            f"but earlier ones had {earlier.row_shape}"
        )
    if earlier.reduction != later.reduction:
        raise ValueError(
            f"feature {name!r} is {later.dtype} and gets its {later.reduction}, but earlier was "
            f"{earlier.dtype} and got its {earlier.reduction}; name one reduction for it"
        )
    return earlier._replace(dtype=np.result_type(earlier.dtype, later.dtype))
