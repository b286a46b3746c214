import io
import os
import pickle
import struct
import tracemalloc

import laspy
import lazrs
import numpy as np
import pytest

import octvox
from octvox.io.reading import pieces_of, read_chunks
from tests.io.clouds import arrays_of, assert_holds, joined
from tests.io.test_arrays import npy
from tests.io.test_las import las
from tests.io.test_named import FACES, POINTS, hdf5, npz
from tests.io.test_pcd import pcd
from tests.io.test_ply import ply


def table(rows):
    return np.arange(4 * rows, dtype="f4").reshape(rows, 4) / 4


def records(rows, order="<"):
    layout = [(axis, f"{order}f4") for axis in "xyz"] + [("label", "u1")]
    return np.rec.fromarrays([*table(rows).T[:3], np.arange(rows) % 200], dtype=layout)


def ply_with_camera(rows, order, name):
    header = f"ply\nformat binary_{name}_endian 1.0\nelement camera 1\nproperty uchar on\n"
    header += f"element vertex {rows}\n" + "".join(f"property float {a}\n" for a in "xyz")
    header += "property uchar label\nelement face 0\nproperty list uchar int vertex_indices\n"
    return f"{header}end_header\n\1".encode() + records(rows, order).tobytes()


def binary_pcd(rows):
    columns = dict(zip(["x", "y", "z", "rgb"], table(1).T, strict=True))
    return pcd("binary", columns, rows, table(rows).tobytes())


FILES = {
    "a.las": las,
    "a.laz": lambda rows: las(rows, True),
    "layered.laz": lambda rows: las(rows, True, "1.4", 7),
    "a.npy": lambda rows: npy(table(rows).astype(">f4")),
    "fortran.npy": lambda rows: npy(np.asfortranarray(table(rows))),
    "fields.npy": lambda rows: npy(records(rows)),
    "a.bin": lambda rows: table(rows).tobytes(),
    "little.ply": lambda rows: ply_with_camera(rows, "<", "little"),
    "big.ply": lambda rows: ply_with_camera(rows, ">", "big"),
    "a.pcd": binary_pcd,
    "a.h5": lambda rows: hdf5({"scan/points": table(rows), "scan/label": np.arange(rows)}),
    "fields.h5": lambda rows: hdf5({"points": records(rows)}, compression="lzf"),
}


@pytest.fixture
def saved(tmp_path):
    def saved(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return saved


@pytest.mark.parametrize("name", FILES)
def test_pieces_pickle_and_join_to_the_whole_from_any_folder(saved, name, monkeypatch):
    path = saved(name, FILES[name](10))
    monkeypatch.chdir(path.parent)
    pickled = [pickle.dumps(piece) for piece in pieces_of(name, 4)]
    monkeypatch.chdir(path.parent.parent)
    pieces = list(map(pickle.loads, pickled))
    clouds = [piece.read() for piece in reversed(pieces)][::-1]
    assert list(map(len, clouds)) == [4, 4, 2]
    assert_holds(octvox.read(path), **joined(clouds))
    assert max(map(len, pickled)) < 2000
    assert 0 < sum(piece.size for piece in pieces) <= path.stat().st_size


@pytest.mark.parametrize("name", FILES)
def test_memory_follows_the_piece(saved, name):
    path = saved(name, FILES[name](410_000))
    whole = arrays_of(octvox.read(path))
    tracemalloc.start()
    try:
        lengths = list(map(len, read_chunks(path, 25_000)))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert lengths == [25_000] * 16 + [10_000]
    assert peak < sum(values.nbytes for values in whole.values()) / 3
    for values, expected in zip(
        joined(read_chunks(path, 110_000)).values(), whole.values(), strict=True
    ):
        assert np.array_equal(values, expected)


@pytest.mark.parametrize("name", ["fields.npy", "little.ply", "big.ply"])
def test_rows_that_are_unpacked_in_several_blocks(read, name):
    cloud = read(name, FILES[name](100_000))
    assert_holds(
        cloud, points=table(100_000)[:, :3], label=records(100_000)["label"].view(np.ndarray)
    )


@pytest.mark.parametrize("name", sorted(FILES.keys() - {"a.bin"}))
def test_no_points_are_one_piece_with_every_attribute(saved, name):
    [empty] = read_chunks(saved(name, FILES[name](0)))
    some = arrays_of(octvox.read(saved(name, FILES[name](2))))
    assert_holds(empty, **{name: values[:0] for name, values in some.items()})


def with_chunks_of(sizes):
    """A LAZ file whose chunks differ in size, as a COPC file's do."""
    whole = las(sum(sizes), True, "1.4", 7)
    data = laspy.read(io.BytesIO(whole))
    fixed, varied = (lazrs.LazVlr.new_for_compression(7, 4, each) for each in (False, True))
    [start] = struct.unpack_from("<I", whole, 96)
    file = io.BytesIO()
    file.write(whole[:start].replace(fixed.record_data(), varied.record_data()))
    compressor = lazrs.LasZipCompressor(file, varied)
    parts = np.split(data.points.array, np.cumsum(sizes)[:-1])
    compressor.compress_chunks([part.tobytes() for part in parts])
    compressor.done()
    return file.getvalue()


def test_chunks_of_different_sizes(saved):
    clouds = list(read_chunks(saved("a.laz", with_chunks_of([3, 2, 11, 1, 4])), 5))
    assert list(map(len, clouds)) == [5, 5, 5, 1, 5]
    assert joined(clouds)["height"].tolist() == list(range(1, 22))
    assert all(cloud.las_header.scales[0] == 0.01 for cloud in clouds)


WHOLE = {
    "mesh.ply": ply("binary_little_endian", [(0, 1, 2)]),
    "text.ply": ply("ascii"),
    "a.pcd": pcd("binary_compressed"),
    "a.npz": npz({"points": POINTS}),
    "a.h5": hdf5({"points": POINTS, "faces": FACES}),
    "a.obj": b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
}


@pytest.mark.parametrize("name", WHOLE)
def test_meshes_and_other_files_are_one_piece(saved, name):
    path = saved(name, WHOLE[name])
    [piece] = pickle.loads(pickle.dumps(pieces_of(path, 2)))
    assert_holds(piece.read(), **arrays_of(octvox.read(path)))


def test_pieces_of_one_cloud_of_a_batch(saved):
    path = saved("a.h5", hdf5({"data": np.stack([POINTS + 1, POINTS])}))
    chunks = [cloud.points.tolist() for cloud in read_chunks(path, 3, key=1)]
    assert chunks == [POINTS[:3].tolist(), POINTS[3:].tolist()]


@pytest.mark.parametrize("name", FILES)
def test_a_cut_is_named_whether_it_came_before_or_after_the_split(saved, name):
    path = saved(name, FILES[name](1000))
    pieces = pieces_of(path, 600)
    os.truncate(path, path.stat().st_size - 50)
    with pytest.raises(ValueError, match=f"cannot read .*{name}: "):
        read_chunks(path, 600)
    with pytest.raises(ValueError, match=f"cannot read .*{name}: "):
        pieces[-1].read()


@pytest.mark.parametrize("rows", [0, -1, 2.5, None, True])
def test_rows_must_be_a_count(saved, rows):
    with pytest.raises(ValueError, match="rows must be"):
        read_chunks(saved("a.bin", bytes(16)), rows)
