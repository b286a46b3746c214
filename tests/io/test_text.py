import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from octvox.io import rows as rows_module
from octvox.io import text
from octvox.io.rows import Rows
from tests.support import compiled, data_file

EDGES = """0 -0 -0.0 +1 .5 5. -.5e1 1E+22 1e23 1e-22 1e-23 9007199254740992 9007199254740993
9007199254740993.0000001 18446744073709551617 0.000000000000000000001 00000000000000000000001.5
1.7976931348623157e308 2.2250738585072011e-308 0.1 0.12345678 0.1234567812345678 1e0000000001
nan NaN -nan inf -Inf +infinity"""


@pytest.fixture
def words(rng):
    anything = rng.integers(2**63 - 2**52, size=3000).view(np.float64)
    found = [repr(value) for value in anything.tolist() if value > 1e-307]
    values = rng.normal(size=1000) * 10.0 ** rng.integers(-9, 12, 1000)
    for form in ["%.1f", "%.3f", "%.6f", "%.8f", "%.12f", "%g", "%.9g", "%.17g", "%.18e", "%+d"]:
        found += [form % value for value in values]
    return EDGES.split() + found


def bits(values):
    return np.asarray(values, np.float64).view(np.uint64).ravel()


@pytest.mark.usefixtures("route")
def test_every_bit_is_that_of_float(words):
    words += ["1e999", "-1e-999", "5e-324", "0." + "3" * 500]
    table = text.parse_table(Rows.of("\n".join(words).encode()), "value", 1)
    assert_array_equal(bits(table), bits(list(map(float, words))))


@pytest.mark.parametrize("mark", ".,")
def test_the_compiled_parser_needs_no_help_with_usual_numbers(words, mark):
    compiled("_native")
    rows = Rows.of("\n".join(words).replace(".", mark).encode())
    table, refused = rows.table(1, mark=mark)
    assert not refused.any()
    assert_array_equal(bits(table), bits(list(map(float, words))))


@pytest.mark.parametrize(("dtype", "convert"), [(np.float64, float), (np.int64, int)])
def test_the_compiled_parser_takes_nothing_that_python_refuses(rng, dtype, convert):
    compiled("_native")
    parts = [*"0019..eE+-,x( ", "12345678", "nan", "inf", "nan()", "\xb2"]
    words = ["".join(row[: 1 + i % 6]) for i, row in enumerate(rng.choice(parts, (20_000, 6)))]
    table, refused = Rows.of_lines(words).table(1, dtype)
    taken = np.array([convert(word) for word in np.array(words)[~refused]], dtype)
    assert 1000 < len(taken) < 10_000
    assert table[~refused].tobytes() == taken.tobytes()


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("threads", [1, 3])
def test_rows_across_many_tasks(rng, monkeypatch, threads):
    monkeypatch.setattr(rows_module, "get_num_threads", lambda: threads)
    lengths = rng.integers(1, 6, 30_000)
    items = rng.integers(-(10**15), 10**15, lengths.sum())
    between = np.full(len(items), " \t", object)
    between[np.cumsum(lengths) - 1] = rng.choice(["\n", "\r\n", "\r", " \n \n\t"], len(lengths))
    data = "".join(f"{item}{gap}" for item, gap in zip(items.tolist(), between, strict=True))
    found = text.parse_integers(Rows.of(data.encode()), "face")
    assert_array_equal(found.lengths, lengths)
    assert_array_equal(found.items, items)


@pytest.mark.usefixtures("route")
def test_one_wide_row_sizes_no_table():
    rows = Rows.of(b"1 " * 200_000 + b"\n1" * 200_000)
    assert len(text.parse_floats(rows, "vertex").items) == 400_000


@pytest.mark.usefixtures("route")
def test_rows_after_a_keyword():
    rows = Rows.of(b"\xef\xbb\xbfv 1\n  V\t2\rvn 3\r\nv_ 4\nv-5\nw v\nv")
    assert list(rows.after("v")) == [" 1", "\t2", "-5", ""]
    assert list(rows.after("vn")) == [" 3"]


def test_a_start_beyond_the_text_is_refused():
    compiled("_native")
    for start in (-1, 4):
        with pytest.raises(IndexError):
            Rows(b"1 2", np.array([start])).table(1)


@pytest.mark.parametrize(
    "name",
    [
        "scans/bun_zipper.ply",
        "formats/happly/platonic_shelf_ascii.ply",
        "formats/pyntcloud/diamond_color.off",
    ],
)
def test_real_files_read_the_same_with_no_compiler(monkeypatch, name):
    compiled("_native")
    expected = octvox.read(data_file(name))
    monkeypatch.setattr(rows_module, "compiled_parser", lambda: None)
    cloud = octvox.read(data_file(name))
    assert_array_equal(cloud.points, expected.points, strict=True)
    assert_array_equal(cloud.faces, expected.faces, strict=True)
    assert list(cloud.features) == list(expected.features)
    for feature, values in expected.features.items():
        assert_array_equal(cloud.features[feature], values, strict=True)
