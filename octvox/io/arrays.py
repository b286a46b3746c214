"""Files that are bare arrays: NumPy's .npy, and the .bin sweeps of KITTI and nuScenes."""

import math
import os
import tokenize

import numpy as np
from numpy.lib import format as npy

from octvox.io.cloud import PointCloud, cloud_from_columns, numbered_features


def read_npy(path: str) -> PointCloud:
    with open(path, "rb") as file:
        version = npy.read_magic(file)
        read_header = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
        try:
            shape, _, dtype = read_header(file)
        except (tokenize.TokenError, SyntaxError, TypeError) as error:
            raise ValueError(f"its header is damaged ({error})") from error
        if dtype.hasobject:
            raise ValueError("it holds pickled objects, which are not safe to load")
        held = os.path.getsize(path) - file.tell()
        if math.prod(shape) * dtype.itemsize > held:
            row_size = math.prod(shape[1:]) * dtype.itemsize
            raise ValueError(
                f"its header promises {math.prod(shape[:1])} rows, but it holds {held // row_size}"
            )
        file.seek(0)
        array = npy.read_array(file, allow_pickle=False)

    if dtype.names and array.ndim == 1:
        return cloud_from_columns({name: array[name] for name in array.dtype.names or ()})
    if array.ndim != 2 or array.shape[1] < 3 or dtype.kind not in "iuf":
        raise ValueError(f"it must hold real numbers of shape (N, 3) or wider, not {dtype} {shape}")
    if len(array) == 3 and array.shape[1] > 12:
        raise ValueError(f"its shape {shape} looks like one point a column; save it transposed")
    array = array.astype(dtype.newbyteorder("="), copy=False)
    return PointCloud(array[:, :3], features=numbered_features(array, range(3, array.shape[1])))


def read_bin(path: str) -> PointCloud:
    size = os.path.getsize(path)
    values = np.fromfile(path, "<f4")
    has_ring = path.lower().endswith(".pcd.bin") or _ends_in_rings(values)
    names = ["intensity", "ring"] if has_ring else ["intensity"]
    width = 3 + len(names)
    if size % (4 * width):
        raise ValueError(
            f"its {size} bytes are not whole rows of {width} float32 values (x, y, z, "
            f"{', '.join(names)}); it is cut short, or has another layout"
        )
    rows = values.reshape(-1, width)
    return PointCloud(rows[:, :3], features=dict(zip(names, rows[:, 3:].T, strict=True)))


def _ends_in_rings(values: np.ndarray) -> bool:
    """Whether every fifth value numbers a laser, as in a nuScenes sweep under another name.

    One such file in four divides into KITTI's rows too, and would be read as nonsense.
    """
    if len(values) % 5 or len(values) < 500:
        return False
    with np.errstate(invalid="ignore"):
        is_ring = [np.isin(values[column:500:5], np.arange(256)).all() for column in range(5)]
        return bool(is_ring[4] and not any(is_ring[:3]) and (values[4::5] % 1 == 0).all())
