"""What a reader returns, and how a file's named columns become one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

_POSITION = [("x", "y", "z")]
_NORMAL = [("nx", "ny", "nz"), ("normalx", "normaly", "normalz")]
_COLOUR = [("red", "green", "blue"), ("diffusered", "diffusegreen", "diffuseblue"), ("r", "g", "b")]


@dataclass(frozen=True, eq=False, repr=False)
class PointCloud:
    """The contents of a file. `len(cloud)` counts its rows.

    Attributes:
        points: (N, 3) coordinates.
        normals: (N, 3), if the file has them.
        features: Every other per-point attribute, by name. Colour is "rgb", (N, 3).
        faces: (F, 3) int32 triangles, if the file is a mesh.
    """

    points: NDArray[Any]
    normals: NDArray[Any] | None = None
    features: dict[str, NDArray[Any]] = field(default_factory=dict)
    faces: NDArray[np.int32] | None = None

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        extras = [] if self.normals is None else ["normals"]
        extras += self.features
        if self.faces is not None:
            extras.append(f"{len(self.faces):,} faces")
        contents = f"; with {', '.join(extras)}" if extras else ""
        return f"<PointCloud of {len(self):,} {self.points.dtype} points{contents}>"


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
    for name, values in rest.items():
        features[name] = np.require(values, values.dtype.newbyteorder("="), ["C", "A", "W"])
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


def _take_vectors(
    columns: dict[str, NDArray[Any]], spellings: list[tuple[str, str, str]]
) -> NDArray[Any] | None:
    """Remove three columns, and return them side by side."""
    # Sorted, so that "x" is preferred to "X" where there are both.
    plain = {
        name.lower().replace("_", "").replace(" ", ""): name
        for name in sorted(columns)
        if columns[name].ndim == 1
    }
    for spelling in spellings:
        if all(name in plain for name in spelling):
            parts = [columns.pop(plain[name]) for name in spelling]
            return np.stack(parts, axis=1, dtype=np.result_type(*parts).newbyteorder("="))
    return None
