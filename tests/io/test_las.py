import io
import struct

import laspy
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests.support import data_file, run_python


def las(rows=5, compress=False, version="1.2", point_format=3):
    header = laspy.LasHeader(version=version, point_format=point_format)
    header.scales, header.offsets = [0.01] * 3, [0, 5_400_000, 0]
    header.add_extra_dim(laspy.ExtraBytesParams("height", "f4"))
    data = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(rows, header=header))
    data.Y = data.height = np.arange(1, rows + 1)
    data.classification[:], data.green[:] = 6, 65535
    file = io.BytesIO()
    data.write(file, do_compress=compress)
    return file.getvalue()


def promising(data, count):
    return data[:107] + struct.pack("<I", count) + data[111:]


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize(("version", "point_format"), [("1.2", 3), ("1.4", 7)])
def test_survey_coordinates_and_attributes(read, compress, version, point_format):
    cloud = read("a.LAZ" if compress else "a.las", las(2, compress, version, point_format))
    assert cloud.points.tolist() == [[0, 5400000.01, 0], [0, 5400000.02, 0]]
    assert_array_equal(cloud.features["rgb"], np.uint16([[0, 65535, 0]] * 2), strict=True)
    assert cloud.features["classification"].tolist() == [6, 6]
    assert cloud.features["height"].tolist() == [1, 2]


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("kind", [("1.2", 3), ("1.4", 7)])
def test_no_points(read, compress, kind):
    cloud = read("a.las", las(0, compress, *kind))
    assert cloud.points.shape == cloud.features["rgb"].shape == (0, 3)


def test_the_header_is_not_trusted(read):
    with pytest.raises(ValueError, match=r"a\.las.*promises 5 points, but it holds 3"):
        read("a.las", las()[:-57])
    for count in [4_000_000_000, 3, 0]:
        with pytest.raises(ValueError, match=f"promises {count} points, but it holds 5"):
            read("a.las", promising(las(), count))
    for count in [4_000_000_000, 3, 0]:
        with pytest.raises(ValueError, match=f"promises {count} points, but it holds 50000 to"):
            read("a.laz", promising(las(60_000, compress=True), count))
    for count in [50, 0]:
        with pytest.raises(ValueError, match=f"promises {count} points"):
            read("a.laz", promising(las(compress=True), count))
    with pytest.raises(ValueError, match=r"promises 5000 points, but .* cut short"):
        read("a.laz", las(5000, compress=True)[:-100])


def test_a_layer_larger_than_its_chunk_is_refused(read):
    data = bytearray(las(5, True, "1.4", 7))
    [data_start], [point_size] = (
        struct.unpack_from("<I", data, 96),
        struct.unpack_from("<H", data, 105),
    )
    struct.pack_into("<I", data, data_start + 8 + point_size + 4, 4_000_000_000)
    with pytest.raises(ValueError, match="layers of a chunk do not add up"):
        read("a.laz", data)


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("kind", [("1.2", 3), ("1.4", 7)])
def test_random_damage_gives_a_cloud_or_a_value_error(refusals, compress, kind):
    assert refusals("a.las", las(5, compress, *kind), 300) > 50


def test_reading_in_a_forked_worker(tmp_path):
    (tmp_path / "a.laz").write_bytes(las(120_000, compress=True))
    code = f"""
        import multiprocessing, octvox
        path = {str(tmp_path / "a.laz")!r}
        octvox.read(path)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(len(pool.apply_async(octvox.read, [path]).get(60)))
    """
    assert run_python(code, OCTVOX_NUM_THREADS="2").stdout == "120000\n"


@pytest.mark.parametrize(
    "name",
    [
        "scans/autzen_trim.laz",
        "formats/laspy/extrabytes.las",
        "formats/laspy/simple.copc.laz",
        "formats/laspy/simple.las",
        "formats/pdal/epsg_4326.las",
        "formats/pdal/no-points.las",
    ],
)
def test_real_files_agree_with_laspy(name):
    cloud, expected = octvox.read(data_file(name)), laspy.read(data_file(name))
    assert_array_equal(cloud.points, expected.xyz)
    for feature in set(expected.point_format.dimension_names) - {*"XYZ", "red", "green", "blue"}:
        assert_array_equal(cloud.features[feature], expected[feature])
