"""What holds for .npz and HDF5 alike."""

import io

import h5py
import numpy as np
import pytest

from tests.io.clouds import assert_holds

POINTS = np.array([[0.5, 5_400_000.01 + i, -i] for i in range(5)])
NORMALS = np.eye(5, 3, dtype="f4")
RGB = np.arange(15, dtype="u1").reshape(5, 3)
LABEL = np.arange(5, dtype="i2")
FACES = np.int32([[0, 1, 2], [2, 3, 4]])


def npz(arrays, save=np.savez):
    file = io.BytesIO()
    save(file, **arrays)
    return file.getvalue()


def hdf5(arrays, **options):
    file = io.BytesIO()
    with h5py.File(file, "w") as root:
        for name, values in arrays.items():
            root.create_dataset(name, data=values, **options)
    return file.getvalue()


@pytest.fixture(params=["a.npz", "a.h5"])
def read_arrays(request, read):
    encode = npz if request.param == "a.npz" else hdf5
    return lambda arrays, key=None: read(request.param, encode(arrays), key=key)


def test_every_array_with_a_row_for_each_point(read_arrays):
    arrays = {"Points": POINTS.astype(">f8"), "NORMALS": NORMALS, "colors": RGB, "label": LABEL}
    arrays |= {"faces": FACES.astype(">u8"), "pose": np.eye(4), "version": np.int64(2)}
    cloud = read_arrays(arrays)
    assert_holds(cloud, points=POINTS, normals=NORMALS, rgb=RGB, label=LABEL, faces=FACES)


def test_separate_axes(read_arrays):
    columns = dict(zip(["X", "Y", "Z", "red", "green", "blue"], [*POINTS.T, *RGB.T], strict=True))
    assert_holds(read_arrays(columns | {"data": LABEL}), points=POINTS, rgb=RGB, data=LABEL)


def test_named_fields_as_pyntcloud_saves_them(read_arrays):
    points = np.rec.fromarrays([*POINTS.T, *NORMALS.T, LABEL], names="x,y,z,nx,ny,nz,label")
    cloud = read_arrays({"points": points, "mesh": np.rec.fromarrays(FACES.T, names="v1,v2,v3")})
    assert_holds(cloud, points=POINTS, normals=NORMALS, label=LABEL, faces=FACES)


def test_one_array_of_any_name(read_arrays):
    cloud = read_arrays({"arr_0": np.column_stack([POINTS, LABEL])})
    assert_holds(cloud, points=POINTS, column_3=LABEL.astype(float))


def test_feature_names_are_decoded_and_never_interpreted(read_arrays):
    arrays = {"points": POINTS, "feature_rgb": RGB, "feature_a%2Fb %25": LABEL, "index": LABEL}
    arrays |= {f"feature_{name}": LABEL + 1 for name in ["nx", "ny", "nz", "index"]}
    expected = dict.fromkeys(["nx", "ny", "nz", "feature_index"], LABEL + 1) | {"a/b %": LABEL}
    assert_holds(read_arrays(arrays), points=POINTS, rgb=RGB, index=LABEL, **expected)


def test_four_channels_quads_and_absent_normals(read_arrays):
    square = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    rgba = np.arange(16, dtype="u1").reshape(4, 4)
    arrays = {"vertices": square, "colors": rgba, "normals": NORMALS[:0], "faces": [[0, 1, 2, 3]]}
    faces = np.int32([[0, 1, 2], [0, 2, 3]])
    assert_holds(read_arrays(arrays), points=square, rgb=rgba[:, :3], alpha=rgba[:, 3], faces=faces)


def test_no_points(read_arrays):
    cloud = read_arrays({"points": POINTS[:0], "label": LABEL[:0]})
    assert_holds(cloud, points=POINTS[:0], label=LABEL[:0])


def test_one_cloud_of_a_batch(read_arrays):
    batch = {"data": np.stack([POINTS + 1, POINTS]), "normal": np.stack([-NORMALS, NORMALS])}
    batch |= {"pid": np.stack([-LABEL, LABEL]), "label": np.uint8([[3], [4]])}
    with pytest.raises(ValueError, match=r"'data' is 2 clouds.*key=0.*'label' \(2, 1\)"):
        read_arrays(batch)
    for key in [1, np.int64(1), -1, "data/1"]:
        assert_holds(read_arrays(batch, key), points=POINTS, normals=NORMALS, pid=LABEL)
    with pytest.raises(ValueError, match="2 clouds, so it has none at 2"):
        read_arrays(batch, 2)
    assert_holds(read_arrays({"data": POINTS[None]}), points=POINTS)


def test_one_array_of_several(read_arrays):
    scans = {"before": POINTS + 1, "after": POINTS, "label": LABEL}
    with pytest.raises(ValueError, match=r"no array named 'points'.*key=.*'after' \(5, 3\)"):
        read_arrays(scans)
    assert_holds(read_arrays(scans, "after"), points=POINTS, label=LABEL)
    with pytest.raises(ValueError, match=r"no 'during'.*'before' \(5, 3\)"):
        read_arrays(scans, "during")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({}, "It has nothing"),
        ({"points": POINTS[:, :2]}, r"not float64 \(5, 2\)"),
        ({"points": np.zeros((3, 100))}, "transposed"),
        ({"points": POINTS, "normals": NORMALS[:4]}, r"5 points, but 'normals' is \(4, 3\)"),
        ({"points": POINTS, "feature_a": LABEL[:4]}, r"5 points, but 'feature_a' is \(4,\)"),
        ({"points": POINTS, "rgb": RGB[:, :2]}, r"'rgb' must be numbers of shape \(N, 3\)"),
        ({"points": POINTS, "faces": FACES + 1}, "refers to vertex 5, but there are 5"),
        ({"points": POINTS, "faces": FACES / 2}, "faces must be integers"),
        ({"points": POINTS, "faces": [3, 0, 1, 2]}, r"faces must be .*, not int64 \(4,\)"),
        ({"x": LABEL, "y": LABEL, "z": LABEL[:4]}, "needs columns x, y and z"),
    ],
)
def test_mistakes_are_named(read_arrays, arrays, message):
    with pytest.raises(ValueError, match=rf"cannot read .*a\.(npz|h5): .*{message}"):
        read_arrays(arrays)


def test_other_formats_take_no_key(read):
    with pytest.raises(ValueError, match="key= is only for"):
        read("a.bin", bytes(16), key=0)
