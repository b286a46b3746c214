import zlib

import h5py
import numpy as np
import pytest

import octvox
from octvox.io.hdf5 import opened, plain_dataset
from octvox.io.reading import holds_cells, pieces_of
from tests.io.clouds import assert_holds
from tests.io.test_named import LABEL, NORMALS, POINTS, hdf5


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.hdf5"


def test_arrays_in_the_only_group(read):
    cloud = read("a.h5", hdf5({"scans/0/points": POINTS, "scans/0/label": LABEL}))
    assert_holds(cloud, points=POINTS, label=LABEL)


def test_groups_as_in_3d_mnist(read):
    arrays = {}
    for i in range(12):
        arrays |= {f"{i}/points": POINTS + i, f"{i}/normals": NORMALS, f"{i}/img": np.eye(30)}
    data = hdf5(arrays)
    with pytest.raises(ValueError, match=r"key=\. It has group '0', group '1', .* and 4 more"):
        read("a.h5", data)
    for key in [11, "11", "/11/points"]:
        assert_holds(read("a.h5", data, key=key), points=POINTS + 11, normals=NORMALS)
    with pytest.raises(ValueError, match="it has no '12'"):
        read("a.h5", data, key=12)


def test_a_group_that_holds_itself(path):
    with h5py.File(path, "w") as file:
        file["again"] = file
    with pytest.raises(ValueError, match="It has group 'again'"):
        octvox.read(path)


@pytest.mark.parametrize("kind", ["link", "soft link", "storage", "virtual"])
def test_other_files_are_not_read(path, tmp_path, kind):
    other, raw = tmp_path / "other.h5", tmp_path / "raw"
    other.write_bytes(hdf5({"points": POINTS}))
    POINTS.tofile(raw)
    with h5py.File(path, "w") as file:
        if kind == "link":
            file["points"] = h5py.ExternalLink(other, "points")
        elif kind == "soft link":
            file["side/door"] = h5py.ExternalLink(other, "/")
            file["points"] = h5py.SoftLink("/side/door/points")
        elif kind == "storage":
            file.create_dataset("points", (5, 3), "f8", external=[(raw, 0, POINTS.nbytes)])
        else:
            layout = h5py.VirtualLayout((5, 3), "f8")
            layout[:] = h5py.VirtualSource(other, "points", (5, 3))
            file.create_virtual_dataset("points", layout)
    with pytest.raises(ValueError, match=r"'points' is (a link|stored in other files)"):
        octvox.read(path)


def test_plain_dataset(path, tmp_path):
    (tmp_path / "other.h5").write_bytes(hdf5({"points": POINTS}))
    with h5py.File(path, "w") as file:
        file["group/label"], file["name"] = LABEL, "text"
        file["door"] = h5py.ExternalLink(tmp_path / "other.h5", "/")
    refused = {"name": "numbers", "group": "not an array", "none": "no ", "door/points": "a link"}
    with opened(path) as file:
        assert plain_dataset(file, "group/label")[:].tolist() == LABEL.tolist()
        for name, message in refused.items():
            with pytest.raises(ValueError, match=message):
                plain_dataset(file, name)
    with pytest.raises(FileNotFoundError), opened(tmp_path / "none.h5"):
        pass


@pytest.mark.parametrize("options", [{}, {"chunks": (5, 3)}, {"compression": "gzip"}])
def test_the_header_is_not_trusted(path, options, little_memory):
    with h5py.File(path, "w") as file:
        points = file.create_dataset("points", (4_000_000_000, 3), "f8", **options)
        if options:
            points[:5] = POINTS
    with pytest.raises(ValueError, match=r"a\.hdf5.*promises the shape \(4000000000, 3\).*holds"):
        octvox.read(path)


def test_a_file_that_is_cut_short(read):
    with pytest.raises(ValueError, match=r"a\.h5: it is cut short"):
        read("a.h5", hdf5({"points": POINTS})[:-36])


def test_data_that_compresses_very_well_is_believed(read):
    points = np.zeros((400_000, 3))
    data = hdf5({"points": points}, compression="gzip", compression_opts=9, chunks=points.shape)
    assert_holds(read("a.h5", data), points=points)


def test_a_stored_grid_is_loaded_and_has_no_pieces(path):
    path.write_bytes(hdf5({"points": POINTS}))
    assert not holds_cells(path)
    octvox.save(path, octvox.voxelize(POINTS, voxel_size=4))
    assert holds_cells(path)
    assert octvox.read(path).counts.tolist() == [3, 1, 1]
    with pytest.raises(ValueError, match=r"a\.hdf5: it holds a grid or a tree"):
        pieces_of(path)


@pytest.mark.parametrize("options", [{}, {"compression": "gzip"}])
def test_random_damage_gives_a_cloud_or_a_value_error(refusals, options, little_memory):
    assert refusals("a.h5", hdf5({"points": POINTS, "label": LABEL}, **options), 200) > 30


@pytest.mark.parametrize(
    ("options", "stored", "skipped"),
    [
        ({}, bytes(16), 0),
        ({"shuffle": True}, bytes(16), 0),
        ({"compression": "gzip"}, bytes(16), 1),
        ({"compression": "gzip"}, zlib.compress(bytes(16)), 0),
        ({"compression": "gzip", "shuffle": True}, zlib.compress(bytes(16)), 0),
        ({"compression": "lzf"}, b"\x0f" + bytes(16), 0),
        ({"fletcher32": True}, bytes(20), 0),
    ],
)
@pytest.mark.parametrize("stacked", [False, True])
def test_a_short_chunk_is_refused_and_not_filled_from_memory(
    path, options, stored, skipped, stacked
):
    values, chunks = np.ones((3, 10, 3)), (1, 10, 3)
    with h5py.File(path, "w") as file:
        if not stacked:
            values, chunks = values.reshape(30, 3), chunks[1:]
        points = file.create_dataset("points", data=values, chunks=chunks, **options)
        points.id.write_direct_chunk((1, 0, 0) if stacked else (10, 0), stored, skipped)
    key, words = "points/1" if stacked else None, "a chunk of 240 bytes holds 16"
    with pytest.raises(ValueError, match=words):
        octvox.read(path, key=key)
    with pytest.raises(ValueError, match=words):
        list(octvox.read_chunks(path, 7, key=key))
    with pytest.raises(ValueError, match=words), opened(path) as file:
        plain_dataset(file, "points")
    if stacked and options:  # Only the chunks that are read get decoded.
        assert (octvox.read(path, key="points/2").points == 1).all()


@pytest.mark.parametrize("compression", [None, "gzip", "lzf", "szip"])
@pytest.mark.parametrize("extras", [{}, {"shuffle": True, "fletcher32": True}])
def test_sound_chunks_are_read_whatever_their_filters(path, rng, compression, extras):
    if compression and compression not in h5py.filters.encode:
        pytest.skip(f"this HDF5 has no {compression}")
    # Rows that do not compress, rows that do, and a last few that are never written.
    expected = np.concatenate([rng.random((40, 3)), np.ones((40, 3)), np.zeros((25, 3))])
    with h5py.File(path, "w") as file:
        options = {"chunks": (16, 2), "compression": compression, **extras}
        file.create_dataset("points", expected.shape, "f8", **options)[:80] = expected[:80]
    np.testing.assert_array_equal(octvox.read(path).points, expected)
    pieces = [piece.points for piece in octvox.read_chunks(path, 25)]
    np.testing.assert_array_equal(np.concatenate(pieces), expected)


def test_a_piece_of_a_stacked_cloud_decodes_only_its_own_chunks(path):
    with h5py.File(path, "w") as file:
        options = {"chunks": (1, 10, 3), "compression": "gzip"}
        points = file.create_dataset("points", data=np.ones((2, 30, 3)), **options)
        points.id.write_direct_chunk((1, 20, 0), zlib.compress(bytes(16)))
    pieces = iter(octvox.read_chunks(path, 10, key="points/1"))
    assert next(pieces).points.tolist() == [[1, 1, 1]] * 10
    with pytest.raises(ValueError, match="a chunk of 240 bytes holds 16"):
        list(pieces)
