import gzip
import struct

import h5py
import numpy as np
import pytest

import octvox
from octvox.datasets import load, mnist

IMAGES = (np.random.default_rng(0).random((12, 28, 28)) < 0.02).astype(np.uint8) * 200
LABELS = np.arange(12, dtype=np.uint8) % 3
VECTORS = "full_dataset_vectors.h5"


def idx(array):
    return struct.pack(f">xxBB{array.ndim}I", 8, array.ndim, *array.shape) + array.tobytes()


def write_idx(folder, spelling="{}-{}-idx{}-ubyte", pack=bytes):
    for split, rows in ("train", slice(9)), ("t10k", slice(9, 12)):
        for kind, array in ("images", IMAGES[rows]), ("labels", LABELS[rows]):
            path = folder / spelling.format(split, kind, array.ndim)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pack(idx(array)))
    return folder


@pytest.fixture
def source(tmp_path):
    return write_idx(tmp_path / "idx")


@pytest.fixture
def made(source, tmp_path):
    mnist.generate(source, tmp_path / "made")
    return tmp_path / "made"


@pytest.mark.parametrize(
    ("spelling", "pack"),
    [
        ("{}-{}-idx{}-ubyte.gz", gzip.compress),
        ("{}-{}-idx{}-ubyte.gz", bytes),
        ("{}-{}.IDX{}-UBYTE", bytes),
        ("{0}-{1}-idx{2}-ubyte/{0}-{1}.idx{2}-ubyte", bytes),
    ],
)
def test_idx_files_are_found_as_people_keep_them(tmp_path, spelling, pack):
    (write_idx(tmp_path, spelling, pack) / "._t10k-images-idx3-ubyte").write_bytes(b"junk")
    images, labels = mnist.read_digits(tmp_path, "test")
    assert np.array_equal(images, IMAGES[9:])
    assert labels.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "not an IDX file"),
        (b"<html>Not found</html>", "not an IDX file"),
        (idx(IMAGES)[:9], "cut short"),
        (idx(IMAGES)[:-1], "cut short"),
        (gzip.compress(idx(IMAGES))[:-20], "cut short"),
        (idx(IMAGES) + b"\0", "runs past"),
        (b"\0\0\x08\x03" + b"\xff" * 12, "over the limit"),
        (idx(LABELS), "should hold images"),
    ],
    ids=range(8),
)
def test_a_bad_idx_file_is_named(source, contents, cause):
    (source / "train-images-idx3-ubyte").write_bytes(contents)
    with pytest.raises(ValueError, match=f"train-images-idx3-ubyte.*{cause}"):
        load(source)


def test_a_missing_or_mismatched_idx_file_is_named(source):
    (source / "t10k-labels-idx1-ubyte").write_bytes(idx(LABELS))
    with pytest.raises(ValueError, match="3 test images but 12 labels"):
        load(source)
    (source / "t10k-labels-idx1-ubyte").unlink()
    with pytest.raises(FileNotFoundError, match="t10k-labels-idx1-ubyte"):
        load(source)


def test_the_files_have_the_published_layout(made):
    cloud = mnist.image_to_cloud(IMAGES[10])
    with h5py.File(made / "test_point_clouds.h5") as file:
        assert list(file) == ["0", "1", "2"]
        assert file["1"].attrs["label"] == 1
        assert np.array_equal(file["1/img"], np.pad(IMAGES[10], 1))
        assert np.array_equal(file["1/points"], cloud.points)
        assert np.array_equal(file["1/normals"], cloud.normals)
    with h5py.File(made / VECTORS) as file:
        assert file["X_train"].shape == (18, 4096)
        assert file["y_test"][()].tolist() == [0, 0, 1, 1, 2, 2]
        assert np.array_equal(file["X_test"][2], mnist.to_vector(cloud.points))
        assert not np.array_equal(file["X_test"][2], file["X_test"][3])
    assert np.array_equal(octvox.read(made / "test_point_clouds.h5", key="1").points, cloud.points)


def test_clouds_come_back_in_the_order_of_their_numbers(tmp_path):
    cloud = mnist.image_to_cloud([[1]])
    mnist.write_clouds(tmp_path / "a.h5", (mnist.Digit(cloud, np.eye(2) * n, 4) for n in range(12)))
    digits = list(mnist.read_clouds(tmp_path / "a.h5"))
    assert [(digit.image[0, 0], digit.label) for digit in digits] == [(n, 4) for n in range(12)]
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        del file["3"].attrs["label"]
    with pytest.raises(ValueError, match=r"a\.h5: digit 3 has no label"):
        list(mnist.read_clouds(tmp_path / "a.h5"))


def test_fewer_digits_are_the_start_of_more_and_the_seed_moves_only_twins(source):
    whole = mnist.rebuild_vectors(source).X_train
    assert np.array_equal(mnist.rebuild_vectors(source, train=4).X_train, whole[:8])
    same = (mnist.rebuild_vectors(source, seed=1).X_train == whole).all(1)
    assert same.tolist() == [True, False] * 9


def test_nothing_is_overwritten_unasked(source, made):
    (made / VECTORS).unlink()
    with pytest.raises(FileExistsError, match="train_point_clouds"):
        mnist.generate(source, made)
    assert not (made / VECTORS).exists()
    mnist.generate(source, made, train=2, overwrite=True)
    assert len(list(mnist.read_clouds(made / "train_point_clouds.h5"))) == 2


def test_every_kind_of_folder_gives_the_same_cubes(source, made):
    expected = mnist.to_cubes(mnist.read_vectors(made / VECTORS).X_train)
    from_vectors = load(made)
    (made / VECTORS).unlink()
    for data in from_vectors, load(made), load(source):
        assert np.array_equal(data.train.items, expected)
        assert data.test.labels.tolist() == [0, 0, 1, 1, 2, 2]


def save_rows(folder, labels, **changes):
    rows = np.eye(len(labels), 4096)
    arrays = {"X_train": rows, "y_train": labels, "X_test": rows, "y_test": labels} | changes
    with h5py.File(folder / VECTORS, "w") as file:
        file.update({name: array for name, array in arrays.items() if array is not None})
    return folder


@pytest.mark.parametrize("twice", [np.repeat, np.tile])
def test_twins_stay_on_one_side_of_the_validation_split(tmp_path, twice):
    digit_of_row = twice(np.arange(60), 2)
    sides = load(save_rows(tmp_path, digit_of_row % 10)).train.hold_out(0.3, seed=1)
    rest, held = ({digit_of_row[int(name)] for name in side.names} for side in sides)
    assert (len(rest), len(held)) == (40, 20)


def test_shuffled_rows_get_a_warning(tmp_path, rng):
    with pytest.warns(UserWarning, match="not in pairs"):
        assert load(save_rows(tmp_path, rng.integers(10, size=60))).train.groups is None


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"X_test": None}, "it has no 'X_test'"),
        ({"X_train": np.ones((2, 784))}, "X_train must have shape"),
        ({"X_train": np.full((2, 4096), np.nan)}, "X_train must hold numbers from 0 to 1"),
        ({"y_test": [1, 10]}, "y_test must hold a digit"),
        ({"y_test": [1]}, "y_test must hold a digit"),
    ],
)
def test_a_bad_file_of_vectors_is_named(tmp_path, changes, cause):
    with pytest.raises(ValueError, match=f"{VECTORS}: {cause}"):
        load(save_rows(tmp_path, [1, 1], **changes))
