"""binvox: a grid's cells as runs of one value, with y changing fastest, then z, then x."""

import math
from typing import BinaryIO

import numpy as np

from octvox.voxels.grid import VoxelGrid
from octvox.voxels.placement import lattice_at

_VALUES = {"dim": 3, "translate": 3, "scale": 1}


def read_binvox(path: str) -> VoxelGrid:
    with open(path, "rb") as file:
        header = _read_header(file)
        data = file.read()
    if not all(side >= 1 and side.is_integer() for side in header["dim"]):
        raise ValueError(f"its dim must be whole numbers of at least 1, not {header['dim']}")
    nx, nz, ny = map(int, header["dim"])
    if len(data) % 2 and not data.endswith(b"\n"):
        raise ValueError("it ends in the middle of a run")
    runs = np.frombuffer(data, np.uint8, len(data) // 2 * 2).reshape(-1, 2)
    values, lengths = runs[:, 0], runs[:, 1].astype(np.int64)
    if lengths.sum() != nx * ny * nz:
        raise ValueError(f"its header promises {nx * ny * nz} cells, but it holds {lengths.sum()}")

    # A cell's place in the file is its rank among the occupied ones plus the empty ones before it.
    is_full = values != 0
    places = np.repeat(np.cumsum(lengths * ~is_full)[is_full], lengths[is_full])
    places += np.arange(len(places))
    x, z, y = np.unravel_index(places, (nx, nz, ny))
    order = np.argsort(np.ravel_multi_index((x, y, z), (nx, ny, nz)))
    labels = np.repeat(values[is_full], lengths[is_full])
    return VoxelGrid(
        coords=np.stack([x, y, z], axis=1, dtype=np.int32)[order],
        counts=np.ones(len(order), np.int64),
        dropped=0,
        centroids=None,
        inverse=None,
        normals=None,
        coherence=None,
        features={"value": labels[order]} if (labels > 1).any() else {},
        _lattice=lattice_at(
            header["translate"], header["scale"][0] / max(nx, ny, nz), (nx, ny, nz)
        ),
        _real=np.dtype(np.float64),
    )


def _read_header(file: BinaryIO) -> dict[str, list[float]]:
    if not file.readline(256).strip().lower().startswith(b"#binvox"):
        raise ValueError("it does not start with '#binvox'")
    header = {"translate": [0.0, 0.0, 0.0], "scale": [1.0]}
    for line in file:
        match line.decode("utf-8", "replace").partition("#")[0].lower().split():
            case []:
                pass
            case ["data"] if "dim" in header:
                return header
            case ["data"]:
                raise ValueError("its header has no dim line")
            case [name, *words] if len(words) == _VALUES.get(name):
                header[name] = [float(word) for word in words]
                if not all(map(math.isfinite, header[name])):
                    raise ValueError(f"its {name} is not finite")
            case words:
                raise ValueError(f"its header line {' '.join(words)[:80]!r} is not understood")
    raise ValueError("its header has no data line")
