import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests.io.as_saved import AS_SAVED
from tests.support import data_file

FORMATS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
VERTEX = ["double z", "double x", "double y", "uchar red", "uchar green", "uchar blue"]
VERTEX += ["float nx", "float ny", "float nz", "short label"]
ROWS = [(i + 0.5, 5_400_000.01 + i, -i, 255, i, 0, 0, 0, 1, -i) for i in range(5)]


def ply(format, faces=(), promised=5):
    lines = [
        "ply",
        f"format {format} 1.0",
        "comment no end_header yet",
        f"element vertex {promised}",
    ]
    lines += [f"property {item}" for item in VERTEX]
    lines += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    lines += ["property uchar flag", "end_header", ""]
    rows = [("dddBBBfffh", row) for row in ROWS]
    rows += [(f"B{len(face)}iB", (len(face), *face, 1)) for face in faces]
    if format == "ascii":
        body = "".join(" ".join(map(str, row)) + "\n" for _, row in rows).encode()
    else:
        body = b"".join(struct.pack(FORMATS[format] + layout, *row) for layout, row in rows)
    return "\n".join(lines).encode() + body


def assert_is_the_sample(cloud):
    table = np.array(ROWS)
    assert_array_equal(cloud.points, table[:, [1, 2, 0]], strict=True)
    assert_array_equal(cloud.normals, table[:, 6:9].astype(np.float32), strict=True)
    assert list(cloud.features) == ["rgb", "label"]
    assert_array_equal(cloud.features["rgb"], table[:, 3:6].astype(np.uint8), strict=True)
    assert_array_equal(cloud.features["label"], table[:, 9].astype(np.int16), strict=True)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("faces", "triangles"),
    [
        ([], None),
        ([(0, 1, 2), (2, 3, 4)], [[0, 1, 2], [2, 3, 4]]),
        ([(0, 1, 2, 3)], [[0, 1, 2], [0, 2, 3]]),
        ([(0, 1, 2, 3), (0, 1), (4, 3, 2)], [[0, 1, 2], [0, 2, 3], [4, 3, 2]]),
        ([(4, 3, 2), (0, 1, 2, 3)], [[4, 3, 2], [0, 1, 2], [0, 2, 3]]),
    ],
)
def test_every_attribute_in_its_own_precision(read, format, faces, triangles):
    cloud = read("a.ply", ply(format, faces))
    assert_is_the_sample(cloud)
    assert (None if cloud.faces is None else cloud.faces.tolist()) == triangles


CHANGES = AS_SAVED | {
    "whole floats": lambda text: text.replace(b" 255 ", b" 255.000 "),
    "capital axes": lambda text: text.replace(b" x\n", b" X\n").replace(b"red", b"Red"),
    "capital keywords": lambda text: text.replace(b"ply", b"PLY").replace(b"double", b"DOUBLE"),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_text_as_people_save_it(read, change):
    assert_is_the_sample(read("A.PLY", change(ply("ascii", [(0, 1, 2)]))))


@pytest.mark.parametrize("format", FORMATS)
def test_the_header_is_not_trusted(read, format):
    whole = ply(format)
    one_and_a_half_rows = 55 if format == "ascii" else 61
    with pytest.raises(ValueError, match=r"a\.ply.*promises 5 vertex rows, but it holds 3"):
        read("a.ply", whole[:-one_and_a_half_rows])
    with pytest.raises(ValueError, match="promises 4000000000 vertex rows, but it holds 5"):
        read("a.ply", ply(format, promised=4_000_000_000))
    with pytest.raises(ValueError, match="promises"):
        read("a.ply", ply(format, promised=3))
    with pytest.raises(ValueError, match="promises 9 face rows, but it holds 1"):
        read("a.ply", ply(format, [(0, 1, 2)]).replace(b"face 1", b"face 9"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"ply\n", b"OFF\n", "start with the word 'ply'"),
        (b"\nend_header", b"", "no end_header"),
        (b"format ascii 1.0\n", b"", "no format"),
        (b"vertex 5", b"vertex -5", "line 4 is not understood"),
        (b"short", b"text", "unknown type 'text'"),
        (b"double y", b"double x", "repeats a name"),
        (b"double y", b"double w", "needs columns x, y and z"),
        (b"\n1.5 ", b"\n", "vertex row 2 .* 9 values where the header calls for 10"),
        (b"\n1.5 ", b"\nabc ", "'z' has a bad value.*abc"),
        (b" 255 1 ", b" 256 1 ", "'red' is uint8, but holds 256"),
        (b"\n1.5 ", b"\n1,500 ", "the comma in '1,500' is ambiguous"),
    ],
)
def test_damage_is_named(read, old, new, message):
    with pytest.raises(ValueError, match=message):
        read("a.ply", ply("ascii", [(0, 1, 2)]).replace(old, new))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("index", [5, -1])
def test_a_face_index_out_of_range(read, format, index):
    with pytest.raises(ValueError, match=f"refers to vertex {index}, but there are 5"):
        read("a.ply", ply(format, [(0, 1, index)]))


def test_lists_on_vertices(read):
    header = "ply\nformat ascii 1.0\nelement vertex 2\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += "property list uchar int views\nend_header\n0 0 0 2 7 8\n"
    assert read("a.ply", f"{header}1 1 1 2 5 6".encode()).features["views"].tolist() == [
        [7, 8],
        [5, 6],
    ]
    with pytest.warns(UserWarning, match="left out 'views'"):
        assert len(read("a.ply", f"{header}1 1 1 1 5".encode())) == 2


@pytest.mark.parametrize("format", FORMATS)
def test_random_damage_gives_a_cloud_or_a_value_error(refusals, format):
    assert refusals("a.ply", ply(format, [(0, 1, 2), (0, 1, 2, 3)]), 400) > 100


@pytest.mark.parametrize(
    ("name", "points", "triangles"),
    [
        ("scans/bun_zipper.ply", 35_947, 69_451),
        ("scans/bun000.ply", 40_256, 0),
        ("formats/open3d/color.ply", 3017, 5537),
        ("formats/plyfile/tet.ply", 4, 4),
        ("formats/trimesh/fuze.ply", 502, 1000),
        ("formats/happly/platonic_shelf.ply", 50, 80),
        ("formats/happly/platonic_shelf_ascii.ply", 50, 80),
        ("formats/happly/platonic_shelf_big_endian.ply", 50, 80),
    ],
)
def test_real_files(name, points, triangles):
    cloud = octvox.read(data_file(name))
    assert (len(cloud), 0 if cloud.faces is None else len(cloud.faces)) == (points, triangles)
    assert np.isfinite(cloud.points).all()
