import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.usefixtures("route")

POINTS = b"v 0 0 0\nv 1 0 0\nv 1 1 0\n"
NORMALS = b"vn 1 0 0\nvn 0 1 0\nvn 0 0 1\n"


@pytest.mark.parametrize(
    "face",
    [
        b"f 3 1 2",
        b"f 3/7 1/8 2/9",
        b"f 3//7 1//8 2//9",
        b"f 3/4/7 1/5/8 2/6/9",
        b"f 3// 1// 2//",
        b"f -1/-5 1/2 -2/-4",
        b"f 3 \\\n 1\\ \r\n2",
        b"f 1 2\nl 1 2 3\nf 3 1 2 # 4",
    ],
)
def test_ways_to_write_a_face(read, face):
    assert_array_equal(read("a.obj", POINTS + face).faces, np.int32([[2, 0, 1]]), strict=True)


def test_relative_indices_count_back_from_their_face(read):
    cloud = read("a.obj", POINTS + b"f -3 -2 -1\n" + POINTS + b"f -4 -3 -2 -1\nv 9 9 9\n")
    assert len(cloud) == 7
    assert cloud.faces.tolist() == [[0, 1, 2], [2, 3, 4], [2, 4, 5]]


@pytest.mark.parametrize(
    "line", [b"mtllib none.mtl", b"g v f", b"vt 1 1", b"vp 1", b"# c:\\", b"usemtl a\\", b"fo 1"]
)
def test_other_statements_are_ignored(read, line):
    cloud = read("a.obj", line + b"\n" + POINTS)
    assert (len(cloud), cloud.faces, cloud.normals) == (3, None, None)


@pytest.mark.parametrize(
    ("values", "features"),
    [
        (b"0.5", {"w": [0.5]}),
        (b"1 0.5 0", {"rgb": [[1, 0.5, 0]]}),
        (b"255 9 0", {"rgb": np.uint8([[255, 9, 0]])}),
        (b"1 0.5 0 0.25", {"rgb": [[1, 0.5, 0]], "alpha": [0.25]}),
    ],
)
def test_vertex_attributes(read, values, features):
    cloud = read("a.obj", b"v 1 2 3 " + values)
    assert cloud.points.tolist() == [[1, 2, 3]]
    assert list(cloud.features) == list(features)
    for name, expected in features.items():
        assert_array_equal(cloud.features[name], expected, strict=True)


def test_colour_on_only_some_vertices(read):
    with pytest.warns(UserWarning, match="only some vertices") as caught:
        cloud = read("a.obj", b"v 1 2 3 1 0 0\nv 4 5 6\n")
    assert (cloud.points.tolist(), cloud.features) == ([[1, 2, 3], [4, 5, 6]], {})
    assert caught[0].filename.endswith("conftest.py")


@pytest.mark.parametrize(
    ("rest", "kept"),
    [
        (NORMALS, True),
        (NORMALS + b"f 1//1 2/7/2 3//3", True),
        (NORMALS + b"f -3//-3 -2//-2 -1//-1", True),
        (NORMALS + b"f 1//1 2//3 3//2", False),
        (NORMALS + b"f 1//1 2//22 3//3", False),
        (NORMALS + b"vn 0 0 1", False),
        (b"vn 0 0 1\nf -1//-1 -1//-1 -1//-1\nvn 0 0 1\nvn 0 0 1", False),
    ],
)
def test_normals_are_kept_if_each_belongs_to_one_vertex(read, rest, kept):
    normals = read("a.obj", POINTS + rest).normals
    assert np.array_equal(normals, np.eye(3)) if kept else normals is None


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (b"f 1 2 4\n", "refers to vertex 4, but there are 3"),
        (b"f 0 1 2\n", "refers to vertex 0"),
        (b"f 1 2 -4\nv 0 0 0\n", "refers to vertex -4"),
        (b"f 1 2 99999999999999999999\n", "not an index"),
        (b"f 1 2 3\nf 1 2 /3\n", "face row 2 of 2, '1 2 /3', has a value that is not an index"),
        (b"v 1 2\n", "vertex row 4 of 4, '1 2', has 2 values"),
        (b"v\n", "vertex row 4 .* has 0 values"),
        (b"v 1 2 z\n", "vertex row 4 .* not a number"),
        (b"v,1,2,3\n", "vertex row 4 .* not a number"),
        (b"v 1 2 3 1 1 1\nv 1 2 3 1", "cut short in its last line, 'v 1 2 3 1'"),
        (b"vn 1 0", "cut short"),
        (b"f 1 2", "cut short"),
        (b"f 1/1 2/2 3", "cut short"),
        (b"f 1 2 3 \\\n", "not an index"),
    ],
)
def test_damage_is_named(read, rest, message):
    with pytest.raises(ValueError, match=message):
        read("a.obj", POINTS + rest)


@pytest.mark.parametrize("data", [b"\x7fELF\2\1\1\0", POINTS.decode().encode("utf-16")])
def test_something_else(read, data):
    with pytest.raises(ValueError, match=r"no vertices .* not UTF-8"):
        read("a.obj", data)
