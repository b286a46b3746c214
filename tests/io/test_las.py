import io
import pickle
import struct

import laspy
import numpy as np
import pytest
from laspy.vlrs.known import WktCoordinateSystemVlr
from laspy.vlrs.vlrlist import VLRList
from numpy.testing import assert_array_equal

from tests.support import run_python


def las(rows=5, compress=False, version="1.2", point_format=3, evlrs=()):
    header = laspy.LasHeader(version=version, point_format=point_format)
    header.scales, header.offsets = [0.01] * 3, [0, 5_400_000, 0]
    header.add_extra_dim(laspy.ExtraBytesParams("height", "f4"))
    data = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(rows, header=header))
    data.Y = data.height = np.arange(1, rows + 1)
    data.classification[:], data.green[:] = 6, 65535
    data.evlrs = VLRList(evlrs)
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


@pytest.mark.parametrize("compress", [False, True])
def test_the_header_keeps_the_coordinate_system_and_not_the_waveforms(read, compress):
    records = [laspy.VLR("LASF_Spec", 65535, "", bytes(99)), WktCoordinateSystemVlr("PROJCS[]")]
    cloud = read("a.las", las(5, compress, "1.4", 7, records))
    header = pickle.loads(pickle.dumps(cloud)).las_header
    assert [record.string for record in header.evlrs] == ["PROJCS[]"]
    assert header.offsets.tolist() == [0, 5_400_000, 0]
    assert list(header.point_format.extra_dimension_names) == ["height"]


def test_records_after_the_points_are_not_trusted(read, little_memory):
    whole = las(5, False, "1.4", 7, [WktCoordinateSystemVlr("PROJCS[]")])
    [start] = struct.unpack_from("<Q", whole, 235)
    for place, promised, held in [(243, 4_000_000_000, 1), (start + 20, 1, 0)]:
        data = bytearray(whole)
        struct.pack_into("<I", data, place, 4_000_000_000)
        with pytest.raises(ValueError, match=f"promises {promised} records after .* only {held}"):
            read("a.las", data)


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
    records = [WktCoordinateSystemVlr("PROJCS[]")] if "1.4" in kind else []
    assert refusals("a.las", las(5, compress, *kind, records), 300) > 50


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
