"""Small files in the layouts of the published releases."""

import h5py
import numpy as np

# A point with y up and its normal, and the two after a quarter turn about x.
POINT, NORMAL = [1, 2, 3], [0, 0.6, 0.8]
TURNED_POINT, TURNED_NORMAL = [1, -3, 2], [0, -0.8, 0.6]


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def write_shard(path, labels, **arrays):
    """Two points a cloud."""
    arrays = {"data": np.tile(np.float32(POINT), (len(labels), 2, 1))} | arrays
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        file.update(arrays, label=np.uint8(labels)[:, None])


def as_saved_on_windows(root):
    """Names in capitals, and text with a byte order mark, CRLF and blank lines."""
    for path in sorted(root.rglob("*"), reverse=True):
        if path.is_file() and path.suffix != ".h5":
            path.write_text(path.read_text().replace("\n", "\n\n"), "utf-8-sig", newline="\r\n")
        path.rename(path.with_name(path.name.upper()))
    return root


def assert_upright(cloud, has_normals=True):
    assert cloud.points.dtype == np.float32
    assert cloud.points[0].tolist() == TURNED_POINT
    if has_normals:
        np.testing.assert_allclose(cloud.normals[0], TURNED_NORMAL)
