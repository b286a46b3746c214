import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.usefixtures("route")

CORNERS = np.arange(18).reshape(6, 3) + 0.1
FACET = (
    b"facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"
)
SOLID = b"solid a\n" + FACET * 2 + b"endsolid a\n"


def binary(header=b"solid a", promised=2):
    records = [struct.pack("<12fH", 0, 0, 1, *triangle, 7) for triangle in CORNERS.reshape(2, 9)]
    return header.ljust(80) + struct.pack("<I", promised) + b"".join(records)


@pytest.mark.parametrize("header", [b"", b"solid a", b"solid\nfacet\nendsolid\n", b"\xff\0"])
@pytest.mark.parametrize("padding", [b"", b"\r\n", bytes(328)], ids=len)
def test_binary(read, header, padding):
    cloud = read("a.stl", binary(header) + padding)
    assert_array_equal(cloud.points, np.float32(CORNERS), strict=True)
    assert_array_equal(cloud.faces, np.int32([[0, 1, 2], [3, 4, 5]]), strict=True)
    assert cloud.points.flags.writeable


def test_several_solids_with_keywords_for_names(read):
    cloud = read("a.stl", SOLID + SOLID.replace(b"solid a", b"solid vertex facet endsolid"))
    assert cloud.points.tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 0]] * 4
    assert cloud.faces.ravel().tolist() == list(range(12))


def test_facets_on_one_line_and_with_unusable_normals(read):
    facet = FACET.replace(b"\n", b" ").replace(b"0 0 1 ", b"-1.#IND nan nan ", 1)
    assert read("a.stl", b"solid\n" + facet + b"\nendsolid").points[2].tolist() == [0, 1, 0]


@pytest.mark.parametrize("data", [b"solid\nendsolid", bytes(84)], ids=["text", "binary"])
def test_no_triangles(read, data):
    cloud = read("a.stl", data)
    assert (cloud.points.shape, cloud.faces) == ((0, 3), None)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (binary()[:-1], "promises 2 triangles, but it holds 1"),
        (binary()[:82], "cut short, at 82 of its header's 84 bytes"),
        (binary(promised=2**32 - 1), "promises 4294967295 triangles, but it holds 2"),
        (binary(promised=0), "promises 0 triangles, but it holds 2"),
        (binary(b"mesh")[:50], "not a whole binary STL"),
        (SOLID.decode().encode("utf-16"), "not UTF-8"),
        (b"solid\n" + FACET, "cut short"),
        (SOLID + b"solid b\n", "cut short"),
        (SOLID.replace(b"vertex 1 0 0\n", b"", 1), "facet 1 is not a loop of three"),
        (SOLID.replace(b"endloop", b"vertex 1 1 1\nendloop"), "facet 1 is not a loop of three"),
        (SOLID.replace(b"endsolid", b"facet\nendfacet\nendsolid"), "facet 3 is not a loop"),
        (SOLID.replace(b"1 0 0", b"1 0"), "vertex row 2 of 6, '1 0', has 2 values, not 3"),
        (SOLID.replace(b"1 0 0", b"1 0 x"), "vertex row 2 .* not a number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(read, data, message):
    with pytest.raises(ValueError, match=message):
        read("a.stl", data)
