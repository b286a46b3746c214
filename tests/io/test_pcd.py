import struct

import numpy as np
import pytest

from tests.io.as_saved import AS_SAVED
from tests.io.clouds import assert_holds

ENCODINGS = ["ascii", "binary", "binary_compressed"]
POINTS = np.array([[0.5, 5_400_000.01 + i, -i] for i in range(5)])
XYZ = dict(zip("xyz", POINTS.T, strict=True))
RGB = np.uint8([[255, 0, 0], [0, 0, 0], [1, 2, 3], [128, 64, 32], [0, 0, 255]])
PACKED = np.uint32([0xFF0000, 0, 0x010203, 0x804020, 0xFF])


def literal_lzf(data):
    """LZF with no repeats: stretches of up to 32 bytes, each after its length less one."""
    parts = (data[start : start + 32] for start in range(0, len(data), 32))
    return b"".join(bytes([len(part) - 1]) + part for part in parts)


def compressed(packed, size):
    return struct.pack("<II", len(packed), size) + packed


def pcd(encoding, columns=XYZ, promised=None, body=None):
    """A name that starts with an underscore is padding."""
    arrays = list(columns.values())
    promised = len(arrays[0]) if promised is None else promised
    lines = {
        "# not yet\nVERSION": [0.7],
        "FIELDS": ["_" if name.startswith("_") else name for name in columns],
        "SIZE": [array.itemsize for array in arrays],
        "TYPE": [array.dtype.kind.upper() for array in arrays],
        "COUNT": [array.shape[1] if array.ndim > 1 else 1 for array in arrays],
        "WIDTH": [promised],
        "HEIGHT": [1],
        "VIEWPOINT": [0, 0, 0, 1, 0, 0, 0],
        "POINTS": [promised],
        "DATA": [encoding],
    }
    header = "".join(f"{key} {' '.join(map(str, words))}\n" for key, words in lines.items())
    rows = [[np.ravel(value) for value in row] for row in zip(*arrays, strict=True)]
    by_field = b"".join(array.tobytes() for array in arrays)
    text = "".join(" ".join(str(x) for value in row for x in value) + "\n" for row in rows)
    bodies = {
        "ascii": text.encode(),
        "binary": b"".join(value.tobytes() for row in rows for value in row),
        "binary_compressed": compressed(literal_lzf(by_field), len(by_field)),
    }
    return header.encode() + (bodies[encoding] if body is None else body)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("rows", [5, 1, 0])
def test_every_field_in_its_own_precision(read, encoding, rows):
    normals, histogram = np.eye(5, 3, dtype="f4"), np.arange(10, dtype="i2").reshape(5, 2)
    stamp = np.uint64(2**63 + 1) + np.arange(5, dtype="u8")
    columns = {"Z": POINTS[:, 2], "_1": np.full((5, 3), 7, "u1"), "X": POINTS[:, 0]}
    columns |= {"Y": POINTS[:, 1], "histogram": histogram, "rgb": PACKED, "stamp": stamp}
    columns |= {f"normal_{axis}": normals[:, i] for i, axis in enumerate("xyz")}
    columns["_2"] = np.zeros(5, "u1")
    expected = {"points": POINTS, "normals": normals, "rgb": RGB}
    expected |= {"histogram": histogram, "stamp": stamp}
    cloud = read("a.PCD", pcd(encoding, {name: each[:rows] for name, each in columns.items()}))
    assert_holds(cloud, **{name: each[:rows] for name, each in expected.items()})


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("kind", ["f4", "u4", "i4"])
def test_packed_colour(read, encoding, kind):
    cloud = read("a.pcd", pcd(encoding, XYZ | {"rgb": PACKED.view(kind)}))
    assert_holds(cloud, points=POINTS, rgb=RGB)
    cloud = read("a.pcd", pcd(encoding, XYZ | {"RGBA": (PACKED + 0xF0000000).view(kind)}))
    assert_holds(cloud, points=POINTS, rgb=RGB, alpha=np.full(5, 0xF0, "u1"))


@pytest.mark.parametrize(
    ("kind", "written", "colour"),
    [
        ("f4", "16711680", [255, 0, 0]),
        ("f4", "4294901760", [255, 0, 0]),
        ("f4", "2.3418052e-38", [255, 0, 0]),
        ("u4", "2.3418052e-38", [255, 0, 0]),
        ("u4", "1.671168e+07", [255, 0, 0]),
        ("f4", "4.2108e+06", [0x80, 0x80, 0xE0]),  # The float's bits are 0x4A8080E0.
        ("f4", "nan", [0, 0, 0]),
    ],
)
def test_colour_in_text_as_a_float_or_as_the_integer(read, kind, written, colour):
    body = f"1.5 1 1 0.0\n2.5 2 2 {written}\n".encode()
    cloud = read("a.pcd", pcd("ascii", XYZ | {"rgb": PACKED.view(kind)}, 2, body))
    assert cloud.features["rgb"].tolist() == [[0, 0, 0], colour]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_organised_cloud_keeps_every_row(read, encoding):
    points = np.float32([[1, 2, 3], [np.nan] * 3, [4, 5, 6], [np.nan] * 3])
    data = pcd(encoding, dict(zip("xyz", points.T, strict=True)))
    assert_holds(read("a.pcd", data.replace(b"4\nHEIGHT 1", b"2\nHEIGHT 2")), points=points)


def test_the_oldest_header(read):
    cloud = read("a.pcd", b"COLUMNS x y z\nPOINTS 1\nDATA ascii\n1 2 3\n")
    assert_holds(cloud, points=np.float32([[1, 2, 3]]))


@pytest.mark.parametrize("encoding", ENCODINGS[1:])
def test_trailing_zeros_are_padding(read, encoding):
    assert_holds(read("a.pcd", pcd(encoding) + bytes(4000)), points=POINTS)


def test_compressed_repeats_and_padding_that_was_left_out(read):
    columns = {axis: np.ones(2, "f4") for axis in "xyz"} | {"_": np.zeros(2, "f4")}
    # Four bytes as they are, then 7 + 11 + 2 bytes copied from 3 + 1 back.
    body = compressed(b"\x03" + struct.pack("<f", 1) + b"\xe0\x0b\x03", 24)
    cloud = read("a.pcd", pcd("binary_compressed", columns, body=body))
    assert_holds(cloud, points=np.ones((2, 3), "f4"))


CHANGES = AS_SAVED | {"lower case": bytes.lower, "upper case": bytes.upper}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("kind", ["f4", "u4"])
def test_text_as_people_save_it(read, change, kind):
    cloud = read("a.pcd", change(pcd("ascii", XYZ | {"rgb": PACKED.view(kind)})))
    assert_holds(cloud, points=POINTS, rgb=RGB)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_header_is_not_trusted(read, encoding, little_memory):
    for count in [4_000_000_000, 3, 0]:
        with pytest.raises(ValueError, match=rf"a\.pcd.*promises {count} .*, but it holds 5"):
            read("a.pcd", pcd(encoding, promised=count))
    cut, held = {"ascii": (30, "holds 3"), "binary": (36, "holds 3")}.get(encoding, (36, "88 of"))
    with pytest.raises(ValueError, match=f"promises 5 .*{held}"):
        read("a.pcd", pcd(encoding)[:-cut])


@pytest.mark.parametrize(
    ("body", "promised", "message"),
    [
        (compressed(b"\0a", 2_400_000_000), 100_000_000, "2 bytes cannot unpack to 2400000000"),
        (compressed(literal_lzf(bytes(100)), 120), 5, "does not unpack to 120"),
        (compressed(literal_lzf(bytes(140)), 120), 5, "does not unpack to 120"),
        (compressed(b"\xe0\x0b\x03", 120), 5, "damaged"),
        (b"", 5, "promises 5 points, but it holds 0"),
    ],
    ids=["too large", "short", "long", "reaches before its start", "missing"],
)
def test_compressed_sizes_are_not_trusted(read, body, promised, message, little_memory):
    with pytest.raises(ValueError, match=message):
        read("a.pcd", pcd("binary_compressed", promised=promised, body=body))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"DATA ascii\n", b"", "no DATA line"),
        (b"ascii", b"zipped", "DATA must be one of .*'zipped'"),
        (b"FIELDS x y z\n", b"", "no FIELDS"),
        (b"x y z", b"x y y", "repeats a name"),
        (b"x y z", b"x y w", "needs columns x, y and z"),
        (b"SIZE 8 8 8", b"SIZE 8 8", "3 FIELDS, but 2 in SIZE"),
        (b"SIZE 8 8 8", b"SIZE 8 8 3", "'z' has the unknown TYPE and SIZE F 3"),
        (b"COUNT 1 1 1", b"COUNT 1 1 4000000000", "4000000002 values a point"),
        (b"HEIGHT 1", b"HEIGHT 2", "promises 5 points, but WIDTH times HEIGHT is 10"),
        (b"POINTS 5", b"POINTS -5", "POINTS must be a whole number"),
        (b"HEIGHT", b"DEPTH", "line 8 is not understood"),
        (b"0.5 5400001.01", b"5400001.01", "row 2 "),
    ],
)
def test_damage_is_named(read, old, new, message):
    with pytest.raises(ValueError, match=message):
        read("a.pcd", pcd("ascii").replace(old, new))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_random_damage_gives_a_cloud_or_a_value_error(refusals, encoding, little_memory):
    assert refusals("a.pcd", pcd(encoding, XYZ | {"rgba": PACKED.view("f4")}), 300) > 100
