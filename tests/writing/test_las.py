import dataclasses

import laspy
import numpy as np
import pytest
from laspy.vlrs.vlrlist import VLRList

import octvox
from octvox import PointCloud
from octvox.io.writing import write
from tests.support import data_file, run_python
from tests.writing.same import assert_same

TWO = np.array([[0.0, 0, 0], [1, 2, 3]])


@pytest.fixture
def written(tmp_path):
    """What laspy makes of a file."""

    def through_a_file(points=TWO, like=None, **features):
        write(tmp_path / "a.las", PointCloud(points, features=features), like=like)
        return laspy.read(tmp_path / "a.las")

    return through_a_file


@pytest.mark.parametrize("suffix", [".las", ".laz"])
def test_cloud_with_no_header(tmp_path, cloud, suffix):
    cloud.features.update(pair=np.arange(100).reshape(50, 2), wide=np.ones((50, 4), bool))
    write(tmp_path / f"a{suffix}", cloud)
    las = laspy.read(tmp_path / f"a{suffix}")
    assert las.header.are_points_compressed == (suffix == ".laz")
    assert (las.header.point_format.id, str(las.header.version)) == (2, "1.4")
    assert las.header.scales.tolist() == [0.001] * 3
    np.testing.assert_allclose(las.xyz, cloud.points, rtol=0, atol=2e-9)
    np.testing.assert_allclose(las.header.maxs, cloud.points.max(axis=0), rtol=0, atol=2e-9)
    np.testing.assert_array_equal(las.green, cloud.features["rgb"][:, 1].astype(int) * 257)
    assert las.header.number_of_points_by_return[0] == 50
    assert las["wide_3"].tolist() == [1] * 50
    for name in "intensity", "height", "label", "pair":
        np.testing.assert_array_equal(las[name], cloud.features[name], strict=True)
    back = octvox.read(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(back.normals, cloud.normals, strict=True)


@pytest.mark.parametrize("extent", [1e-12, 1e-4, 1, 4e4, 4e7])
@pytest.mark.parametrize("centre", [0, -45.4321, 5.4e6])
def test_chosen_scale_uses_the_integers(written, rng, extent, centre):
    points = centre + extent * (rng.random((1100, 3)) - 0.5)
    points[:1000] = np.round(centre) if extent >= 1 else centre
    error = np.abs(written(points).xyz - points).max()
    assert error <= extent * 2.5e-9 + 4 * np.spacing(abs(float(centre)))


def test_each_axis_has_its_own_scale(written):
    las = written([[-122.1234567, 45.12345678, 10], [-122.1, 45.1, 8848.5]])
    assert las.header.scales.tolist() == [1e-7, 1e-8, 1e-3]


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([[0, 0, 0], [0, np.nan, 0]], "NaN or infinity, as in row 1"),
        ([[0.123, 0, 0], [1e9, 0, 0]], "do not fit the 32 bits"),
        ([[-1.7e308, 0, 0], [1.23456789012e308, 0, 0], [1e300, 0, 0]], "do not fit the 32 bits"),
    ],
)
def test_coordinates_that_do_not_fit(written, points, cause):
    with pytest.raises(ValueError, match=cause):
        written(points)


def test_a_given_scale_never_wraps(written):
    header = laspy.LasHeader()
    assert written([[21474836.47, -21474836.48, 0.016]], header).points.array[
        ["X", "Y", "Z"]
    ].tolist() == [(2**31 - 1, -(2**31), 2)]
    moved = written([[0, 21474836.48, 0], [0, 3e7, 0]], header)
    assert (moved.header.scales[1], moved.header.offsets.tolist()[::2]) == (0.01, [0, 0])
    np.testing.assert_allclose(moved.y, [21474836.48, 3e7], rtol=1e-15)
    with pytest.raises(ValueError, match=r"y = -3\d+\.0 does not fit"):
        written([[0, -3e7, 0], [0, 3e7, 0]], header)


@pytest.mark.parametrize(
    ("rgb", "from_las", "stored"),
    [
        (np.uint8([255, 1, 0]), True, [65535, 257, 0]),
        (np.uint16([255, 1, 0]), False, [255, 1, 0]),
        (np.float32([1, 0.2, 0]), True, [65535, 13107, 0]),
        ([255, 1.5, 0], False, [65535, 386, 0]),
        ([255, 1.6, 0], True, [255, 2, 0]),
        ([300.4, 1.6, 0], False, [300, 2, 0]),
    ],
)
def test_colour(written, rgb, from_las, stored):
    las = written(
        rgb=np.stack([rgb, rgb]), like=laspy.LasHeader(point_format=2) if from_las else None
    )
    assert [las.red[0], las.green[0], las.blue[0]] == stored


def test_intensity_is_rounded_unless_it_is_a_fraction(written):
    assert written(intensity=[0.4, 99.6]).intensity.tolist() == [0, 100]
    assert written(intensity=np.float32([0.2, 1])).intensity.tolist() == [13107, 65535]
    assert written(intensity=[0, 1]).intensity.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("features", "source", "chosen"),
    [
        ({}, None, 0),
        ({"gps_time": [1.5, 2]}, None, 1),
        ({"classification": [31, 0]}, None, 0),
        ({"classification": [32, 0]}, None, 6),
        ({"return_number": [8, 1]}, 3, 7),
        ({"nir": [1, 2]}, None, 8),
        ({"nir": [1, 2]}, 3, 3),
        ({"red": [1, 2]}, 1, 3),
        ({"red": [1, 2]}, 6, 7),
        ({"scan_angle_rank": [-90, 90]}, 6, 6),
        ({}, 10, 10),
        ({}, 5, 5),
    ],
)
def test_point_format(written, features, source, chosen):
    like = None if source is None else laspy.LasHeader(point_format=source)
    las = written(like=like, **features)
    assert las.header.point_format.id == chosen
    assert {name: list(las[name]) for name in features} == features


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ({"intensity": [-1, 5]}, "'intensity' holds -1"),
        ({"intensity": [65535.6, 5]}, "'intensity' holds 65536"),
        ({"intensity": [np.nan, 5]}, "'intensity' holds nan"),
        ({"rgb": [[0, 0, 70000]] * 2}, "'blue' holds 70000"),
        ({"classification": [256, 5]}, "holds 256, but runs from 0 to 255"),
        ({"classification": [2.5, 5]}, "fractions"),
        ({"é" * 17: [0, 1]}, "1 to 32 bytes"),
        ({"f": np.zeros((2, 342))}, "up to 341"),
    ],
)
def test_values_that_do_not_fit(written, features, cause):
    with pytest.raises(ValueError, match=cause):
        written(**features)


def test_names_that_las_has_taken(written):
    las = written(X=[7, 8], bit_fields=[9, 10], rgb=[[1, 2, 3]] * 2, red=[4, 5])
    assert [las[name][0] for name in ("X_2", "bit_fields_2", "red_2")] == [7, 9, 4]
    np.testing.assert_array_equal(las.xyz, TWO)


def test_records_are_kept_unless_stale(tmp_path):
    header = laspy.LasHeader(point_format=6)
    header.file_source_id, header.global_encoding.gps_time_type = 12, 1
    header.vlrs.append(laspy.VLR("mine", 1, "", b"short"))
    header.add_extra_dims(
        [
            laspy.ExtraBytesParams("gone", "u1"),
            laspy.ExtraBytesParams("height", "i2", "above ground", offsets=[5], scales=[0.1]),
        ]
    )
    las = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(2, header=header))
    las.points.array["height"] = [3, -7]
    las.evlrs = VLRList([laspy.VLR("mine", 2, "", b"long"), laspy.VLR("LAStools", 30, "", b"lax")])
    las.write(tmp_path / "a.laz")
    cloud = octvox.read(tmp_path / "a.laz")
    del cloud.features["gone"]

    write(tmp_path / "b.las", cloud)
    las = laspy.read(tmp_path / "b.las")
    assert (las.header.file_source_id, las.header.global_encoding.gps_time_type) == (12, 1)
    assert [(each.user_id, each.record_id) for each in las.vlrs] == [("mine", 1), ("LASF_Spec", 4)]
    assert [each.record_data for each in las.evlrs] == [b"long"]
    assert [each.description for each in las.point_format.extra_dimensions] == ["above ground"]
    assert las.points.array["height"].tolist() == [3, -7]
    assert list(cloud.las_header.point_format.extra_dimension_names) == ["gone", "height"]

    cloud.features["height"] = np.array([5.25, 1e6])
    write(tmp_path / "b.las", cloud)
    assert laspy.read(tmp_path / "b.las")["height"].tolist() == [5.25, 1e6]


@pytest.mark.parametrize("suffix", [".las", ".laz"])
@pytest.mark.parametrize(
    "name",
    [
        "scans/autzen_trim.laz",
        "formats/pdal/epsg_4326.las",
        "formats/pdal/no-points.las",
        "formats/laspy/extrabytes.las",
        "formats/laspy/simple.copc.laz",
    ],
)
def test_real_files_keep_their_integers_and_records(tmp_path, name, suffix):
    cloud = octvox.read(data_file(name))
    write(tmp_path / f"a{suffix}", cloud)
    assert_same(octvox.read(tmp_path / f"a{suffix}"), cloud)
    before, after = laspy.read(data_file(name)), laspy.read(tmp_path / f"a{suffix}")
    assert after.points.array.tobytes() == before.points.array.tobytes()
    assert after.header.version == before.header.version
    assert not [each for each in [*after.vlrs, *(after.evlrs or [])] if each.user_id == "copc"]
    pytest.importorskip("pyproj")
    assert after.header.parse_crs() == before.header.parse_crs()


def test_grid_like_a_real_tile(tmp_path):
    pytest.importorskip("pyproj")
    tile = octvox.read(data_file("scans/autzen_trim.laz"))
    features = {name: tile.features[name] for name in ("rgb", "intensity")}
    grid = octvox.voxelize(tile.points, 32, centroids=True, features=features, reduce="mean")
    write(tmp_path / "a.laz", grid, like=tile)
    las = laspy.read(tmp_path / "a.laz")
    assert las.header.parse_crs() == tile.las_header.parse_crs() is not None
    np.testing.assert_allclose(las.xyz, grid.centroids, rtol=0, atol=0.00501)
    np.testing.assert_allclose(las.red, grid.features["rgb"][:, 0], rtol=0, atol=0.5)
    np.testing.assert_array_equal(las["counts"], grid.counts)

    # The wider formats would not allow the tile's GeoTIFF keys.
    classes = {"classification": np.full(len(tile), 40)}
    with pytest.raises(ValueError, match="runs from 0 to 31"):
        write(tmp_path / "a.laz", dataclasses.replace(tile, features=classes))


def test_laz_in_a_forked_child(tmp_path):
    run_python(f"""
        import os, signal, numpy, octvox
        from octvox.io.writing import write
        octvox.set_num_threads(2)
        points = numpy.arange(360_000.0).reshape(-1, 3)
        write({str(tmp_path / "a.laz")!r}, points)
        if os.fork() == 0:
            signal.alarm(60)
            write({str(tmp_path / "b.laz")!r}, points)
            os._exit(0)
        assert os.wait()[1] == 0
    """)
    assert laspy.read(tmp_path / "b.laz").z[-1] == 359_999


def test_rows_beyond_one_block(written, monkeypatch):
    monkeypatch.setattr("octvox.io.writing.las.ROWS", 2)
    las = written(np.arange(15).reshape(5, 3), intensity=range(5), extra=range(5))
    assert (list(las.x), list(las.intensity), list(las.extra)) == (
        [0, 3, 6, 9, 12],
        *[[*range(5)]] * 2,
    )
