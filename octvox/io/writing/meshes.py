"""OBJ and OFF."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from octvox.io.cloud import PointCloud
from octvox.io.colours import as_bytes, as_fractions, colour_of
from octvox.io.writing.columns import write_lines

# The formats with no place for named attributes, and the few that they hold.
ATTRIBUTES = {".obj": ("normals", "rgb"), ".off": ("normals", "rgb", "alpha"), ".stl": ()}


def left_out(cloud: PointCloud, suffix: str) -> list[str]:
    if suffix not in ATTRIBUTES:
        return []
    usable = {"rgb": colour_of(cloud.features), "alpha": _alpha_of(cloud)}
    held = [name for name in ATTRIBUTES[suffix] if usable.get(name) is not None]
    lost = ["the normals"] * (cloud.normals is not None and "normals" not in ATTRIBUTES[suffix])
    return lost + [repr(name) for name in cloud.features if name not in held]


def write_obj(file: BinaryIO, cloud: PointCloud) -> None:
    file.write(b"# octvox\n")
    columns = [*cloud.points.T]
    if (rgb := colour_of(cloud.features)) is not None:
        columns += [*as_fractions(rgb).T]
    write_lines(file, "v" + " %s" * len(columns) + "\n", columns)
    if cloud.normals is not None:
        write_lines(file, "vn %s %s %s\n", [*cloud.normals.T])
    if cloud.faces is not None:
        corners = [*(cloud.faces + 1).T]
        if cloud.normals is None:
            write_lines(file, "f %s %s %s\n", corners)
        else:
            write_lines(file, "f %s//%s %s//%s %s//%s\n", [corners[i // 2] for i in range(6)])


def write_off(file: BinaryIO, cloud: PointCloud) -> None:
    keyword, columns = "OFF", [*cloud.points.T]
    if cloud.normals is not None:
        keyword = f"N{keyword}"
        columns += [*cloud.normals.T]
    if (rgb := colour_of(cloud.features)) is not None:
        keyword = f"C{keyword}"
        alpha = _alpha_of(cloud)
        columns += [*as_bytes(rgb).T, np.full(len(rgb), 255) if alpha is None else as_bytes(alpha)]
    faces = np.empty((0, 3)) if cloud.faces is None else cloud.faces
    file.write(f"{keyword}\n{len(cloud)} {len(faces)} 0\n".encode())
    write_lines(file, " ".join(["%s"] * len(columns)) + "\n", columns)
    write_lines(file, "3 %s %s %s\n", [*faces.T])


def _alpha_of(cloud: PointCloud) -> NDArray[Any] | None:
    alpha = cloud.features.get("alpha")
    if alpha is None or colour_of(cloud.features) is None:
        return None
    return alpha if alpha.ndim == 1 and alpha.dtype.kind in "iuf" else None
