"""What a reader returns, and how a file's named columns become one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from octvox.backends.arrays import to_host
from octvox.checks import as_numbers
from octvox.notebook import ShownInNotebooks

type Columns = dict[str, NDArray[Any]]

_POSITION = [("x", "y", "z")]
_NORMAL = [("nx", "ny", "nz"), ("normalx", "normaly", "normalz")]
_COLOUR = [("red", "green", "blue"), ("diffusered", "diffusegreen", "diffuseblue"), ("r", "g", "b")]


@dataclass(frozen=True, eq=False, repr=False)
class PointCloud(ShownInNotebooks):
    """The contents of a file. `len(cloud)` counts its rows.

    Attributes:
        points: (N, 3) coordinates.
        normals: (N, 3), if the file has them.
        features: Every other per-point attribute, by name. Colour is "rgb", (N, 3).
        faces: (F, 3) int32 triangles, if the file is a mesh.
        las_header: laspy's header, if the file is LAS or LAZ: its scale and coordinate system.
    """

    points: NDArray[Any]
    normals: NDArray[Any] | None = None
    features: dict[str, NDArray[Any]] = field(default_factory=dict)
    faces: NDArray[np.int32] | None = None
    las_header: Any = None

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        extras = [] if self.normals is None else ["normals"]
        extras += self.features
        if self.faces is not None:
            extras.append(f"{len(self.faces):,} faces")
        contents = f"; with {', '.join(extras)}" if extras else ""
        return f"<PointCloud of {len(self):,} {self.points.dtype} points{contents}>"

    def take(self, rows: Any) -> PointCloud:
        """Those rows, by number, mask or slice, with all their attributes. A mesh loses its faces.

        -1 is refused. It is octvox's "no row", which NumPy would take for the last.
        """
        if not isinstance(rows, slice):
            rows = to_host(as_numbers(rows, "rows"))
            rows = rows if rows.size else rows.astype(np.intp)
            if rows.ndim != 1 or rows.dtype.kind not in "biu":
                raise ValueError(
                    f"rows must be (K,) integers or a mask, not {rows.shape} {rows.dtype}"
                )
            if (rows < 0).any():
                raise ValueError(f"rows must be zero or more, not {rows.min()}; leave out padding")
        normals = None if self.normals is None else self.normals[rows]
        features = {name: values[rows] for name, values in self.features.items()}
        return PointCloud(self.points[rows], normals, features, None, self.las_header)


def cloud_from_columns(
    columns: Mapping[str, NDArray[Any]],
    *,
    points: NDArray[Any] | None = None,
) -> PointCloud:
    """Gather positions, normals and colours from columns named in any order or letter case."""
    rest = dict(columns)
    points = _take_vectors(rest, _POSITION) if points is None else points
    if points is None:
        raise ValueError(f"it needs columns x, y and z, but has {', '.join(columns) or 'none'}")
    normals = _take_vectors(rest, _NORMAL)
    rgb = None if "rgb" in rest else _take_vectors(rest, _COLOUR)
    features = {} if rgb is None else {"rgb": rgb}
    features |= {name: native(values) for name, values in rest.items()}
    return PointCloud(points, normals, features)


def numbered_features(table: NDArray[Any], columns: range) -> dict[str, NDArray[Any]]:
    """Columns that the file gives no meaning."""
    return {f"column_{i}": table[:, i] for i in columns}


def colour_features(channels: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
    """Three or four columns of no declared type: uint8 if they run to 255, else as they are."""
    is_bytes = 1 < channels.max() <= 255 and channels.min() >= 0 and not (channels % 1).any()
    dtype = np.uint8 if is_bytes else np.float64
    alpha = {"alpha": channels[:, 3].astype(dtype)} if channels.shape[1] == 4 else {}
    return {"rgb": channels[:, :3].astype(dtype), **alpha}


def vector_names(columns: Columns) -> list[list[str]]:
    """The threes of columns that `cloud_from_columns` puts side by side."""
    found = (_find_vectors(columns, spellings) for spellings in (_POSITION, _NORMAL, _COLOUR))
    return list(filter(None, found))


def view_together(parts: list[NDArray[Any]]) -> NDArray[Any] | None:
    """Columns side by side with no copy, if they lie evenly spaced in one array."""
    first, step = parts[0], parts[1].ctypes.data - parts[0].ctypes.data
    are_evenly_spaced = (
        first.base is not None
        and step > 0
        and all(
            part.base is first.base
            and (part.dtype, part.shape, part.strides) == (first.dtype, first.shape, first.strides)
            and part.ctypes.data == first.ctypes.data + place * step
            for place, part in enumerate(parts[1:], 1)
        )
    )
    if not are_evenly_spaced or not first.dtype.isnative:
        return None
    return as_strided(first, (len(first), len(parts)), (first.strides[0], step))


def side_by_side(parts: list[NDArray[Any]]) -> NDArray[Any]:
    """A view if there can be one. Columns that lie apart stay apart, to save interleaving."""
    if (view := view_together(parts)) is not None and view.flags.behaved:
        return view
    dtype = np.result_type(*parts).newbyteorder("=")
    if all(part.flags.c_contiguous for part in parts):
        return np.stack(parts, dtype=dtype).T
    return np.stack(parts, axis=1, dtype=dtype)


def native(values: NDArray[Any]) -> NDArray[Any]:
    """Aligned, writable and in this machine's byte order. Copied only if it is not."""
    return np.require(values, values.dtype.newbyteorder("="), ["A", "W"])


def _find_vectors(columns: Columns, spellings: list[tuple[str, str, str]]) -> list[str]:
    """The names of three columns that belong together, or none."""
    # Sorted, so that "x" is preferred to "X", and either to "x_".
    plain = {
        name.lower().replace("_", "").replace(" ", ""): name
        for name in sorted(columns, key=lambda name: (-len(name), name))
        if columns[name].ndim == 1 and columns[name].dtype.kind in "iuf"
    }
    for spelling in spellings:
        if all(name in plain for name in spelling):
            return [plain[name] for name in spelling]
    return []


def _take_vectors(columns: Columns, spellings: list[tuple[str, str, str]]) -> NDArray[Any] | None:
    """Remove three columns, and return them side by side."""
    parts = [columns.pop(name) for name in _find_vectors(columns, spellings)]
    return side_by_side(parts) if parts else None
