"""Files to read, written without octvox so that none is laid out in its favour."""

import struct

import numpy as np

from benchmarks.peers import library

_AXES, _NORMAL, _COLOUR = ["x", "y", "z"], ["nx", "ny", "nz"], ["red", "green", "blue"]


def _records(points, normals=None, rgb=None):
    if normals is None:
        return np.rec.fromarrays(points.T, names=_AXES)
    return np.rec.fromarrays([*points.T, *normals.T, *rgb.T], names=_AXES + _NORMAL + _COLOUR)


def _save(path, header, rows, delimiter=None):
    """As text if there is a delimiter."""
    with open(path, "wb") as file:
        file.write(header.encode())
        if delimiter is None:
            file.write(rows.tobytes())
        else:
            line = delimiter.join("%.6f" if kind[1] == "<f4" else "%d" for kind in rows.dtype.descr)
            file.write("".join(f"{line}\n" % row for row in rows.tolist()).encode())


def ply(path, encoding, **arrays):
    rows = _records(**arrays)
    lines = ["ply", f"format {encoding} 1.0", f"element vertex {len(rows)}"]
    lines += [f"property {'uchar' if n in _COLOUR else 'float'} {n}" for n in rows.dtype.names]
    _save(path, "\n".join([*lines, "end_header\n"]), rows, " " if encoding == "ascii" else None)


def pcd(path, encoding, points, normals=None, rgb=None):
    columns = dict(zip(_AXES, points.T, strict=True))
    if normals is not None:
        columns |= {f"normal_{axis}": normals[:, i] for i, axis in enumerate(_AXES)}
        columns["rgb"] = rgb @ np.uint32([1 << 16, 1 << 8, 1])
    header = (
        f"VERSION 0.7\nFIELDS {' '.join(columns)}\nSIZE{' 4' * len(columns)}\n"
        f"TYPE {' '.join(values.dtype.kind.upper() for values in columns.values())}\n"
        f"COUNT{' 1' * len(columns)}\nWIDTH {len(points)}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\n"
        f"POINTS {len(points)}\nDATA {encoding}\n"
    )
    rows = np.rec.fromarrays(list(columns.values()), names=list(columns))
    if encoding == "binary_compressed":
        data = b"".join(values.tobytes() for values in columns.values())
        packed = library("lzf").compress(data, 2 * len(data))
        rows = np.frombuffer(struct.pack("<II", len(packed), len(data)) + packed, np.uint8)
    _save(path, header, rows, " " if encoding == "ascii" else None)


def las(path, points, normals=None, rgb=None):
    """LAS has no place for normals."""
    laspy = library("laspy")
    header = laspy.LasHeader(point_format=0 if rgb is None else 2)
    header.scales = [1e-5] * 3
    data = laspy.LasData(header)
    data.x, data.y, data.z = points.T.astype(float)
    if rgb is not None:
        data.red, data.green, data.blue = rgb.T * np.uint16(257)
    data.write(path)


def csv(path, **arrays):
    rows = _records(**arrays)
    _save(path, ",".join(rows.dtype.names) + "\n", rows, ",")


def xyz(path, **arrays):
    _save(path, "", _records(**arrays), " ")


def hdf5(path, **arrays):
    with library("h5py").File(path, "w") as file:
        file.update(arrays)


def mesh(path, kind, vertices, faces):
    library("trimesh").Trimesh(vertices, faces, process=False).export(path, kind)
