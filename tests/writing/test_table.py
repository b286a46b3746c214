import csv

import numpy as np
import pytest

import octvox
from octvox import PointCloud
from octvox.io.writing import write


def test_bytes(tmp_path):
    features = {"a b": [[1, 2**63 - 1]], "x": [True], "rgb": [[255, 0, 7]]}
    cloud = PointCloud([[0.1, 5400000.01, -1e-7]], [[0, np.nan, 1]], features)
    row = "0.1,5400000.01,-1e-07,255,0,7,0.0,nan,1.0,1,9223372036854775807,1\n"
    write(tmp_path / "a.csv", cloud)
    header = 'x,y,z,red,green,blue,nx,ny,nz,"a b_0","a b_1",x_2\n'
    assert (tmp_path / "a.csv").read_text() == header + row
    write(tmp_path / "a.xyz", cloud)
    header = "//x y z red green blue nx ny nz a_b_0 a_b_1 x_2\n"
    assert (tmp_path / "a.xyz").read_text() == header + row.replace(",", " ")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".txt", ".xyz", ".asc"])
def test_round_trip(tmp_path, cloud, suffix):
    cloud.features["species"] = np.resize(["oak", "red, maple", 'a "b"'], 50)
    write(tmp_path / f"a{suffix}", cloud)
    back = octvox.read(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(back.points, cloud.points)
    np.testing.assert_array_equal(back.normals, cloud.normals)
    assert back.features.keys() == cloud.features.keys()
    for name, values in cloud.features.items():
        np.testing.assert_array_equal(back.features[name], values)


def test_any_float_reads_back_across_blocks(tmp_path, rng):
    points = rng.integers(0, 0x7FF << 52, (45_000, 3)).view(np.float64)
    write(tmp_path / "a.tsv", points)
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "a.tsv", skiprows=1), points)


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".tsv", "\t")])
def test_text_stays_text(tmp_path, suffix, separator):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", '=A1,"b"']
    plain = ["a,b", "a;=1", "a\tb", 'a"b', "a\n=b", "100%s", "höhe", ""]
    words = formulas + plain
    write(
        tmp_path / f"a{suffix}", PointCloud(np.zeros((15, 3)), features=dict.fromkeys(words, words))
    )
    with open(tmp_path / f"a{suffix}", newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file, delimiter=separator)
    expected = [f"'{word}" for word in formulas] + plain
    assert header[3:] == expected
    assert [row[3:] for row in rows] == [[word] * 15 for word in expected]


def test_pandas_agrees(tmp_path, cloud):
    write(tmp_path / "a.csv", cloud)
    frame = pytest.importorskip("pandas").read_csv(tmp_path / "a.csv")
    np.testing.assert_allclose(frame[["x", "y", "z"]], cloud.points, rtol=1e-15)
    np.testing.assert_array_equal(frame["label"], cloud.features["label"], strict=True)
