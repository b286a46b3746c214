import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests.io.as_saved import AS_SAVED
from tests.support import data_file

pytestmark = pytest.mark.usefixtures("route")

HEADER = b"x y z red green blue time\n"
ROWS = b"1.5 5400000.01 -3 255 0 40 0.25\n2.5 5400000.02 1e-3 20 30 50 7\n0 1 2 3 4 5 -6.5\n"
POINTS = [[1.5, 5400000.01, -3], [2.5, 5400000.02, 0.001], [0, 1, 2]]
RGB = np.uint8([[255, 0, 40], [20, 30, 50], [3, 4, 5]])


def parted_by(separator):
    return lambda text: text.replace(b" ", separator)


def each_line(before, after, separator=b","):
    return lambda text: b"".join(
        before + line.replace(b" ", separator) + after + b"\n" for line in text.splitlines()
    )


CHANGES = AS_SAVED | {
    "commas": parted_by(b","),
    "commas and spaces": parted_by(b", "),
    "semicolons": parted_by(b";"),
    "bars": parted_by(b" | "),
    "single tabs": parted_by(b"\t"),
    "uneven tabs": lambda text: text.replace(b" ", b"\t").replace(b"\t20", b"\t\t20"),
    "European": lambda text: text.replace(b" ", b";").replace(b".", b","),
    "quoted": each_line(b'"', b'"', b'","'),
    "quoted between spaces": each_line(b'"', b'"', b'" "'),
    "quoted decimal commas": lambda text: each_line(b'"', b'"', b'","')(text.replace(b".", b",")),
    "thousands": lambda text: text.replace(b"5400000", b"5,400,000"),
    "minus signs": lambda text: text.replace(b" -", " \u2212".encode()),
    "trailing separators": each_line(b"", b",,"),
    "an empty first column": each_line(b";", b"", b";"),
    "an empty first column of tabs": each_line(b"\t", b"\t", b"\t"),
    "rows of separators": lambda text: b",,,\n" + each_line(b"", b"\n,,,,,,")(text),
    "comments": lambda text: b"# 1 2 3\n" + text.replace(b"\n", b"\n// d\xe9j\xe0\n % 4 5 6\n"),
    "comments after rows": lambda text: re.sub(rb"(\d)\n", rb"\1 # checked\n", text),
    "titles": lambda text: b"Scan of the north wall\nMade on 2024-06-01 by crew 7\n\n" + text,
    "a spreadsheet's title": lambda text: b"North wall,,,,,,\n" + text.replace(b" ", b","),
    "a count": lambda text: text.replace(b"1.5 ", b"3\n1.5 "),
    "an end mark": lambda text: text + b"\x1a",
}


@pytest.mark.parametrize("header", [HEADER, b""], ids=["header", "none"])
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_as_people_save_it(read, header, change):
    cloud = read("a.txt", change(header + ROWS))
    assert cloud.points.tolist() == POINTS
    last = "time" if header else "column_6"
    assert (cloud.normals, list(cloud.features)) == (None, ["rgb", last])
    assert_array_equal(cloud.features["rgb"], RGB, strict=True)
    assert_array_equal(cloud.features[last], [0.25, 7, -6.5], strict=True)


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize(
    "header",
    [
        "Z,X,Y",
        "# z x y",
        "//Z,X,Y",
        "//Z X Y\n1",
        "# columns: z x y\n# in metres",
        '"z","x","y"',
        "Z (m),X (m),Y (m)",
        "z (m) x (m) y (m)",
        "z[m] x[m] y[m]",
        "Elevation,Easting,Northing",
        "Points:2,Points:0,Points:1",
        "2024 survey, part 2\nz x y\nm m m",
        "Table of x y z values\nz x y",
    ],
)
def test_headers(read, header, separator):
    cloud = read("a.csv", f"{header}\n{separator.join('312')}\n".encode())
    assert (cloud.points.tolist(), cloud.features) == ([[1, 2, 3]], {})


@pytest.mark.parametrize("header", [b",x,y,z", b",0,1,2", b'"","x","y","z"'])
@pytest.mark.parametrize("separator", [b",", b"\t"])
def test_an_index_is_left_out(read, header, separator):
    cloud = read("a.csv", (header + b"\n0,1,2,3\n7,4,5,6\n").replace(b",", separator))
    assert (cloud.points.tolist(), cloud.features) == ([[1, 2, 3], [4, 5, 6]], {})


@pytest.mark.parametrize("separator", [b",", b"\t", b";"])
@pytest.mark.parametrize("header", [b"x,y,z,t\n", b""])
def test_empty_cells(read, header, separator):
    data = header + b",2,3,4\n1,,3,\n#N/A,2,NA,4\n1,2,3,4\n"
    cloud = read("a.csv", data.replace(b",", separator))
    nan = np.nan
    assert_array_equal(cloud.points, [[nan, 2, 3], [1, nan, 3], [nan, 2, nan], [1, 2, 3]])
    assert_array_equal(*cloud.features.values(), [4, nan, 4, 4])


@pytest.mark.parametrize(
    ("data", "features"),
    [
        ("id,x,y,z\n007,1,2,3\nCP1,4,5,6", {"id": ["007", "CP1"]}),
        ('x,y,z,a\n1,2,3,"oak, ""old"""\n4,5,6,', {"a": ['oak, "old"', ""]}),
        ('x,y,z,a\n1,2,3,6" pipe\n4,5,6,tree # 4', {"a": ['6" pipe', "tree # 4"]}),
        ("x\ty\tz\tmy note\n1\t2\t3\tbig é\n4\t5\t6\t=1+1", {"my note": ["big é", "=1+1"]}),
        ("P1 1 2 3 oak\nP2 4 5 6 ash", {"column_0": ["P1", "P2"], "column_4": ["oak", "ash"]}),
        (
            "x,y,z,t,t,,rgb\n1,2,3,1,2,3,4\n4,5,6,1,2,3,4",
            {"t": [1, 1], "t_4": [2, 2], "column_5": [3, 3], "rgb_6": [4, 4]},
        ),
        ("x,y,z,height (m)\n1,2,3,7\n4,5,6,8", {"height (m)": [7, 8]}),
    ],
)
def test_other_columns_are_kept(read, data, features):
    cloud = read("a.csv", data.encode())
    assert cloud.points.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert {name: values.tolist() for name, values in cloud.features.items()} == features


@pytest.mark.parametrize(
    ("name", "rest", "normal", "features"),
    [
        ("a.xyz", "0 0.6 -0.8", [0, 0.6, -0.8], {}),
        ("a.xyz", "255.0 9 0", None, {"rgb": np.uint8([[255, 9, 0]])}),
        ("a.xyz", "99 9 0 255", None, {"rgb": np.uint8([[99, 9, 0]]), "alpha": np.uint8([255])}),
        ("a.xyz", "99 9 0 0 0 1", [0, 0, 1], {"rgb": np.uint8([[99, 9, 0]])}),
        ("a.xyz", "0 0 1 99 9 0", [0, 0, 1], {"rgb": np.uint8([[99, 9, 0]])}),
        ("a.xyz", "-7 99 9 0", None, {"rgb": np.uint8([[99, 9, 0]]), "column_3": [-7]}),
        ("a.xyz", "1 2 2", None, {"column_3": [1], "column_4": [2], "column_5": [2]}),
        ("a.xyz", "50 60 70 80", None, {f"column_{i}": [10 * i + 20] for i in range(3, 7)}),
        ("a.xyzn", "0 0 2", [0, 0, 2], {}),
        ("a.xyzrgb", "1 0 0", None, {"rgb": [[1.0, 0, 0]]}),
        ("a.pts", "-7", None, {"intensity": [-7]}),
        ("a.pts", "4 5 6", None, {"rgb": np.uint8([[4, 5, 6]])}),
        ("a.pts", "9 4 5 6", None, {"rgb": np.uint8([[4, 5, 6]]), "intensity": [9]}),
    ],
)
def test_columns_with_no_header(read, name, rest, normal, features):
    cloud = read(name, f"1 2 3 {rest}\n".encode())
    assert (None if cloud.normals is None else cloud.normals[0].tolist()) == normal
    assert list(cloud.features) == list(features)
    for feature, expected in features.items():
        assert_array_equal(cloud.features[feature], expected, strict=True)


def test_rows_with_no_position_keep_their_columns(read):
    cloud = read("a.xyz", b"NA NA NA 50 60 70\nnan nan nan 50 60 70\n")
    assert np.isnan(cloud.points).all()
    assert cloud.features["rgb"].tolist() == [[50, 60, 70]] * 2


def test_intensity_return_and_class_are_not_colour(read):
    cloud = read("a.xyz", b"1 2 3 200 1 2\n1 2 3 90 2 6\n" * 10)
    assert list(cloud.features) == ["column_3", "column_4", "column_5"]


@pytest.mark.parametrize(
    ("row", "rgb"),
    [("2,3,4", np.uint8([2, 3, 4])), ("256,0,1", np.uint16([256, 0, 1])), ("2,0.5,0", [2, 0.5, 0])],
)
def test_named_colours_and_normals(read, row, rgb):
    cloud = read("a.asc", f"//X,Y,Z,R,G,B,Nx,Ny,Nz\n1\n1,2,3,{row},4,5,6\n".encode())
    assert_array_equal(cloud.features["rgb"][0], rgb, strict=True)
    assert cloud.normals.tolist() == [[4, 5, 6]]


@pytest.mark.parametrize(
    ("data", "points"),
    [
        (b"1,250 2,500 3,125\n", [[1.25, 2.5, 3.125]]),
        (b"1,250;2,5;1.250,5\n", [[1.25, 2.5, 1250.5]]),
        (b"2\n1 2 3\n4 5 6\n0\n1\n7 8 9\n", [[1, 2, 3], [4, 5, 6], [7, 8, 9]]),
        (b"x,y,z\n", []),
        (b"0\n", []),
    ],
)
def test_small_cases(read, data, points):
    cloud = read("a.pts", data)
    assert (cloud.points.tolist(), cloud.points.shape[1]) == (points, 3)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"1.5 2 3\r\n\r\n1,250 2 3\r\n", "line 3, '1,250 2 3', has '1,250', whose comma is ambig"),
        (b"1,5;2;3\n1.250;2;3\n", "line 2, .* whose point is ambiguous"),
        (b"980;2;3\n1,250;2;3\n", "line 2, .* ambiguous"),
        (b"1 2 3\n1 2\n1 2 3\n", "line 2, '1 2', has 2 values, not 3"),
        (b"1 2 3\n1 2 3 4\n1 2 3\n", "line 2, .* has 4 values, not 3"),
        (b"1 2\n1 2 3\n1 2 3\n", "line 1, '1 2', has 2 values, not 3"),
        (b"l.5 2 3\n1 2 3\n1 2 3\n", "line 1, .* has 'l.5' where a number belongs"),
        (b"(1 2 3)\n1 2 3\n1 2 3\n", r"line 1, .* has '\(1' where"),
        (b"x,y,z\n$1,$2,$3\n", r"line 2, .* has '\$1' where"),
        (b"x y z\n" + b"a b c\n" * 300 + b"1 2 3\n", "no row of numbers"),
        (b"1 2 3\n1 2 1.#QNAN\n", "line 2, .* has '1.#QNAN' where"),
        (b"1 2 3\n1 2 1_0\n", "line 2, .* has '1_0' where"),
        (b"1 2 3\n7\n1 2 3\n", "line 2, '7', has 1 values"),
        (b"x,y,z\n1,2,3\nTotal,2,3\n", "line 3, .* has 'Total' where"),
        (b"x,y,z\n1,5,2,5,3,5\n", "line 1, 'x,y,z', names 3 columns, but the rows have 6"),
        (b"x,y,z,t\n1,2,3,0.5\n1,2,3,0.5\n1,2,3,o.5\n", "line 4, .* has 'o.5' where"),
        (b'x,y,z,t\n1,2,3,"a\nb"\n', "line 2, .* quote that is not closed"),
        (b"1,2,3\nx,y,z\n4,5,6\n", "line 1, .* row of numbers above the header"),
        (b"x,y,x,z\n1,2,3,4\n", "two columns named 'x'"),
        (b"id,lat,lon,h\n1,2,3,4\n", "line 1, .* no columns x, y and z"),
        (b"id,x,y,z\nA,1,2,3\n#2,4,5,6\n", "line 3, .* a comment, or a named point"),
        (b"".join(b"%d .5 .5 .5\n" % i for i in range(20)), "first column is ambiguous"),
        (b"1 2\n3 4\n", "line 1, '1 2', does not hold x, y and z"),
        (b"3\n1 2 3\n1 2 3\n", "promises 3 points, but 2 follow"),
        (b"1\n1 2 3\n1 2 3\n1\n1 2 3\n", "promises 1 points, but 2 follow"),
        (b"4000000000\n1 2 3\n", "promises 4000000000 points, but 1 follow"),
        (b"ncols 3\nnrows 1\ncellsize 1\n1 2 3\n", "ESRI ASCII raster"),
        ("1 2 3\n".encode("utf-16"), "not UTF-8"),
        (b"Dear reader,\nhello.\n", "no row of numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(read, data, message):
    with pytest.raises(ValueError, match=message):
        read("a.txt", data)


@pytest.mark.parametrize(
    "data", [HEADER + ROWS, b"3\n" + ROWS, b'Wall\n,x,y,z,a\n0,1,"2",3,oak\n1,4,,6,ash\n']
)
def test_random_damage_gives_a_cloud_or_a_value_error(refusals, data):
    assert refusals("a.txt", data, 200) > 40


@pytest.mark.parametrize("run", [b" ", b"1", b",", b'"', b"(", b"1 ", b",000", b" #", b"x\n"])
def test_long_runs_end_soon(read, run):
    with pytest.raises(ValueError, match="cannot read"):
        read("a.txt", b"a" + run * (100_000 // len(run)) + b"a\n1 2 3\n1 2\n")


def test_one_long_cell_does_not_widen_every_row(read):
    with pytest.raises(ValueError, match="100,000 characters is too long"):
        read("a.csv", b"x,y,z,a\n1,2,3," + b"a" * 100_000 + b"\n1,2,3,b" * 1000)


@pytest.mark.parametrize(
    ("name", "options", "features"),
    [
        ("open3d/simple.xyz", {}, []),
        ("pyntcloud/diamond.xyz", {}, []),
        ("trimesh/points_cloudcompare.xyz", {}, ["rgb", "alpha"]),
        ("pdal/test.pts", {"skiprows": 1}, ["rgb", "intensity"]),
        ("pdal/utm17_1.txt", {"skiprows": 1, "delimiter": ","}, []),
        ("pdal/quoted.txt", {"skiprows": 1, "delimiter": ","}, []),
    ],
)
def test_real_files(name, options, features):
    path = data_file(f"formats/{name}")
    cloud, table = octvox.read(path), np.loadtxt(path, **options)
    assert_array_equal(cloud.points, table[:, :3], strict=True)
    assert list(cloud.features) == features
    assert (cloud.normals is not None) == ("diamond" in name)


def test_columns_written_as_integers_are_integers(read):
    rows = b"1,2,3,7,7.0,1700000000000000001,4\n" * 300 + b"1,2,3,-2,8.0,1700000000000000003,0.5\n"
    features = read("a.csv", b"x,y,z,part,size,nanoseconds,late\n" + rows).features
    assert {name: (values.dtype.kind, values[-1].item()) for name, values in features.items()} == {
        "part": ("i", -2),
        "size": ("f", 8),
        "nanoseconds": ("i", 1700000000000000003),
        "late": ("f", 0.5),
    }
