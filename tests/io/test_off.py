import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests.support import data_file

pytestmark = pytest.mark.usefixtures("route")

POINTS = b"0 0 0\n1 0 0\n1 1 0\n0 1 0\n"


@pytest.mark.parametrize(
    "header",
    ["OFF\n4 1 0", "OFF 4 1 0", "OFF4 1 0", "OFF\n4 1", "4 1 9", "# a\nOFF # b\n\n4 1 0 # c"],
)
def test_headers(read, header):
    cloud = read("a.off", header.encode() + b"\n" + POINTS + b"3 3 1 2\n")
    assert cloud.points.tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
    assert cloud.faces.tolist() == [[3, 1, 2]]


@pytest.mark.parametrize(
    ("rows", "triangles"),
    [
        (["4 0 1 2 3"], [[0, 1, 2], [0, 2, 3]]),
        (["3 0 1 2 255 0 9", "3 1 2 3 0 0 0"], [[0, 1, 2], [1, 2, 3]]),
        (["3 0 1 2 0.5 0,5 1 1", "3 1 2 3"], [[0, 1, 2], [1, 2, 3]]),
        (["3 3 2 1 7", "4 0 1 2 3"], [[3, 2, 1], [0, 1, 2], [0, 2, 3]]),
        (["2 0 1", "0", "3 1 2 3"], [[1, 2, 3]]),
    ],
)
def test_polygons_become_fans_without_their_colours(read, rows, triangles):
    data = b"OFF\n4 %d 0\n" % len(rows) + POINTS + "\n".join(rows).encode()
    assert_array_equal(read("a.off", data).faces, np.int32(triangles), strict=True)


@pytest.mark.parametrize(
    ("keyword", "values", "normal", "features"),
    [
        ("NOFF", "0 0 1", [0, 0, 1], {}),
        ("COFF", "255 9 0", None, {"rgb": np.uint8([[255, 9, 0]])}),
        ("COFF", "1 0.5 0", None, {"rgb": [[1, 0.5, 0]]}),
        ("COFF", "", None, {}),
        ("STOFF", "0.5 0.25", None, {"s": [0.5], "t": [0.25]}),
        (
            "CNOFF",
            "0 1 0 0 0 1 9",
            [0, 1, 0],
            {"rgb": np.uint8([[0, 0, 1]]), "alpha": np.uint8([9])},
        ),
        ("STCNOFF", "0 1 0 1 0 0 7 8", [0, 1, 0], {"rgb": [[1.0, 0, 0]], "s": [7.0], "t": [8.0]}),
        ("OFF", "7", None, {"column_3": [7.0]}),
    ],
)
def test_vertex_attributes(read, keyword, values, normal, features):
    cloud = read("a.off", f"{keyword}\n1 0 0\n1 2 3 {values}\n".encode())
    assert cloud.points.tolist() == [[1, 2, 3]]
    assert cloud.faces is None
    assert (None if cloud.normals is None else cloud.normals[0].tolist()) == normal
    assert list(cloud.features) == list(features)
    for name, expected in features.items():
        assert_array_equal(cloud.features[name], expected, strict=True)


def test_no_vertices(read):
    assert read("a.off", b"COFF\n0 0 0").points.shape == (0, 3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"OFF", b"4OFF", "starts with .*, not '4OFF"),
        (b"OFF", b"OFF BINARY", "must be UTF-8 text"),
        (b"OFF", b"NOFF", "vertex row 1 of 4, '0 0 0', has 3 values, not 6"),
        (b"4 1 0", b"4000000000 1 0", r"promises 4000000001 rows \(4000000000 vert.* holds 5"),
        (b"4 1 0", b"4 0 0", "promises 4 rows .* holds 5"),
        (b"4 1 0", b"5 0 0", "vertex row 5 of 5, '3 0 1 2', has 4 values, not 3"),
        (b"3 0 1 2\n", b"", "promises 5 rows .* holds 4"),
        (b"3 0 1 2\n", b"3 0 1", "face row 1 of 1, '3 0 1', promises 3 corners, but holds 2"),
        (b"3 0 1 2", b"4000000000 0 1 2", "promises 4000000000 corners"),
        (b"3 0 1 2", b"-3 0 1 2", "promises -3 corners"),
        (b"3 0 1 2", b"3 0 1 4", "refers to vertex 4, but there are 4"),
        (b"3 0 1 2", b"3 0 1 -1", "refers to vertex -1"),
        (b"3 0 1 2", b"3 0 1 4294967298", "refers to vertex 4294967298"),
        (b"3 0 1 2", b"3 0 1 2.5", "not an index"),
        (b"3 0 1 2", b"3 0 1 1,000", "not an index"),
        (b"1 1 0", b"1,1,0", "vertex row 3 of 4, '1,1,0', has a value that is not a number"),
        (b"1 1 0", b"1 1 1.#QNAN", "vertex row 3 .* not a number"),
        (b"1 1 0", b"1,250 1.5 0", "the comma in '1,250' is ambiguous"),
    ],
)
def test_damage_is_named(read, old, new, message):
    with pytest.raises(ValueError, match=message):
        read("a.off", (b"OFF\n4 1 0\n" + POINTS + b"3 0 1 2\n").replace(old, new))


def test_real_colours():
    rgb = octvox.read(data_file("formats/pyntcloud/diamond_color.off")).features["rgb"]
    assert_array_equal(rgb[[0, 2, 5]], np.eye(3, dtype=np.uint8) * 255, strict=True)
